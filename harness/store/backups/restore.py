"""Bring a backup back: into a scratch folder to see that it works, or in the store's place."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.errors import InputError, NewerStoreError, StoreError
from hmas.harness.store.backups import archive, log, memory
from hmas.harness.store.backups.archive import DamageError, Manifest
from hmas.harness.store.backups.replacement import replace_store
from hmas.harness.store.backups.shelf import Shelf, compact_time
from hmas.harness.store.backups.snapshot import naming_damage, require_whole
from hmas.harness.store.chain import Clock, timestamp, utc_now
from hmas.harness.store.failures import explained
from hmas.harness.store.location import DATABASE
from hmas.harness.store.store import Store
from hmas.harness.text import plural


@dataclass(frozen=True)
class Restored:
    """It has a manifest if the backup is whole, and else a problem."""

    path: Path
    manifest: Manifest | None = None
    problem: str | None = None
    replaced: Path | None = None
    """Where the store that was there is kept."""
    not_recorded: str | None = None


@dataclass(frozen=True)
class _Known:
    """What the present store remembers, which is nothing if it is missing or cannot be read."""

    origin: str | None = None
    replaced: Sequence[str] = ()
    files: Sequence[Path] = ()


def find_backup(place: Path, store: Path, *, is_named: bool, is_rehearsal: bool = False) -> Path:
    """A file, or a folder's newest. If the user named nothing, the last that the store recorded comes first."""
    place = place.resolve()
    if place.is_file():
        return place
    if is_named and not place.is_dir():
        raise InputError(
            f"{place}: there is no such backup. Give the file that `hmas store backup` made, or its folder."
        )
    known = _known(store)
    shelves = [Shelf(place, store, known.origin)]
    if not is_named and (last := next(filter(os.path.isfile, known.files), None)):
        shelves.append(Shelf(last.parent, store, known.origin))
        # A later one may not be recorded: the store was read-only, or has been put back since.
        choices = [own[-1] if last in (own := shelves[-1].own()) else last]
    else:
        choices = [paths[-1] for paths in shelves[0].of_this_chain()]
    if not (is_rehearsal and choices):
        earlier = (shelf.of_earlier_stores(replaced=known.replaced) for shelf in shelves)
        choices += {chain: paths[-1] for found in earlier for chain, paths in found.items()}.values()
    return _only_choice(choices, shelves[0], or_another_stores=is_named or not (store / DATABASE).exists())


def _only_choice(choices: list[Path], shelf: Shelf, *, or_another_stores: bool) -> Path:
    others = [] if choices else [paths[-1] for paths in shelf.histories().values()]
    if or_another_stores:
        choices = choices or others
    if len(choices) == 1:
        return choices[0]
    if choices:
        lines = "".join(f"\n  {_describe(path)}" for path in choices)
        raise InputError(f"There are backups of {len(choices)} different stores. Name the one to restore:{lines}")
    mend = f"To use another store's, name it: {others[0]}" if others else "`hmas store backup` makes one."
    raise InputError(f"{shelf.folder} holds no backup of this store. {mend}")


def _describe(path: Path) -> str:
    manifest = archive.peek(path)
    return f"{path} ({plural(manifest.records, 'record') if manifest else 'cannot be read'})"


def rehearse(backup: Path, store: Path, *, clock: Clock = utc_now) -> Restored:
    try:
        with tempfile.TemporaryDirectory(prefix="hmas-rehearsal-") as scratch:
            manifest = _unpack_whole(backup, Path(scratch), clock)
    except DamageError as damage:
        not_recorded: str | None = "The file is not one of this store's backups."
        known = _known(store)
        if backup in known.files or Shelf(backup.parent, store, known.origin).is_among_its_backups(backup):
            not_recorded = log.record(store, log.failure("rehearsal", backup, str(damage)), clock)
        return Restored(backup, problem=str(damage), not_recorded=not_recorded)
    if _known(store).origin not in (None, manifest.origin):
        return Restored(backup, manifest, not_recorded="The backup is of another store.")
    return Restored(backup, manifest, not_recorded=log.record(store, log.success("rehearsal", backup, manifest), clock))


def restore(backup: Path, store: Path, *, clock: Clock = utc_now) -> Restored:
    with explained(store):
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        # On the store's own disk, so that files can be renamed into place.
        staging = tempfile.TemporaryDirectory(prefix=".restoring-", dir=store)
    with staging as scratch:
        try:
            manifest = _unpack_whole(backup, Path(scratch), clock, over=_known(store))
        except DamageError as damage:
            return Restored(backup, problem=str(damage))
        replaced = replace_store(store, Path(scratch), label=compact_time(timestamp(clock())))
    return Restored(backup, manifest, replaced=replaced)


def _unpack_whole(backup: Path, scratch: Path, clock: Clock, *, over: _Known | None = None) -> Manifest:
    """Leaves a store that is ready for use: audited, migrated, and told of the backup that it came from."""
    manifest = archive.unpack(backup, scratch)
    try:
        with naming_damage(), Store.open(scratch, clock=clock) as copy:
            if require_whole(copy, head=manifest.head).head != manifest.head:
                raise DamageError("It holds more records than its manifest says.")
            given_up = {over.origin, *over.replaced} if over and over.origin else set()
            for origin in sorted(given_up - {manifest.origin, *memory.replaced(copy)}):
                copy.append("backups", log.replacement(backup, origin))
            copy.append("backups", log.success("restore", backup, manifest))
    except NewerStoreError as error:
        raise NewerStoreError(f"{backup}: the backup is from a newer HMAS or plugin. Upgrade it first.") from error
    return manifest


def _known(store: Path) -> _Known:
    try:
        with Store.open_for_reading(store) as opened:
            return _Known(memory.origin(opened), memory.replaced(opened), memory.files(opened))
    except StoreError:
        return _Known()
