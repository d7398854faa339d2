"""How long a hook may take, in seconds."""

HOOK_TIMEOUT = 300
"""Installed as the client's limit."""
LONGEST_WAIT = HOOK_TIMEOUT - 30
