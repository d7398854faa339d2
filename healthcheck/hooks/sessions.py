"""What the hooks remember between calls: small files beside the store, one folder for each worktree and session."""

import contextlib
import json
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from hmas.harness.folders import label, user_folder
from hmas.harness.git.repository import Repository
from hmas.harness.store.location import is_read_only, store_folder
from hmas.harness.text import write_whole
from hmas.healthcheck.hooks.events import Moment

_KEPT_SECONDS = 30 * 86400


class Step(NamedTuple):
    """One line of a session's journal."""

    moment: str
    at: float
    agent: str | None = None
    writes: Mapping[str, float | None] = {}
    """The files that a tool was about to write, each with the time of its last change until then."""
    programs: Sequence[str] = ()


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def of(cls, repository: Repository, id: str) -> "Session":
        """An id comes from outside, and never becomes a path."""
        return cls(worktree_folder(repository) / "agents" / label(id))

    @property
    def others(self) -> list["Session"]:
        """In the same worktree."""
        return [Session(folder) for folder in self.folder.parent.glob("*") if folder != self.folder]

    def read(self, name: str) -> dict[str, Any]:
        return read_json(self.folder / f"{name}.json")

    def write(self, name: str, document: dict[str, Any]) -> None:
        write_whole(self.folder / f"{name}.json", json.dumps(document))

    def note(self, step: Step) -> None:
        """Appends in one write, since tools run side by side."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "journal.jsonl").open("ab", buffering=0) as journal:
            journal.write(f"{json.dumps(step._asdict())}\n".encode())

    def journal(self) -> list[Step]:
        steps = []
        with contextlib.suppress(FileNotFoundError), (self.folder / "journal.jsonl").open("rb") as journal:
            for line in journal:
                with contextlib.suppress(ValueError, TypeError):
                    steps.append(Step(**json.loads(line)))
        return steps


def worktree_folder(repository: Repository) -> Path:
    """In the user's own state folder where the store's is read-only. It may not exist yet."""
    store = store_folder(repository)
    home = user_folder("state") if is_read_only(store) else store
    return home / "sessions" / label(str(repository.root))


def note_call(repository: Repository, client: str, moment: Moment) -> None:
    """Every hook does this first, so the folders are made here: they hold copies of the user's files."""
    folder = worktree_folder(repository)
    for private in (folder.parent.parent, folder.parent, folder):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / f"{client}.{moment}").touch()


def last_called(repository: Repository, client: str) -> dict[Moment, datetime]:
    files = {moment: worktree_folder(repository) / f"{client}.{moment}" for moment in Moment}
    return {moment: datetime.fromtimestamp(at, UTC) for moment, file in files.items() if (at := modified(file))}


def forget_old(repository: Repository) -> None:
    """Sessions that nobody has resumed for a month, and the copies of files that only they could need."""
    import shutil

    folder, long_ago = worktree_folder(repository), time.time() - _KEPT_SECONDS
    needed = set()
    for session in map(Session, folder.glob("agents/*")):
        if (modified(session.folder / "journal.jsonl") or modified(session.folder) or 0) < long_ago:
            shutil.rmtree(session.folder, ignore_errors=True)
        else:
            for tree in filter(None, (read_json(file).get("tree") for file in session.folder.glob("*.json"))):
                needed |= {entry[1] for entry in tree["files"].values() if entry}
    yesterday = time.time() - 86400
    for file in (*folder.glob("files/*"), *folder.glob("backlog/*-*.*")):
        if file.name not in needed and (modified(file) or 0) < (long_ago if file.suffix else yesterday):
            file.unlink(missing_ok=True)


def modified(file: Path) -> float | None:
    try:
        return file.lstat().st_mtime
    except (OSError, ValueError):
        return None


def read_json(file: Path) -> dict[str, Any]:
    """Empty if the file is missing or damaged."""
    try:
        document = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return document if isinstance(document, dict) else {}
