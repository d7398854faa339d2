"""Put the hooks into a client's settings, take them out, and find why they do not work."""
