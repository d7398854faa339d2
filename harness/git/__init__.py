"""Read-only access to a repository: its trees, the change between two of them, and private snapshots."""
