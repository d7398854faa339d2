"""Make a backup."""

import contextlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.errors import Exit, HmasError, InputError, NewerStoreError, StoreError
from hmas.harness.store.artifacts import sync
from hmas.harness.store.backups import archive, log, memory
from hmas.harness.store.backups.archive import DamageError, Manifest
from hmas.harness.store.backups.shelf import DRAFT_SUFFIX, Shelf
from hmas.harness.store.backups.snapshot import naming_damage, require_whole, snapshot
from hmas.harness.store.chain import Clock, timestamp, utc_now
from hmas.harness.store.location import DATABASE
from hmas.harness.store.store import Store

_SCRATCH = "hmas-backup-"


class BackupError(HmasError):
    """No backup was made."""

    exit_status = Exit.FAILED


@dataclass(frozen=True)
class Backup:
    path: Path
    size: int
    manifest: Manifest
    pruned: list[Path]
    not_recorded: str | None


def back_up(
    store: Path, destination: Path, *, as_file: bool = False, keep: int | None = None, clock: Clock = utc_now
) -> Backup:
    """Into the folder `destination`, where `keep` of this store's backups then stay; or to a file of that name."""
    destination = destination.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=_SCRATCH) as scratch:
            manifest = _checked_copy(store, Path(scratch), clock)
            shelf = Shelf(destination.parent if as_file else destination, store, manifest.origin)
            if as_file and destination.exists() and not _is_of_same_store(destination, manifest):
                raise InputError(f"{destination} exists, and is not a backup of this store. Give another name.")
            path = _write(Path(scratch), manifest, shelf, destination if as_file else None)
    except NewerStoreError:
        raise
    except (DamageError, StoreError, OSError) as error:
        problem = _cause(error, destination)
        log.record(store, log.failure("backup", destination, problem), clock)
        raise BackupError(f"No backup was made. {problem}") from error
    not_recorded = log.record(store, log.success("backup", path, manifest), clock)
    return Backup(path, path.stat().st_size, manifest, shelf.prune(keep=keep) if keep else [], not_recorded)


def _checked_copy(store: Path, scratch: Path, clock: Clock) -> Manifest:
    """The copy is audited, not the store, since the copy is what will be relied on."""
    made_at = timestamp(clock())
    empty = InputError(f"Nothing is recorded in {store / DATABASE}, so no backup was made.")
    if not (store / DATABASE).exists():
        raise empty
    with naming_damage():
        snapshot(store, scratch)
        with Store.open_for_reading(scratch) as copy:
            found, origin = require_whole(copy), memory.origin(copy)
    if found.head is None or origin is None:
        raise empty
    return Manifest(
        made_at=made_at,
        store=str(store.resolve()),
        origin=origin,
        head=found.head,
        records=found.records,
        artifacts=found.artifacts,
        database_sha256=archive.checksum(scratch / DATABASE),
    )


def _is_of_same_store(path: Path, manifest: Manifest) -> bool:
    other = archive.peek(path)
    return other is not None and (other.store, other.origin) == (manifest.store, manifest.origin)


def _write(scratch: Path, manifest: Manifest, shelf: Shelf, path: Path | None) -> Path:
    shelf.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    shelf.remove_abandoned_drafts()
    descriptor, draft = tempfile.mkstemp(DRAFT_SUFFIX, shelf.draft_prefix, shelf.folder)
    try:
        with os.fdopen(descriptor, "w+b") as file:
            archive.pack(scratch, manifest, file)
        sync(Path(draft))
        path = Path(draft).replace(path or shelf.next_path(manifest.made_at))
    finally:
        Path(draft).unlink(missing_ok=True)
    # Some network file systems cannot sync a folder.
    with contextlib.suppress(OSError):
        sync(shelf.folder)
    return path


def _cause(error: Exception, destination: Path) -> str:
    if isinstance(error, DamageError):
        return f"The store is damaged. {error} `hmas store verify` says how to mend it."
    if isinstance(error, OSError):
        cause = "A file is in the place of this folder" if isinstance(error, FileExistsError) else error.strerror
        return f"{error.filename or destination}: {cause or error}."
    if str(error).startswith(str(Path(tempfile.gettempdir(), _SCRATCH))):
        return f"The copy in {tempfile.gettempdir()} failed ({error.__cause__}). Make room there, or set TMPDIR."
    return str(error)
