"""Walls and limits for code that nobody has read, by bubblewrap."""
