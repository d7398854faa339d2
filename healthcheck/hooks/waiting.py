"""Hand a report to the worktree's worker, and wait for its verdict."""

import sys
import time
from collections.abc import Iterator

from hmas.harness.errors import HmasError
from hmas.harness.git.repository import Repository
from hmas.harness.process import detach
from hmas.healthcheck.hooks.backlog import Backlog, Job, Outcome
from hmas.healthcheck.hooks.outcomes import DIED, give_up, outcome_of


def late_outcomes(repository: Repository, job: Job) -> list[Outcome]:
    """Verdicts that came after their stops had given up waiting: on these same words, or for the main agent any."""
    backlog = Backlog(repository)
    if backlog.abandoned() and not backlog.is_being_worked():
        with backlog.working() as has_the_lock:
            for begun in backlog.abandoned() if has_the_lock else ():
                give_up(repository, backlog, begun, DIED)
    return _collect(backlog, job)


def outcomes(repository: Repository, job: Job) -> Iterator[Outcome]:
    """Those that arrive until this report's does, or the time is up."""
    backlog, root = Backlog(repository), repository.root
    backlog.add(job)
    # -P: the project's own modules must not stand in for HMAS's.
    worker = detach([sys.executable, "-P", "-m", "hmas.healthcheck.hooks.worker", str(root)], cwd=root)
    while time.time() < job["awaited_until"]:
        time.sleep(0.03)
        # Before the look, so that a verdict left by a worker's last act is not missed.
        is_dead = worker.poll() is not None and not backlog.is_being_worked()
        yield from (arrived := _collect(backlog, job))
        if any(outcome["key"] == job["key"] for outcome in arrived):
            return
        if is_dead:
            backlog.withdraw(job)
            raise HmasError(f"the process that checks it ended early, with status {worker.returncode}")
    from hmas.healthcheck.hooks.judging import judge

    # A slow suite must not shelter a claim that the files alone refute.
    first_look = outcome_of(job, judge(repository, job, run=False))
    if first_look["verdict"] == "refuted":
        backlog.forgo(job)
        yield first_look


def _collect(backlog: Backlog, job: Job) -> list[Outcome]:
    arrived = backlog.collect(job["session"], key=job["key"], late=job["agent"] is None)
    return sorted(arrived, key=lambda outcome: outcome["key"] != job["key"])
