"""Bake-offs that say, with known error, whether a challenger earns the seat."""
