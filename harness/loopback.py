"""The check of a Host header, for a server that only this machine may ask."""

import ipaddress
from urllib.parse import urlsplit


def names_loopback(host: str) -> bool:
    """A web page can point a name of its own at loopback."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
