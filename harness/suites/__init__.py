"""Find and run the tests and checks of a project."""
