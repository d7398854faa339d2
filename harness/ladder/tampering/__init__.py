"""Whether tests were bent to pass, and whether the report says so."""
