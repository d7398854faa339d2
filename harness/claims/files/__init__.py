"""Claims about files: what was done to them, what was left alone, and what they hold."""
