"""A report as statements: what was said, under which heading, and whether it was asserted."""
