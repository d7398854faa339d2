"""The built-in sources of facts."""
