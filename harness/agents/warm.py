"""Borrow a model that `hmas serve` keeps loaded.

Each server listens on a Unix socket in a folder that only this user can enter, so a socket that is left behind leads
nowhere. The borrower sends a line that describes the model, and the pairs only once the server has answered `OFFERED`.
While it works the server sends blanks, so silence means that it is suspended.
"""

import contextlib
import json
import os
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path

from hmas.harness.agents.model import Entailments, Pair, Usage
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.folders import user_folder

OFFERED = b"offered\n"

_PROTOCOL = 1
_TO_OFFER, _LONGEST_SILENCE = 2.0, 30.0
_LONGEST_ADDRESS = 100


def warm_entailments(spec: AgentSpec, pairs: Sequence[Pair]) -> Entailments | None:
    """None if no live server of this user offers exactly this model, or if it fails. The caller records the call."""
    for path in server_sockets():
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            if weighed := _borrow(path, spec, pairs):
                return weighed
    return None


def description(spec: AgentSpec) -> bytes:
    """One line with all that decides a model's scores. The agent's name does not, nor does the project."""
    settings, model = spec.settings, spec.model
    written = None
    with contextlib.suppress(OSError, RuntimeError):
        if (folder := spec.folder / Path(model).expanduser()).is_dir():
            # A folder has no revision, and may have been trained again since the server read it.
            model, written = (
                str(folder.resolve()),
                max((file.stat().st_mtime_ns for file in folder.iterdir()), default=0),
            )
    parts = [_PROTOCOL, model, written, spec.revision, settings.dtype, settings.device, settings.options]
    return json.dumps(parts, sort_keys=True, default=str).encode() + b"\n"


def sockets_folder() -> Path:
    """One for each machine, since machines may share a home."""
    return user_folder("state") / "warm" / os.uname().nodename


def server_sockets() -> list[Path]:
    try:
        status = (folder := sockets_folder()).stat()
        return sorted(folder.glob("*.sock")) if status.st_uid == os.getuid() and not status.st_mode & 0o077 else []
    except OSError:
        return []


@contextlib.contextmanager
def address_of(path: Path) -> Iterator[str]:
    """What to bind or connect to. An address holds about a hundred bytes, so a longer path is reached by a link."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    import tempfile

    with tempfile.TemporaryDirectory(prefix="hmas-", dir="/tmp") as private:
        (link := Path(private, "warm")).symlink_to(path.parent)
        yield str(link / path.name)


@contextlib.contextmanager
def connected_to(path: Path) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_TO_OFFER)
        with address_of(path) as address:
            connection.connect(address)
        yield connection


def _borrow(path: Path, spec: AgentSpec, pairs: Sequence[Pair]) -> Entailments | None:
    with connected_to(path) as connection, connection.makefile("rb") as replies:
        connection.sendall(description(spec))
        if replies.readline() != OFFERED:
            return None
        connection.settimeout(_LONGEST_SILENCE)
        connection.sendall(json.dumps([[pair.document, pair.claim] for pair in pairs]).encode() + b"\n")
        weighed = json.loads(replies.readline())
    return Entailments(tuple(weighed["log_odds"]), weighed["usage"] and Usage(**weighed["usage"]), weighed["build"])
