"""Bring a backup back: into a scratch folder to see that it works, or in the store's place."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.errors import InputError, NewerStoreError, StoreError
from hmas.harness.store.backups import archive, log
from hmas.harness.store.backups.archive import DamageError, Manifest
from hmas.harness.store.backups.replacement import replace_store
from hmas.harness.store.backups.shelf import Shelf, compact_time
from hmas.harness.store.backups.snapshot import naming_damage, require_whole
from hmas.harness.store.chain import Clock, timestamp, utc_now
from hmas.harness.store.failures import explained
from hmas.harness.store.location import DATABASE
from hmas.harness.store.store import Store


@dataclass(frozen=True)
class Restored:
    """It has a manifest if the backup is whole, and else a problem."""

    path: Path
    manifest: Manifest | None = None
    problem: str | None = None
    replaced: Path | None = None
    """Where the store that was there is kept."""
    not_recorded: str | None = None


def find_backup(place: Path, store: Path, *, is_named: bool) -> Path:
    """A file, or a folder's newest. Another store's serves if the user named the folder, or has no store."""
    place = place.resolve()
    if place.is_file():
        return place
    if is_named and not place.is_dir():
        raise InputError(
            f"{place}: there is no such backup. Give the file that `hmas store backup` made, or its folder."
        )
    any_will_do = is_named or not (store / DATABASE).exists()
    return Shelf(place, store).newest(origin=_origin_if_readable(store), or_only_other=any_will_do)


def rehearse(backup: Path, store: Path, *, clock: Clock = utc_now) -> Restored:
    try:
        with tempfile.TemporaryDirectory(prefix="hmas-rehearsal-") as scratch:
            manifest = _unpack_whole(backup, Path(scratch), clock)
    except DamageError as damage:
        not_recorded = log.record(store, log.failure("rehearsal", backup, str(damage)), clock)
        return Restored(backup, problem=str(damage), not_recorded=not_recorded)
    if _origin_if_readable(store) not in (None, manifest.origin):
        return Restored(backup, manifest, not_recorded="The backup is of another store.")
    return Restored(backup, manifest, not_recorded=log.record(store, log.success("rehearsal", backup, manifest), clock))


def restore(backup: Path, store: Path, *, clock: Clock = utc_now) -> Restored:
    with explained(store):
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        # On the store's own disk, so that files can be renamed into place.
        staging = tempfile.TemporaryDirectory(prefix=".restoring-", dir=store)
    with staging as scratch:
        try:
            manifest = _unpack_whole(backup, Path(scratch), clock)
        except DamageError as damage:
            return Restored(backup, problem=str(damage))
        replaced = replace_store(store, Path(scratch), label=compact_time(timestamp(clock())))
    return Restored(backup, manifest, replaced=replaced)


def _unpack_whole(backup: Path, scratch: Path, clock: Clock) -> Manifest:
    """Leaves a store that is ready for use: audited, migrated, and told of the backup that it came from."""
    manifest = archive.unpack(backup, scratch)
    try:
        with naming_damage(), Store.open(scratch, clock=clock) as copy:
            if require_whole(copy, head=manifest.head).head != manifest.head:
                raise DamageError("It holds more records than its manifest says.")
            copy.append("backups", log.success("restore", backup, manifest))
    except NewerStoreError as error:
        raise NewerStoreError(f"{backup}: the backup is from a newer HMAS or plugin. Upgrade it first.") from error
    return manifest


def _origin_if_readable(store: Path) -> str | None:
    try:
        return log.origin_of(store)
    except StoreError:
        return None
