"""Locks between HMAS processes. The system frees one when its holder dies."""

import contextlib
import fcntl
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from hmas.harness.errors import Exit, HmasError


@contextlib.contextmanager
def first_free(locks: Sequence[Path], *, timeout: float, what: str) -> Iterator[Path]:
    """Hold one of `locks`. Raises TimeoutError, which names `what`, if none comes free."""
    deadline = time.monotonic() + timeout
    while True:
        for lock in locks:
            with lock.open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield lock
                return
        if time.monotonic() >= deadline:
            raise TimeoutError(f"another run held {what} for more than {timeout:g} s")
        time.sleep(0.05)


class BusyError(HmasError):
    exit_status = Exit.UNDECIDED


@contextlib.contextmanager
def alone(lock: Path, *, what: str) -> Iterator[None]:
    """For work that a timer may start while the last is still at it."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(first_free([lock], timeout=0, what=what))
        except TimeoutError:
            raise BusyError(f"Another process is at work on {what}. Try again after it.") from None
        yield


def is_held(lock: Path) -> bool:
    try:
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
