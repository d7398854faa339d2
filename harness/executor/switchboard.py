"""The part of the executor that lives in Dask's scheduler.

Dask runs a dead worker's tasks again, and sends a worker's events without waiting to hear that they arrived. So a job
must claim its one run here, and its progress and ending pass through here, where one event loop puts them in order.
"""

import asyncio
import contextlib
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from distributed import SchedulerPlugin

GPU = "GPU"
PATIENCE = 30.0
"""Seconds after which a silent scheduler is taken for dead."""

Message = tuple[int, bool, bytes | None]
"""A job's key, whether this is its ending, and a pickled event, or None if the job was lost."""


@dataclass
class _Job:
    worker: str | None = None
    must_stop: asyncio.Event = field(default_factory=asyncio.Event)
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class _Line:
    """One coordinator's unfinished jobs, and the messages that it has yet to acknowledge."""

    def __init__(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._jobs: dict[int, _Job] = {}
        self._messages: list[Message] = []
        self._acknowledged = 0
        self._news = asyncio.Event()

    async def expect(self, key: int) -> bool:
        self._jobs[key] = _Job()
        return True

    async def claim(self, key: int, worker: str) -> bool:
        job = self._jobs.get(key)
        if job is None or job.worker or worker not in self._scheduler.workers:
            return False
        job.worker = worker
        return True

    async def watch(self, key: int) -> bool:
        """Answers when the job should no longer be running."""
        if job := self._jobs.get(key):
            await job.must_stop.wait()
        return True

    async def send(self, key: int, is_ending: bool, event: bytes | None) -> bool:
        return self._post((key, is_ending, event))

    async def collect(self, received: int, wait: float) -> dict[str, Any]:
        """A message is kept until it is counted in `received`, since Ctrl-C can make the coordinator miss an answer."""
        del self._messages[: received - self._acknowledged]
        self._acknowledged = received
        if not self._messages:
            self._news.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), wait)
        workers = self._scheduler.workers.values()
        return {
            "messages": list(self._messages),
            "workers": [(worker.address, worker.nthreads, worker.resources.get(GPU, 0)) for worker in workers],
        }

    async def stop(self, grace: float) -> bool:
        self.lose_jobs_of(None)
        running = list(self._jobs.values())
        for job in running:
            job.must_stop.set()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(job.ended.wait() for job in running)), grace)
        self.lose_all()
        return True

    def lose_jobs_of(self, worker: str | None) -> None:
        for key in [key for key, job in self._jobs.items() if job.worker == worker]:
            self._post((key, True, None))

    def lose_all(self) -> None:
        for key in list(self._jobs):
            self._post((key, True, None))

    def _post(self, message: Message) -> bool:
        key, is_ending, _ = message
        if key not in self._jobs:
            return False
        if is_ending:
            job = self._jobs.pop(key)
            job.must_stop.set()
            job.ended.set()
        self._messages.append(message)
        self._news.set()
        return True


class Switchboard(SchedulerPlugin):
    """Gives the scheduler the operation `hmas`, which calls a method of one coordinator's line."""

    name = "hmas"
    idempotent = True

    async def start(self, scheduler: Any) -> None:
        self._scheduler = scheduler
        self._lines: dict[str, _Line] = {}
        scheduler.handlers["hmas"] = self._answer

    async def _answer(self, coordinator: str, request: str, arguments: dict[str, Any]) -> Any:
        """None once the coordinator has gone."""
        if request == "open":
            self._lines[coordinator] = _Line(self._scheduler)
            return True
        line = self._lines.get(coordinator)
        return await getattr(line, request)(**arguments) if line else None

    def remove_worker(self, scheduler: Any, worker: str, **_: Any) -> None:
        for line in self._lines.values():
            line.lose_jobs_of(worker)

    def remove_client(self, scheduler: Any, client: str) -> None:
        if line := self._lines.pop(client, None):
            line.lose_all()


@dataclass(frozen=True)
class Caller:
    """Reaches a coordinator's line from any thread of a Dask client or worker."""

    node: Any
    coordinator: str

    def begin(self, request: str, **arguments: object) -> Future[Any]:
        call = self.node.scheduler.hmas(coordinator=self.coordinator, request=request, arguments=arguments)
        return asyncio.run_coroutine_threadsafe(call, self.node.loop.asyncio_loop)

    def ask(self, request: str, **arguments: object) -> Any:
        """None if the line has closed, or the scheduler does not answer."""
        try:
            return self.begin(request, **arguments).result(PATIENCE)
        except Exception:  # A client or worker that is closing fails in many ways.
            return None
