"""Say what went wrong with a file of the store, and how to mend it."""

import contextlib
import errno
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from hmas.harness.errors import StoreError

LOCK_WAIT_SECONDS = 10.0

_SHARED_MEMORY = 32 * 1024

Result = TypeVar("Result")

LOCKED = "is locked", "Let the process that is writing to it finish, or stop it, and try again."
DAMAGED = "is damaged", "Run `hmas store restore` if it has a backup, or move the folder aside to start a new store."
READ_ONLY = "is read-only or not yours", "Check its permissions, or set HMAS_HOME to a folder that you can write."
FULL = "has no room to grow", "Free some space on its disk, or set HMAS_HOME to a folder on another."
_OTHER = (
    "cannot be used",
    "Check the file and its disk, and run `hmas store verify`; or set HMAS_HOME to another folder.",
)

_BY_SQLITE_CODE = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_CANTOPEN: READ_ONLY,
    sqlite3.SQLITE_FULL: FULL,
}
_BY_ERRNO = {
    errno.EWOULDBLOCK: LOCKED,
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), READ_ONLY),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), FULL),
}


class DamagedStoreError(StoreError):
    """The file itself is at fault, not its disk or its permissions."""

    def __init__(self, message: str, detail: object = None) -> None:
        super().__init__(message)
        self.detail = detail


def failure(path: Path, kind: tuple[str, str], detail: object) -> StoreError:
    cause, mend = kind
    message = f"{path}: the store {cause} ({detail}). {mend}"
    return DamagedStoreError(message, detail) if kind == DAMAGED else StoreError(message)


def kind_of(error: sqlite3.Error | OSError) -> tuple[str, str]:
    if isinstance(error, OSError):
        return _BY_ERRNO.get(error.errno or 0, _OTHER)
    # The low byte is the primary code. Errors raised by the Python module itself have none.
    return _BY_SQLITE_CODE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, _OTHER)


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        # Where SQLite cannot grow its shared memory or its log, it says only "disk I/O error".
        kind = FULL if kind_of(error) == _OTHER and _has_no_room(path) else kind_of(error)
        raise failure(path, kind, getattr(error, "strerror", None) or error) from error


def _has_no_room(path: Path) -> bool:
    try:
        disk = os.statvfs(path.parent)
    except OSError:
        return False
    return disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _SHARED_MEMORY


def patiently(attempt: Callable[[], Result]) -> Result:
    """Wait for a lock. SQLite's own wait backs off to ten tries a second, and so loses to busy writers."""
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            return attempt()
        except (sqlite3.Error, OSError) as error:
            if kind_of(error) != LOCKED or time.monotonic() > deadline:
                raise
        time.sleep(0.002)
