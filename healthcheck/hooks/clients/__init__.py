"""One module for each coding agent."""
