"""Give a snapshot a real `node_modules` of its own.

Links to the user's packages would not do: tools write inside their own package, as Vitest's type check does. A copy is
kept between runs, brought up to date, and moved into the snapshot for the length of each.
"""

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from hmas.harness.folders import label
from hmas.harness.git.snapshot import Snapshot

_CACHES = frozenset({".cache", ".vite", ".vite-temp", ".vitest", ".tmp"})


@contextlib.contextmanager
def lent_modules(snapshot: Snapshot, folders: Mapping[str, Path], kept: Path) -> Iterator[None]:
    """`folders` are the user's, by their place in the snapshot. `kept` must be on the snapshot's file system."""
    places = {snapshot.root / place: kept / label(place) for place in folders}
    lent = []
    try:
        for (place, copy), source in zip(places.items(), folders.values(), strict=True):
            if snapshot.is_free(place) and place.parent.is_dir():
                _mirror(str(source), str(copy), snapshot, leaving_out=_CACHES)
                copy.rename(place)
                lent.append(place)
        yield
    finally:
        for place in lent:
            if place.is_dir() and place.resolve() == place:
                place.rename(places[place])


def _mirror(source: str, copy: str, snapshot: Snapshot, *, leaving_out: frozenset[str] = frozenset()) -> None:
    """Make `copy` the same as `source`, which also undoes what the last run did to it."""
    Path(copy).mkdir(exist_ok=True)
    present = {entry.name: entry for entry in os.scandir(copy)}
    for entry in list(os.scandir(source)):
        if entry.name in leaving_out:
            continue
        old, new = present.pop(entry.name, None), f"{copy}/{entry.name}"
        if entry.is_symlink():
            target = _link_target(Path(entry.path), snapshot)
            if not (old and old.is_symlink() and Path(new).readlink() == target):
                _remove(old)
                Path(new).symlink_to(target)
        elif entry.is_dir():
            _remove(None if old and old.is_dir(follow_symlinks=False) else old)
            _mirror(entry.path, new, snapshot)
        elif entry.is_file() and not (old and _stamp(old) == _stamp(entry)):
            _remove(old)
            shutil.copy2(entry.path, new)
    for extra in present.values():
        _remove(extra)


def _link_target(link: Path, snapshot: Snapshot) -> Path:
    """A workspace package must be the snapshot's, and a link that leaves the checkout must still arrive."""
    target = link.readlink()
    reached = Path(os.path.normpath(link.parent / target))
    own = snapshot.counterpart(reached)
    return target if own and not target.is_absolute() else own or Path(os.path.realpath(link))


def _stamp(entry: os.DirEntry[str]) -> tuple[int, int, int]:
    status = entry.stat(follow_symlinks=False)
    return status.st_mode, status.st_size, status.st_mtime_ns


def _remove(entry: os.DirEntry[str] | None) -> None:
    if entry and entry.is_dir(follow_symlinks=False):
        shutil.rmtree(entry.path)
    elif entry:
        Path(entry.path).unlink()
