"""Locks between HMAS processes. The system frees one when its holder dies."""

import contextlib
import fcntl
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from hmas.harness.folders import user_folder


def cache_folder(name: str) -> Path:
    """A folder of ours that may be deleted at any time. Sandboxes often leave only the temporary folder writable."""
    folder = user_folder("cache") / name
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    private = Path(tempfile.gettempdir(), f"hmas-cache-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    if private.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} is not writable, and {private} belongs to someone else")
    (private / name).mkdir(exist_ok=True)
    return private / name


def label(*parts: object) -> str:
    """A file name that stands for these values."""
    return hashlib.sha256(os.fsencode(repr(parts))).hexdigest()[:16]


@contextlib.contextmanager
def first_free(locks: Sequence[Path], *, timeout: float, what: str) -> Iterator[Path]:
    """Hold one of `locks`. Raises TimeoutError, which names `what`, if none comes free."""
    deadline = time.monotonic() + timeout
    while True:
        for lock in locks:
            with lock.open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield lock
                return
        if time.monotonic() >= deadline:
            raise TimeoutError(f"another run held {what} for more than {timeout:g} s")
        time.sleep(0.05)
