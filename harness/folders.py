"""HMAS's own folders in the user's home, by the XDG conventions."""

import contextlib
import os
from pathlib import Path
from typing import Literal

_DEFAULTS = {"config": ".config", "data": ".local/share", "state": ".local/state", "cache": ".cache"}


def user_folder(purpose: Literal["config", "data", "state", "cache"]) -> Path:
    """It may not exist yet."""
    return Path(os.environ.get(f"XDG_{purpose.upper()}_HOME") or Path.home() / _DEFAULTS[purpose], "hmas").absolute()


def cache_folder(name: str) -> Path:
    """A folder of ours that may be deleted at any time. Sandboxes often leave only the temporary folder writable."""
    folder = user_folder("cache") / name
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    import tempfile

    private = Path(tempfile.gettempdir(), f"hmas-cache-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    if private.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} is not writable, and {private} belongs to someone else")
    (private / name).mkdir(exist_ok=True)
    return private / name


def label(*parts: object) -> str:
    """A file name that stands for these values."""
    import hashlib

    return hashlib.sha256(os.fsencode(repr(parts))).hexdigest()[:16]
