"""Private target folders for cargo, kept between runs so that dependencies are compiled once."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from hmas.harness.git.repository import Repository
from hmas.harness.suites.environment.locks import cache_folder, first_free, label

SIZE_LIMIT = 10 * 1024**3
_FOLDERS_PER_REPOSITORY = 3


@contextlib.contextmanager
def leased_target(repository: Repository, *, timeout: float) -> Iterator[Path]:
    """A target folder that no other run is using.

    Cargo trusts whatever is newer than its sources. Write the snapshot only once this is held: its files are then
    newer than anything built from another tree.
    """
    home = cache_folder("cargo")
    locks = [home / f"{label(repository.common_dir)}-{number}.lock" for number in range(_FOLDERS_PER_REPOSITORY)]
    with first_free(locks, timeout=timeout, what="cargo's build folder") as lock:
        target = lock.with_suffix("")
        target.mkdir(exist_ok=True)
        # A script could run another tree's program from here. Cargo links the current ones again.
        for product in (*target.glob("debug/*"), *target.glob("release/*"), *target.glob("*/examples/*")):
            if product.is_file():
                product.unlink()
        try:
            yield target
        finally:
            lock.write_text(str(_size(target)))
    _trim(home)


def _size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        with contextlib.suppress(OSError):
            size += sum(os.lstat(f"{parent}/{name}").st_size for name in names)
    return size


def _trim(home: Path) -> None:
    """Remove the folders that were used longest ago. Each one's lock file holds its size."""
    total = 0
    for lock in sorted(home.glob("*.lock"), key=lambda lock: -lock.stat().st_mtime_ns):
        recorded = lock.read_text()
        total += int(recorded) if recorded.isdigit() else 0
        if total > SIZE_LIMIT and recorded:
            with contextlib.suppress(TimeoutError), first_free([lock], timeout=0, what="it"):
                shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
                lock.write_text("")
