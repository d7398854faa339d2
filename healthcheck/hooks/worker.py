"""The process that checks a worktree's waiting reports. It outlives the hook that started it."""

import contextlib
import signal
import sys
from pathlib import Path

from hmas.harness.errors import StoreError
from hmas.harness.git.repository import Repository
from hmas.harness.monitoring.monitor import Monitor
from hmas.healthcheck.hooks import breakage
from hmas.healthcheck.hooks.backlog import Backlog, Job
from hmas.healthcheck.hooks.outcomes import DIED, give_up, outcome_of


def work(root: Path) -> None:
    backlog = Backlog(Repository.require(root))
    # A job that is added just as the lock is let go would otherwise find no worker.
    while backlog.has_jobs():
        with backlog.working() as is_the_worker:
            if not is_the_worker:
                return
            for job in backlog.abandoned():
                give_up(Repository.require(root), backlog, job, DIED)
            for job in backlog.jobs():
                _check(Repository.require(root), backlog, job)


def _check(repository: Repository, backlog: Backlog, job: Job) -> None:
    try:
        from hmas.healthcheck.hooks.judging import judge

        verification = judge(repository, job)
        if verification.receipt.id:  # Otherwise the store cannot be written.
            with contextlib.suppress(StoreError), Monitor.open(repository.root) as monitor:
                monitor.beat(breakage.COMPONENT)
        backlog.finish(job, outcome_of(job, verification))
    except Exception as error:
        breakage.log(error, repository.root)
        give_up(repository, backlog, job, breakage.cause_of(error))


if __name__ == "__main__":
    # As an exception, the signal unwinds through the code that removes snapshots.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    work(Path(sys.argv[1]))
