"""A folder of backups, which other stores and other files may share."""

import contextlib
import hashlib
import os
import re
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.folders import user_folder
from hmas.harness.git.repository import Repository
from hmas.harness.store.backups.archive import Manifest, peek
from hmas.harness.store.backups.settings import BackupSettings

DRAFT_SUFFIX = ".partial"

# The name says whose a backup is even when its content is damaged. The number orders them, since clocks are set back.
_NAME = re.compile(r"hmas-(?P<tag>[0-9a-f]{8})-(?P<number>\d{6,})-\d{8}T\d{6}Z\.tar\.gz")
_ABANDONED_AFTER_SECONDS = 86400


@dataclass(frozen=True)
class Shelf:
    folder: Path
    store: Path

    @property
    def draft_prefix(self) -> str:
        return f".hmas-{_tag(self.store)}-"

    def next_path(self, made_at: str) -> Path:
        own = self._by_store().get(_tag(self.store))
        number = own[-1][0] + 1 if own else 1
        return self.folder / f"hmas-{_tag(self.store)}-{number:06}-{compact_time(made_at)}.tar.gz"

    def newest(self, *, origin: str | None, or_only_other: bool) -> Path:
        """Of the store in this folder; or else of one with this `origin`, as after a move; or else of the only one."""
        newest = {tag: backups[-1][1] for tag, backups in self._by_store().items()}
        if own := newest.get(_tag(self.store)):
            return own
        others = sorted(newest.values())
        moved = [path for path in others if (manifest := peek(path)) and manifest.origin == origin]
        if len(candidates := moved or (others if or_only_other else [])) == 1:
            return candidates[0]
        mend = f"To use another store's, name it: {others[0]}" if others else "`hmas store backup` makes one."
        raise InputError(f"{self.folder} holds no backup of this store. {mend}")

    def prune(self, latest: Manifest, *, keep: int) -> list[Path]:
        """The backups of a store that was here before are all that is left of it, and stay."""
        own = [path for _, path in self._by_store().get(_tag(self.store), []) if is_of_same_store(path, latest)]
        removed = []
        for path in own[:-keep]:
            with contextlib.suppress(OSError):
                path.unlink()
                removed.append(path)
        return removed

    def remove_abandoned_drafts(self) -> None:
        for draft in self.folder.glob(f"{self.draft_prefix}*{DRAFT_SUFFIX}"):
            with contextlib.suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    draft.unlink()

    def _by_store(self) -> dict[str, list[tuple[int, Path]]]:
        """Oldest first."""
        found: dict[str, list[tuple[int, Path]]] = {}
        for path in self.folder.iterdir() if self.folder.is_dir() else ():
            if match := _NAME.fullmatch(path.name):
                found.setdefault(match["tag"], []).append((int(match["number"]), path))
        return {tag: sorted(backups) for tag, backups in found.items()}


def usual_folder(settings: BackupSettings, store: Path, repository: Repository | None) -> Path:
    """Worktrees share the store and come and go, so a relative `folder` starts at the main one."""
    project = None
    if repository:
        project = repository.common_dir.parent if repository.common_dir.name == ".git" else repository.root
    if settings.folder:
        return ((project or Path.cwd()) / os.path.expanduser(settings.folder)).resolve()  # noqa: PTH111
    # Beside HMAS's data folder, which outside a repository is the store itself.
    owner = store.resolve().parent.parent if store.parent.name == ".git" else store.resolve()
    return user_folder("data").with_name("hmas-backups") / f"{owner.name[:50]}-{_tag(store)}"


def is_of_same_store(path: Path, manifest: Manifest) -> bool:
    other = peek(path)
    return other is not None and (other.store, other.origin) == (manifest.store, manifest.origin)


def compact_time(at: str) -> str:
    return f"{datetime.fromisoformat(at):%Y%m%dT%H%M%SZ}"


def _tag(store: Path) -> str:
    return hashlib.sha256(bytes(store.resolve())).hexdigest()[:8]
