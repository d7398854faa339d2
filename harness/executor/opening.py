"""Choose where jobs run."""

from hmas.harness.errors import InputError
from hmas.harness.executor.local import DEFAULT_JOBS, LocalExecutor
from hmas.harness.executor.model import Executor
from hmas.harness.extras import require_extra


def open_executor(*, jobs: int | None, scheduler: str | None) -> Executor:
    """Threads, or the Dask cluster whose scheduler has that address. Use it in a `with` statement."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}. Give 1 or more.")
    if scheduler is None:
        return LocalExecutor(jobs or DEFAULT_JOBS)
    require_extra("distributed", extra="farm", needed_by="--scheduler")
    from hmas.harness.executor.cluster import ClusterExecutor

    return ClusterExecutor(scheduler, jobs)
