"""Put a whole store in the place of the present one, which other processes may have open."""

import contextlib
import errno
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from hmas.harness.errors import StoreError
from hmas.harness.store import failures, opening
from hmas.harness.store.artifacts import sync
from hmas.harness.store.backups.snapshot import copy_database
from hmas.harness.store.location import ARTIFACTS, DATABASE
from hmas.harness.store.store import Store


def replace_store(store: Path, staged: Path, *, label: str) -> Path | None:
    """Returns the folder in which the present store is kept, if there was one."""
    with failures.explained(store):
        for file in (staged / DATABASE, *(staged / ARTIFACTS).iterdir()):
            sync(file)
        aside = Path(tempfile.mkdtemp(prefix=f"replaced-{label}-", dir=store))
        try:
            if not _overwrite_in_place(store, staged, aside):
                _swap_files(store, staged, aside)
        finally:
            # It is empty if there was no store.
            with contextlib.suppress(OSError):
                aside.rmdir()
    # The files that only the old store listed are kept aside by now. Any that stay wait for the next prune.
    with contextlib.suppress(StoreError), Store.open(store) as restored:
        restored.artifacts.sweep()
    return aside if aside.exists() else None


def _overwrite_in_place(store: Path, staged: Path, aside: Path) -> bool:
    """To SQLite this is one more transaction, so open connections carry on in the restored store."""

    def keep_the_present_one() -> None:
        try:
            with contextlib.closing(opening.connect_to_read(store / DATABASE)) as present:
                copy_database(present, aside / DATABASE)
            _exchange_artifacts(store, staged, aside)
        except BaseException:
            # Nothing will be replaced, and half a copy must not pass for the old store.
            shutil.rmtree(aside, ignore_errors=True)
            aside.mkdir(mode=0o700, exist_ok=True)
            raise

    if not (store / DATABASE).exists():
        return False
    try:
        with (
            failures.explained(store / DATABASE),
            contextlib.closing(opening.connect_to_overwrite(store / DATABASE)) as target,
            contextlib.closing(opening.connect_to_read(staged / DATABASE)) as source,
        ):
            _copy_pages(source, target, once_locked=keep_the_present_one)
    except failures.DamagedStoreError:
        return False
    return True


def _copy_pages(source: sqlite3.Connection, target: sqlite3.Connection, *, once_locked: Callable[[], None]) -> None:
    """SQLite takes the write lock with the first page and commits with the last. No record can slip in between."""
    deadline = time.monotonic() + failures.LOCK_WAIT_SECONDS
    is_locked = False

    def after_each_page(status: int, _left: int, _total: int) -> None:
        nonlocal is_locked
        if status == sqlite3.SQLITE_OK and not is_locked:
            is_locked = True
            once_locked()
        elif status == sqlite3.SQLITE_BUSY and time.monotonic() > deadline:
            raise BlockingIOError(errno.EWOULDBLOCK, "another process is writing")

    source.backup(target, pages=1, progress=after_each_page, sleep=0.002)


def _swap_files(store: Path, staged: Path, aside: Path) -> None:
    """For a file that SQLite cannot use. Its log goes with it, or it would be replayed into the new one."""
    with opening.lock_against_creation(store):
        for name in (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm"):
            with contextlib.suppress(FileNotFoundError):
                (store / name).replace(aside / name)
        _exchange_artifacts(store, staged, aside)
        (staged / DATABASE).replace(store / DATABASE)
        sync(store)


def _exchange_artifacts(store: Path, staged: Path, aside: Path) -> None:
    """Only adds to the store's, so that it is still whole if the restore goes no further."""
    (store / ARTIFACTS).mkdir(mode=0o700, exist_ok=True)
    for file in (store / ARTIFACTS).iterdir():
        (aside / ARTIFACTS).mkdir(mode=0o700, exist_ok=True)
        if file.is_file() and not (kept := aside / ARTIFACTS / file.name).exists():
            try:
                os.link(file, kept)
            except OSError:
                shutil.copy(file, kept)
    for file in (staged / ARTIFACTS).iterdir():
        shutil.move(file, store / ARTIFACTS / file.name)
    for folder in (aside, aside / ARTIFACTS, store / ARTIFACTS):
        if folder.exists():
            sync(folder)
