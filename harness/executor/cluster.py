"""Jobs on the workers of a Dask cluster. This is the coordinator's side."""

import contextlib
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from hmas.harness.errors import Exit
from hmas.harness.executor.connection import ClusterError, check_workers, connected
from hmas.harness.executor.model import GRACE, Event, Job, Lost, Report
from hmas.harness.executor.remote import VERSION, run_job
from hmas.harness.executor.switchboard import GPU, Caller
from hmas.harness.text import plural

FIRST_WORKER_SECONDS = 10.0
NEXT_WORKER_SECONDS = 30.0
"""Longer, since Dask's nanny may be starting one in place of the last."""
_POLL_SECONDS = 0.5


class ClusterFailedError(ClusterError):
    """The cluster broke in the middle of a run."""

    exit_status = Exit.UNDECIDED


@dataclass(frozen=True)
class _Worker:
    threads: int
    gpus: float


@dataclass
class _Unfinished:
    gpus: int
    future: Any = None


class ClusterExecutor:
    def __init__(self, address: str, jobs: int | None) -> None:
        self._address = address.strip()
        self._jobs = jobs
        self._workers: dict[str, _Worker] = {}
        self._unfinished: dict[int, _Unfinished] = {}
        self._ready: list[Event] = []
        self._received = 0
        self._most_gpus_asked = 0
        self._last_staffed = 0.0
        self._is_cut_off = False

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self._client = stack.enter_context(connected(self._address))
            self._line = Caller(self._client, self._client.id)
            self._ask("open")
            self._await_worker(gpus=0)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._closing:
            self.stop()

    @property
    def capacity(self) -> int:
        return self._jobs or sum(worker.threads for worker in self._workers.values()) or 1

    def submit(self, key: int, work: Callable[[Job, Report], object], job: Job, *, gpus: int = 0) -> None:
        parcel = pickle.dumps((work, job))
        if not self._unfinished:
            self._last_staffed = time.monotonic()
        unfinished = self._unfinished[key] = _Unfinished(gpus)
        if gpus > self._most_gpus_asked:
            self._await_worker(gpus)
            self._most_gpus_asked = gpus
        self._ask("expect", key=key)
        arguments = (self._client.id, VERSION, key, parcel)
        try:
            unfinished.future = self._client.submit(
                run_job, *arguments, key=f"hmas-{key}-{self._client.id}", resources={GPU: gpus} if gpus else None
            )
        except Exception as error:
            raise self._cut_off() from error

    def events(self, timeout: float) -> list[Event]:
        deadline = time.monotonic() + timeout
        while not self._ready and not (self._is_cut_off and not self._unfinished):
            self._collect(min(max(deadline - time.monotonic(), 0), _POLL_SECONDS))
            self._check_staffing()
            if time.monotonic() >= deadline:
                break
        ready, self._ready = self._ready, []
        return ready

    def stop(self) -> None:
        if not self._unfinished:
            return
        with contextlib.suppress(ClusterError):
            self._ask("stop", grace=GRACE)
            self._collect(0)
        for key in list(self._unfinished):
            self._end(key, Lost(key))

    def _collect(self, wait: float) -> None:
        # Noted first: whatever these jobs sent is then in the answer.
        over = [key for key, job in self._unfinished.items() if job.future and job.future.done()]
        answer = self._ask("collect", received=self._received, wait=0 if over else wait)
        for key, is_ending, pickled in answer["messages"]:
            event = pickle.loads(pickled) if pickled else Lost(key)
            self._received += 1
            if is_ending:
                self._end(key, event)
            elif key in self._unfinished:
                self._ready.append(event)
        for key in over:
            if key in self._unfinished:
                self._ask("send", key=key, is_ending=True, event=None)
        known, self._workers = self._workers, {address: _Worker(*sizes) for address, *sizes in answer["workers"]}
        if newcomers := sorted(self._workers.keys() - known.keys()):
            check_workers(self._client, newcomers)

    def _end(self, key: int, ending: Event) -> None:
        if job := self._unfinished.pop(key, None):
            self._ready.append(ending)
            if job.future:
                job.future.release()

    def _ask(self, request: str, **arguments: object) -> Any:
        if self._is_cut_off or (answer := self._line.ask(request, **arguments)) is None:
            raise self._cut_off()
        return answer

    def _cut_off(self) -> ClusterFailedError:
        self._is_cut_off = True
        return ClusterFailedError(
            f"The connection to the Dask scheduler at {self._address} was lost. Run this again once it is back."
        )

    def _can_run(self, gpus: int) -> bool:
        return any(worker.gpus >= gpus for worker in self._workers.values())

    def _await_worker(self, gpus: int) -> None:
        deadline = time.monotonic() + FIRST_WORKER_SECONDS
        self._collect(0)
        while not self._can_run(gpus):
            if time.monotonic() >= deadline:
                raise ClusterError(self._lack(gpus, FIRST_WORKER_SECONDS))
            self._collect(0.1)
        self._last_staffed = time.monotonic()

    def _check_staffing(self) -> None:
        gpus = max((job.gpus for job in self._unfinished.values()), default=None)
        if gpus is None or self._can_run(gpus):
            self._last_staffed = time.monotonic()
        elif not self._ready and time.monotonic() - self._last_staffed > NEXT_WORKER_SECONDS:
            raise ClusterFailedError(self._lack(gpus, NEXT_WORKER_SECONDS))

    def _lack(self, gpus: int, seconds: float) -> str:
        kind, option = (f" with {plural(gpus, 'GPU')}", f" --resources {GPU}={gpus}") if gpus else ("", "")
        return (
            f"The Dask scheduler at {self._address} has had no worker{kind} for {seconds:g} s. "
            f"Start one: dask worker {self._address}{option}"
        )
