"""Give a snapshot its own `node_modules`, whose workspace packages are the snapshot's."""

import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

from hmas.harness.git.snapshot import Snapshot

MOST_FILES_COPIED = 500
_CACHES = frozenset({".cache", ".vite", ".vite-temp", ".vitest", ".tmp"})
_PNPM_STORE_IN_SHIM = re.compile(rb"\$basedir(?=/(?:\.\./)+(?:node_modules/)?\.pnpm/)")


def lend_modules(snapshot: Snapshot, folders: Mapping[str, Path], *, copy: bool) -> None:
    """`folders` are the user's, by their place in the snapshot. They are copied if that is quick, or if `copy`."""
    names = (name for folder in folders.values() for _, _, files in os.walk(folder) for name in files)
    copy = copy or next(itertools.islice(names, MOST_FILES_COPIED, None), None) is None
    for place, folder in folders.items():
        if not snapshot.is_free(snapshot.root / place):
            continue
        (snapshot.root / place).mkdir(parents=True)
        for entry in folder.resolve().iterdir():
            if copy and entry.name not in _CACHES:
                snapshot.copy_in(entry, snapshot.root / place / entry.name)
            # Without the package manager's own records, an install here replaces links and never follows them.
            elif not copy and (entry.name in {".bin", ".prisma"} or not entry.name.startswith(".")):
                _link(snapshot, entry, snapshot.root / place / entry.name)


def _link(snapshot: Snapshot, source: Path, destination: Path) -> None:
    if source.is_dir() and (source.name == ".bin" or source.name.startswith("@")):
        destination.mkdir()
        for entry in source.iterdir():
            _link(snapshot, entry, destination / entry.name)
    elif source.name == ".prisma":
        snapshot.copy_in(source, destination)
    elif source.is_file() and not source.is_symlink():
        destination.write_bytes(_PNPM_STORE_IN_SHIM.sub(lambda _: os.fsencode(source.parent), source.read_bytes()))
        destination.chmod(source.stat().st_mode)
    else:
        target = Path(os.path.realpath(source))
        own = snapshot.counterpart(target)
        destination.symlink_to(own if own and "node_modules" not in own.relative_to(snapshot.root).parts else target)
