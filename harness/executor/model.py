"""What an executor promises, wherever its jobs run."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

from hmas.harness.errors import HmasError
from hmas.harness.process import INTERRUPTION
from hmas.harness.redaction import Redactor

Job = TypeVar("Job")
Report = Callable[[object], None]

GRACE = 5.0
"""Seconds that an interrupted job has to end in, before it is given up."""


@dataclass(frozen=True)
class Progress:
    key: int
    value: object


@dataclass(frozen=True)
class Done:
    key: int
    value: object


@dataclass(frozen=True)
class Crashed:
    key: int
    message: str


@dataclass(frozen=True)
class Lost:
    """It was interrupted, or its worker died. Any part of it may have run, or none."""

    key: int


Ending = Done | Crashed | Lost
Event = Progress | Ending


class Executor(Protocol):
    """For one thread. A job runs at most once, and gives its progress, in order, and then exactly one ending."""

    @property
    def capacity(self) -> int:
        """How many jobs can run at once now. It is at least 1."""

    def submit(self, key: int, work: Callable[[Job, Report], object], job: Job, *, gpus: int = 0) -> None:
        """`key` is new, and `work` is a module's function. Any thread of the job may report."""

    def events(self, timeout: float) -> list[Event]:
        """Wait for the first, then give all that are ready."""

    def stop(self) -> None:
        """Interrupt the jobs submitted so far. On return, the ending of each is ready."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...


def perform(key: int, work: Callable[[], object], interruption: threading.Event) -> Ending:
    """Run a job in this thread. What it makes of being interrupted, such as a time-out, is no result."""
    token = INTERRUPTION.set(interruption)
    try:
        ending: Ending = Done(key, work())
    except BaseException as error:
        message = str(error) if isinstance(error, HmasError) else f"{type(error).__name__}: {error}"
        ending = Crashed(key, Redactor().text(message))
    finally:
        INTERRUPTION.reset(token)
    return Lost(key) if interruption.is_set() else ending
