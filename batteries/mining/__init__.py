"""Tasks from a repository's history."""
