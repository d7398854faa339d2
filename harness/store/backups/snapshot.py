"""Copy a store as it is at one moment, without making its writers wait, and check such a copy."""

import contextlib
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from hmas.harness.store import failures
from hmas.harness.store.audit import Audit, audit
from hmas.harness.store.backups.archive import DamageError
from hmas.harness.store.location import ARTIFACTS, DATABASE
from hmas.harness.store.store import Store


def snapshot(folder: Path, scratch: Path) -> None:
    """A reader holds back no prune, so a listed file may be gone before it is copied. Then a later moment is taken.

    What was copied stays, so each try has only the newest files to fetch.
    """
    (scratch / ARTIFACTS).mkdir()
    copied: set[str] = set()
    deadline = None
    while True:
        with Store.open_for_reading(folder) as store, store.database.transaction(write=False):
            listed = {digest for (digest,) in store.database.each("SELECT digest FROM artifacts")}
            copied |= {digest for digest in listed - copied if _copy(store.artifacts.path(digest), scratch / ARTIFACTS)}
            if not _was_any_removed_since(store, listed - copied):
                copy_database(store.database.connection, scratch / DATABASE)
                break
        deadline = deadline or time.monotonic() + failures.LOCK_WAIT_SECONDS
        if time.monotonic() > deadline:
            raise failures.failure(folder, failures.LOCKED, "its artifacts are removed faster than they are copied")
    for digest in copied - listed:
        (scratch / ARTIFACTS / digest).unlink()


def copy_database(source: sqlite3.Connection, path: Path) -> None:
    path.touch(mode=0o600)
    with failures.explained(path), contextlib.closing(sqlite3.connect(path)) as copy:
        source.backup(copy)
        # A source in memory has no log.
        copy.execute("PRAGMA journal_mode = WAL")


def require_whole(copy: Store, *, head: str | None = None) -> Audit:
    found = audit(copy, head=head)
    if found.problem:
        raise DamageError(found.problem.message.replace(f"{copy.database.path.parent}{os.sep}", ""))
    return found


@contextlib.contextmanager
def naming_damage() -> Iterator[None]:
    """A full disk or a lock says nothing about the data, and stays a StoreError."""
    try:
        yield
    except failures.DamagedStoreError as error:
        raise DamageError(f"Its {DATABASE} cannot be read: {error.detail}.") from error


def _copy(file: Path, folder: Path) -> bool:
    try:
        shutil.copyfile(file, folder / file.name)
    except FileNotFoundError:
        return False
    return True


def _was_any_removed_since(earlier: Store, digests: set[str]) -> bool:
    """If not, they were lost, which the audit will say."""
    if not digests:
        return False
    ((last,),) = earlier.rows("SELECT coalesce(max(id), 0) FROM removals")
    with Store.open_for_reading(earlier.database.path.parent) as now:
        return any(digest in digests for (digest,) in now.rows("SELECT digest FROM removals WHERE id > ?", [last]))
