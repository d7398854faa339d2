"""HMAS inside a coding agent."""
