"""Folders that are kept between runs, because filling them is slow. One run at a time has the use of each."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from hmas.harness.folders import cache_folder, label
from hmas.harness.git.repository import Repository
from hmas.harness.locks import first_free

SIZE_LIMIT = 10 * 1024**3
_FOLDERS_PER_REPOSITORY = 3
_SECONDS_BETWEEN_MEASURES = 600


@contextlib.contextmanager
def leased(purpose: str, repository: Repository, *, timeout: float) -> Iterator[Path]:
    home = cache_folder("kept").resolve()
    names = (f"{purpose}-{label(repository.common_dir)}-{number}" for number in range(_FOLDERS_PER_REPOSITORY))
    with first_free([home / f"{name}.lock" for name in names], timeout=timeout, what=f"{purpose}'s folder") as lock:
        folder = lock.with_suffix("")
        folder.mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            size, measured = _record(lock)
            if not size or time.time() - measured > _SECONDS_BETWEEN_MEASURES:
                size, measured = _size(folder), int(time.time())
            lock.write_text(f"{size} {measured}")
    _trim(home, sparing=lock)


def _record(lock: Path) -> tuple[int, int]:
    """A lock file holds its folder's size and when that was measured. Its own time says when it was last used."""
    size, _, measured = lock.read_text().partition(" ")
    return (int(size), int(measured)) if size.isdigit() and measured.isdigit() else (0, 0)


def _size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        with contextlib.suppress(OSError):
            size += sum(os.lstat(f"{parent}/{name}").st_size for name in names)
    return size


def _trim(home: Path, *, sparing: Path) -> None:
    total = 0
    for lock in sorted(home.glob("*.lock"), key=lambda lock: (lock != sparing, -lock.stat().st_mtime_ns)):
        size, _ = _record(lock)
        total += size
        if size and total > SIZE_LIMIT and lock != sparing:
            with contextlib.suppress(TimeoutError), first_free([lock], timeout=0, what="it"):
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
                lock.write_text("")
