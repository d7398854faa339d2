"""The artifacts as text, and the passages in them that bear on a claim."""
