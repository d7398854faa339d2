"""`hmas hermes`."""
