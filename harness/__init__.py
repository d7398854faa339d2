"""The HMAS kernel."""
