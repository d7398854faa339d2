"""Which machine has which cards, and whether it can take work."""
