"""Claims that a measured number has a value, checked against the file or log that it comes from."""
