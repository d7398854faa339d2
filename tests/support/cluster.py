"""A real Dask cluster on loopback: a scheduler and workers, each in a process of its own."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Even with no dashboard, each process serves its health over HTTP.
_PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Cluster:
    """`address` is the scheduler's. Workers have no nanny, so a killed one stays dead."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.workers = []

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.scheduler, _ = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count=1, *, threads=1, gpus=0, env=None):
        """Returns them once they have joined."""
        options = ["--no-nanny", "--nthreads", threads, "--memory-limit", "0"]
        options += ["--resources", f"GPU={gpus}"] if gpus else []
        started = [self._start("worker", self.address, *options, env=env) for _ in range(count)]
        wait_until(lambda: all("Registered to" in log.read_text() for _, log in started))
        self.workers += [worker for worker, _ in started]
        return self.workers[len(self.workers) - count :]

    def kill_worker(self, pid=None):
        """With SIGKILL: the first that lives, or the one with that process id."""
        worker = next(worker for worker in self.workers if pid in (None, worker.pid))
        self.workers.remove(worker)
        worker.kill()
        worker.wait()

    def _start(self, role, *arguments, env=None):
        log = self.folder / f"{role}-{len(self.processes)}.log"
        settings = {"PYTHONPATH": str(Path(__file__).parents[1]), "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        settings |= {"DASK_LOGGING__DISTRIBUTED": "info"}
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{role}", *map(str, arguments), *_PRIVATE],
                cwd=self.folder,
                env=os.environ | settings | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.processes.append(process)
        return process, log


@contextlib.contextmanager
def dask_cluster(workers=2, **options):
    """The workers have this process's environment, and can import `support`. Options are those of `add_workers`."""
    with tempfile.TemporaryDirectory(prefix="dask-", ignore_cleanup_errors=True) as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.start_scheduler()
            cluster.add_workers(workers, **options)
            yield cluster
        finally:
            for process in cluster.processes:
                process.kill()
                process.wait()
