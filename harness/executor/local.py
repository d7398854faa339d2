"""Jobs in threads of this process."""

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Self

from hmas.harness.executor.model import GRACE, Event, Job, Lost, Progress, Report, perform

DEFAULT_JOBS = 4


class LocalExecutor:
    def __init__(self, jobs: int = DEFAULT_JOBS) -> None:
        self.capacity = jobs
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._submitted = threading.Condition(self._lock)
        self._ended = threading.Condition(self._lock)
        self._waiting: deque[tuple[int, Callable[[], object]]] = deque()
        self._running: dict[int, threading.Event] = {}
        self._threads = 0
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            self._submitted.notify_all()
        self.stop()

    def submit(self, key: int, work: Callable[[Job, Report], object], job: Job, *, gpus: int = 0) -> None:
        """`gpus` chooses between machines, and here there is one."""
        with self._lock:
            self._waiting.append((key, partial(work, job, partial(self._report, key))))
            self._submitted.notify()
            if self._threads < min(self.capacity, len(self._waiting) + len(self._running)):
                # A daemon, unlike the threads of a pool, so that one that is stuck lets the process end.
                threading.Thread(target=self._serve, name="hmas-job", daemon=True).start()
                self._threads += 1

    def events(self, timeout: float) -> list[Event]:
        ready = []
        with contextlib.suppress(queue.Empty):
            ready.append(self._events.get(timeout=max(timeout, 0)))
            ready += [self._events.get() for _ in range(self._events.qsize())]
        return ready

    def stop(self) -> None:
        with self._lock:
            while self._waiting:
                self._events.put(Lost(self._waiting.popleft()[0]))
            for interruption in self._running.values():
                interruption.set()
            self._ended.wait_for(lambda: not self._running, GRACE)
            while self._running:
                self._events.put(Lost(self._running.popitem()[0]))
                self._threads -= 1

    def _report(self, key: int, value: object) -> None:
        with self._lock:
            if key in self._running:
                self._events.put(Progress(key, value))

    def _serve(self) -> None:
        while self._run_next():
            pass

    def _run_next(self) -> bool:
        """False once the executor has closed, or has given this thread up."""
        with self._lock:
            self._submitted.wait_for(lambda: self._waiting or self._is_closed)
            if self._is_closed:
                return False
            key, work = self._waiting.popleft()
            interruption = self._running[key] = threading.Event()
        ending = perform(key, work, interruption)
        with self._lock:
            if self._running.pop(key, None) is None:
                return False
            self._events.put(ending)
            self._ended.notify()
            return True
