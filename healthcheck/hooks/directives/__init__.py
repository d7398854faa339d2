"""Standing orders that are enforced, and so cost no tokens."""
