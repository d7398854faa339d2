"""The built-in kinds of agent."""
