"""The built-in graders."""
