"""The router, as a server."""
