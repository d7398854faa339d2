"""Stand between a user and their job, unnoticed by both."""

import contextlib
import errno
import os
import select
import signal
import stat
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from hmas.harness.process import killed_if_we_are

TAIL_KEPT = 32 * 1024


class Relayed(NamedTuple):
    """`returncode` is negative for a signal. For a command that could not start, it is a shell's."""

    returncode: int
    tail: bytes = b""
    """The end of its standard error. A terminal's is not read."""
    problem: str | None = None


@contextlib.contextmanager
def relay(command: Sequence[str]) -> Iterator[Relayed]:
    """Run a user's job to its end as if we were not there: with our streams, descriptors, environment and signals.

    Those signals do not interrupt the block either, so that the end can be recorded. For the main thread.
    """
    job = _Job()
    passed_on = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
    with contextlib.ExitStack() as handlers:
        for number in passed_on:
            if signal.getsignal(number) != signal.SIG_IGN:  # As `nohup` leaves it, for the job to inherit.
                handlers.callback(signal.signal, number, signal.signal(number, job.pass_on))
        yield job.run(command)


class _Job:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._early_signals: list[int] = []
        # In our group it would get a signal to the group twice, but only there can it use our terminal.
        self._has_own_group = _foreground_group() is None

    def pass_on(self, number: int, _: object = None) -> None:
        is_typed = number in (signal.SIGINT, signal.SIGQUIT) and _foreground_group() == os.getpgrp()
        if self._child is None:
            self._early_signals.append(number)
        elif self._child.returncode is None and not (is_typed and any(map(os.isatty, (0, 1, 2)))):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                (os.killpg if self._has_own_group else os.kill)(self._child.pid, number)

    def run(self, command: Sequence[str]) -> Relayed:
        streams = _streams_to_copy()
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb", buffering=0) as pipe, killed_if_we_are() as watch:
            try:
                self._child = child = self._start(command, dict.fromkeys(streams, writing), watch)
            except OSError as error:
                status = 127 if error.errno == errno.ENOENT else 126
                return Relayed(status, problem=f"{command[0]} could not be started: {error.strerror}")
            finally:
                os.close(writing)
            for number in self._early_signals:
                self.pass_on(number)
            tail = _copy_errors(child, pipe, holds_output="stdout" in streams)
            pipe.close()
            return Relayed(child.wait(), tail)

    def _start(
        self, command: Sequence[str], streams: dict[str, int], watch: Callable[[int], object]
    ) -> subprocess.Popen[bytes]:
        options: dict[str, Any] = {"env": _given_environment(), "close_fds": False, **streams}
        if self._has_own_group:
            # The job names itself before it runs, so there is no moment in which it could outlive us.
            options |= {"process_group": 0, "preexec_fn": lambda: watch(os.getpid())}
        if not command[0]:
            raise FileNotFoundError(errno.ENOENT, "its name is empty")
        try:
            return subprocess.Popen(command, **options)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
        # A script without `#!`, which shells and execvp run too.
        return subprocess.Popen(["/bin/sh", "-c", 'exec "$@"', "sh", *command], **options)


def _foreground_group() -> int | None:
    """None without a controlling terminal."""
    with contextlib.suppress(OSError), Path("/dev/tty").open("rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno())
    return None


def _given_environment() -> dict[str, str]:
    """In the C locale, which is cron's, Python adds LC_CTYPE to its own."""
    with contextlib.suppress(OSError):
        if b"\0LC_CTYPE=" not in b"\0" + Path("/proc/self/environ").read_bytes():
            return {name: value for name, value in os.environ.items() if name != "LC_CTYPE"}
    return dict(os.environ)


def _streams_to_copy() -> list[str]:
    """After `2>&1` both go through one pipe, or their lines would change places."""
    streams = []
    with contextlib.suppress(OSError):
        errors = os.fstat(2)
        streams += [] if os.isatty(2) else ["stderr"]
        streams += ["stdout"] if not stat.S_ISCHR(errors.st_mode) and os.path.samestat(errors, os.fstat(1)) else []
    return streams


def _copy_errors(child: subprocess.Popen[bytes], pipe: IO[bytes], *, holds_output: bool) -> bytes:
    """Copy the pipe to our standard error while the child lives, and return the end of what it held."""
    tail = b""
    while True:
        has_ended = child.poll() is not None
        if select.select([pipe], [], [], 0 if has_ended else 0.1)[0]:
            # One read empties a pipe, so the one after the end has all that the child wrote.
            chunk = pipe.read(1024 * 1024)
            tail = (tail + chunk)[-TAIL_KEPT:]
            # `yes 2>&1 | head` must end, but a job does not die because its errors have no reader.
            if not chunk or (not _write_error(chunk) and holds_output):
                return tail
        if has_ended:
            _leave_to_cat(pipe)
            return tail


def _write_error(data: bytes) -> bool:
    """False if the reader has gone."""
    while data:
        try:
            data = data[os.write(2, data) :]
        except BlockingIOError:
            select.select([], [2], [])
        except OSError as error:
            return error.errno != errno.EPIPE
    return True


def _leave_to_cat(pipe: IO[bytes]) -> None:
    """What the job left in the background may hold the pipe, and would die writing to it once we are gone."""
    if select.select([pipe], [], [], 0)[0]:
        if not (chunk := pipe.read(1024 * 1024)):
            return
        _write_error(chunk)
    with contextlib.suppress(OSError):
        subprocess.Popen(["cat"], stdin=pipe, stdout=2, env={"PATH": os.defpath}, start_new_session=True)
