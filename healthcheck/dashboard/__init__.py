"""A read-only view of the store: served on loopback, or written as files."""
