"""Reports that wait for a verdict, and verdicts that wait for a hook. One worker in each worktree goes through them."""

import contextlib
import fcntl
import json
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, cast

from hmas.harness.folders import label
from hmas.harness.git.repository import Repository
from hmas.harness.locks import first_free
from hmas.harness.text import write_whole
from hmas.healthcheck.hooks.sessions import modified, read_json, worktree_folder

if TYPE_CHECKING:
    from hmas.healthcheck.hooks.kept_trees import KeptTree


class Job(TypedDict):
    key: str
    """The same for the same words of the same agent about the same files."""
    session: str
    agent: str | None
    author: str
    folder: str
    transcript: str | None
    config: str | None
    message: str
    hands_in: bool
    """False for a question, say: then only its claims are checked, and no gate runs."""
    tree: "KeptTree"
    previous: "KeptTree | None"
    """The tree when the agent's last turn ended."""
    at: float
    awaited_until: float


class Outcome(TypedDict):
    key: str
    tree: str
    awaited_until: float
    is_of_a_subagent: bool
    verdict: str
    receipt: int | None
    findings: list[str]
    """One text for each claim that decided the verdict."""


class Backlog:
    def __init__(self, repository: Repository) -> None:
        self._folder = worktree_folder(repository) / "backlog"

    def add(self, job: Job) -> None:
        """It takes the place of any report of the same agent that still waits."""
        slot = self._slot(job)
        self._verdict(job).with_suffix(".unwanted").unlink(missing_ok=True)
        is_running = self.is_being_worked() and read_json(slot.with_suffix(".running")).get("key") == job["key"]
        if not is_running:
            write_whole(slot, json.dumps(job))

    def withdraw(self, job: Job) -> None:
        for file in (self._slot(job), self._slot(job).with_suffix(".running")):
            file.unlink(missing_ok=True)

    def forgo(self, job: Job) -> None:
        """The agent has had its answer. The run goes on, since its passes are kept for the next report."""
        self._verdict(job).with_suffix(".unwanted").touch()

    def has_jobs(self) -> bool:
        return any(self._folder.glob("*.job"))

    def abandoned(self) -> list[Job]:
        """For whoever has just taken the lock: what a worker began, and died over."""
        return [cast(Job, job) for file in self._folder.glob("*.running") if (job := read_json(file))]

    def jobs(self) -> Iterator[Job]:
        """For the worker that has the lock: oldest first, until none is left."""
        while file := min(self._folder.glob("*.job"), key=lambda file: modified(file) or 0, default=None):
            running = file.replace(file.with_suffix(".running"))
            if job := read_json(running):
                yield cast(Job, job)
            running.unlink(missing_ok=True)

    def finish(self, job: Job, outcome: Outcome) -> None:
        try:
            self._verdict(job).with_suffix(".unwanted").unlink()
        except FileNotFoundError:
            write_whole(self._verdict(job), json.dumps(outcome))
        self._slot(job).with_suffix(".running").unlink(missing_ok=True)

    def collect(self, session: str, *, key: str | None = None, late: bool = True) -> list[Outcome]:
        """Take the outcome with this key and, with `late`, those of the session that no hook waits for any more."""
        taken = []
        for file in self._folder.glob(f"{label(session)}-*.verdict"):
            outcome = cast(Outcome, read_json(file))
            if outcome and (outcome["key"] == key or (late and outcome["awaited_until"] < time.time())):
                with contextlib.suppress(FileNotFoundError):
                    file.unlink()
                    taken.append(outcome)
        return taken

    def waiting_since(self) -> datetime | None:
        files = (*self._folder.glob("*.job"), *self._folder.glob("*.running"))
        oldest = min(filter(None, map(modified, files)), default=None)
        return datetime.fromtimestamp(oldest, UTC) if oldest else None

    def is_being_worked(self) -> bool:
        try:
            with (self._folder / "lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    @contextlib.contextmanager
    def working(self) -> Iterator[bool]:
        """Yields whether this process is the worker. It waits a moment, since a mere look holds the lock too."""
        with contextlib.ExitStack() as held:
            try:
                held.enter_context(first_free([self._folder / "lock"], timeout=0.2, what="the backlog"))
            except TimeoutError:
                yield False
            else:
                yield True

    def _verdict(self, job: Job) -> Path:
        return self._folder / f"{label(job['session'])}-{job['key']}.verdict"

    def _slot(self, job: Job) -> Path:
        return self._folder / f"{label(job['session'], job['agent'])}.job"
