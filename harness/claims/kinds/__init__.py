"""The built-in claim kinds, a module for each family."""
