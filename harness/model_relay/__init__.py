"""The one way from a sandboxed coding agent to its model: metered, and with the key kept outside."""
