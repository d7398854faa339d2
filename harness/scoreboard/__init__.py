"""Rung three: what was said, set against what happened."""
