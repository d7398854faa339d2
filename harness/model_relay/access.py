"""How an agent in a sandbox finds its relay."""

import contextlib
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hmas.harness.model_relay.relay import Relay
from hmas.harness.model_relay.server import behind_socket, on_loopback
from hmas.harness.sandbox.box import Sandbox

_DOOR = 28417
# The path of a Unix socket has at most 107 bytes.
_LONGEST_FOLDER = 70


@contextlib.contextmanager
def reaching(relay: Relay, sandbox: Sandbox) -> Iterator[tuple[Sandbox, dict[str, str]]]:
    """Serves the relay. Yields the sandbox with a way to it, and the variables that name that way."""
    key = f"hmas-relay-{secrets.token_hex(16)}"
    if not sandbox.confined:
        with on_loopback(relay, key=key) as port:
            yield sandbox, _variables(relay, port, key)
        return
    parent = None if len(tempfile.gettempdirb()) <= _LONGEST_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory(prefix="hmas-relay-", dir=parent) as folder:
        socket = Path(folder, "socket")
        with behind_socket(relay, socket):
            yield replace(sandbox, doors={**sandbox.doors, _DOOR: socket}), _variables(relay, _DOOR, key)


def _variables(relay: Relay, port: int, key: str) -> dict[str, str]:
    url = f"http://127.0.0.1:{port}"
    return {
        "HMAS_RELAY_URL": url,
        "HMAS_RELAY_MODEL": relay.model.model,
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": key,
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": key,
    }
