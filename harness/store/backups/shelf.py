"""A folder of backups, which other stores and other files may share. Only the files' names are read."""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from hmas.harness.folders import user_folder
from hmas.harness.git.repository import Repository
from hmas.harness.store.backups.settings import BackupSettings

DRAFT_SUFFIX = ".partial"

# The name says whose a backup is even when its content is damaged: by the store's place, and by its chain, since a
# lost store is followed by another in the same place. The number orders them, since clocks are set back.
_NAME = r"hmas-(?P<tag>[0-9a-f]{8})-(?P<chain>[0-9a-f]{8})-(?P<number>\d{6,})-\d{8}T\d{6}Z\.tar\.gz"
_ABANDONED_AFTER_SECONDS = 86400


class Shelf:
    """As the store in the folder `store` sees it. `origin` is its chain's first hash, if it has one."""

    def __init__(self, folder: Path, store: Path, origin: str | None) -> None:
        self.folder = folder
        self._tag, self._chain = _tag(store), _chain(origin or "")
        self.draft_prefix = f".hmas-{self._tag}-"

    def next_path(self, made_at: str) -> Path:
        number = max((number for number, tag, _, _ in self._backups() if tag == self._tag), default=0) + 1
        return self.folder / f"hmas-{self._tag}-{self._chain}-{number:06}-{compact_time(made_at)}.tar.gz"

    def histories(self) -> dict[tuple[str, str], list[Path]]:
        """Each store's backups, oldest first, by its tag and chain."""
        found: dict[tuple[str, str], list[Path]] = {}
        for _, tag, chain, path in self._backups():
            found.setdefault((tag, chain), []).append(path)
        return found

    def own(self) -> list[Path]:
        return self.histories().get((self._tag, self._chain), [])

    def of_this_chain(self) -> list[list[Path]]:
        """Its own history; or else those that it made in other places, as before a move."""
        if own := self.own():
            return [own]
        return [paths for (_, chain), paths in self.histories().items() if chain == self._chain]

    def of_earlier_stores(self, *, replaced: Collection[str]) -> dict[str, list[Path]]:
        """By chain, the histories of other stores in this place, but for those whose origins are in `replaced`."""
        known = {self._chain, *map(_chain, replaced)}
        histories = self.histories().items()
        return {chain: paths for (tag, chain), paths in histories if tag == self._tag and chain not in known}

    def is_among_its_backups(self, path: Path) -> bool:
        if named := re.fullmatch(_NAME, path.name):
            return named["chain"] == self._chain
        return bool(self.of_this_chain())

    def prune(self, *, keep: int) -> list[Path]:
        """The backups of a store that was here before are all that is left of it, and stay."""
        removed = []
        for path in self.own()[:-keep]:
            with contextlib.suppress(OSError):
                path.unlink()
                removed.append(path)
        return removed

    def remove_abandoned_drafts(self) -> None:
        for draft in self.folder.glob(f"{self.draft_prefix}*{DRAFT_SUFFIX}"):
            with contextlib.suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    draft.unlink()

    def _backups(self) -> list[tuple[int, str, str, Path]]:
        names = (re.fullmatch(_NAME, path.name) for path in (self.folder.iterdir() if self.folder.is_dir() else ()))
        return sorted((int(n["number"]), n["tag"], n["chain"], self.folder / n[0]) for n in names if n)


def usual_folder(settings: BackupSettings, store: Path, repository: Repository | None, here: Path) -> Path:
    """Worktrees share the store and come and go, so a relative `folder` starts at the main one."""
    project = None
    if repository:
        project = repository.common_dir.parent if repository.common_dir.name == ".git" else repository.root
    if settings.folder:
        return ((project or here) / os.path.expanduser(settings.folder)).resolve()  # noqa: PTH111
    # Beside HMAS's data folder, which outside a repository is the store itself.
    owner = store.resolve().parent.parent if store.parent.name == ".git" else store.resolve()
    return user_folder("data").with_name("hmas-backups") / f"{owner.name[:50]}-{_tag(store)}"


def compact_time(at: str) -> str:
    return f"{datetime.fromisoformat(at):%Y%m%dT%H%M%SZ}"


def _chain(origin: str) -> str:
    return origin[:8]


def _tag(store: Path) -> str:
    return hashlib.sha256(bytes(store.resolve())).hexdigest()[:8]
