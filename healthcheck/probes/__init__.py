"""Ask the things that a project depends on whether they are there."""
