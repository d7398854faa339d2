"""The shell that every HTML page shares."""
