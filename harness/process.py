"""The one way that HMAS starts a process."""

import contextlib
import errno
import os
import re
import select
import signal
import stat
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

OUTPUT_KEPT = 32 * 1024 * 1024
OUTPUT_LIMIT = 1024 * 1024 * 1024
TAIL_KEPT = 32 * 1024

# `git rev-parse --local-env-vars`. Git sets these for its hooks, and a child that keeps them works on the user's
# repository and index wherever it runs.
GIT_LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for name in (
        *("ALTERNATE_OBJECT_DIRECTORIES", "COMMON_DIR", "CONFIG", "CONFIG_COUNT", "CONFIG_PARAMETERS", "DIR"),
        *("GRAFT_FILE", "IMPLICIT_WORK_TREE", "INDEX_FILE", "INTERNAL_SUPER_PREFIX", "NO_REPLACE_OBJECTS"),
        *("OBJECT_DIRECTORY", "PREFIX", "QUARANTINE_PATH", "REPLACE_REF_BASE", "SHALLOW_FILE", "WORK_TREE"),
    )
)
_WITHHELD = re.compile(r"HMAS_.*|SSH_AUTH_SOCK|HF_TOKEN|ANTHROPIC_AUTH_TOKEN|(ANTHROPIC|OPENAI)_API_KEY")

INTERRUPTION: ContextVar[threading.Event | None] = ContextVar("interruption", default=None)
"""Signals reach only the main thread. A command that another thread waits for is stopped once this is set."""


@dataclass(frozen=True)
class Finished:
    """How a supervised command ended. `problem` says why it has no exit status of its own."""

    exit_status: int | None
    output: str
    seconds: float
    problem: str | None = None


def project_environment() -> dict[str, str]:
    """The environment for code that is not ours: without HMAS's keys, the SSH agent or git's hook variables."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in GIT_LOCAL_VARIABLES and not _WITHHELD.fullmatch(name)
    }


def capture(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Run a trusted tool, such as git, to its end. Raises OSError if it cannot start."""
    environment = project_environment() | dict(env or {})
    return subprocess.run(command, cwd=cwd, env=environment, input=stdin, capture_output=True, check=False)


def attend(command: Sequence[str], *, cwd: Path) -> int:
    """Run a trusted tool that talks to the user, and return its exit status. Raises OSError if it cannot start."""
    return subprocess.run(command, cwd=cwd, env=project_environment(), check=False).returncode


def detach(command: Sequence[str], *, cwd: Path) -> subprocess.Popen[bytes]:
    """Start work of our own that outlives us, and holds none of our streams. Raises OSError if it cannot start."""
    nothing = subprocess.DEVNULL
    return subprocess.Popen(command, cwd=cwd, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)


def supervise(command: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float) -> Finished:
    """Run a project's code in exactly the environment `env`, and leave none of its processes behind."""
    marker = f"HMAS_RUN_{uuid.uuid4().hex}"
    started = time.monotonic()
    # A file, not a pipe: a background child that holds a pipe open would keep us waiting.
    with tempfile.TemporaryFile() as output:
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env={**env, marker: "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            return Finished(None, "", 0.0, f"{command[0]} could not be started: {error.strerror}")
        try:
            with _killed_if_we_are(child.pid):
                problem = _wait(child, output, timeout)
        finally:
            _kill_descendants(child.pid, marker)
            child.wait()
        return Finished(None if problem else child.returncode, _ends_of(output), time.monotonic() - started, problem)


def _wait(child: subprocess.Popen[bytes], output: IO[bytes], timeout: float) -> str | None:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(min(left, 0.5))
            return None
        if (interruption := INTERRUPTION.get()) and interruption.is_set():
            raise KeyboardInterrupt
        if os.fstat(output.fileno()).st_size > OUTPUT_LIMIT:
            return "stopped after printing more than 1 GB"
    return f"timed out after {timeout:g} s"


@contextlib.contextmanager
def _killed_if_we_are(group: int) -> Iterator[None]:
    """No handler of ours runs on SIGKILL, so a shell waits for our end of a pipe to close."""
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


def _kill_descendants(group: int, marker: str) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    # A daemon leaves the group but keeps its environment, which Linux lets us read.
    for environ in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if marker.encode() in environ.read_bytes():
                os.kill(int(environ.parent.name), signal.SIGKILL)


def _ends_of(output: IO[bytes]) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(0)
    if size <= OUTPUT_KEPT:
        return output.read().decode(errors="replace")
    head = output.read(OUTPUT_KEPT // 2)
    output.seek(-OUTPUT_KEPT // 2, os.SEEK_END)
    return b"\n[output cut]\n".join((head, output.read())).decode(errors="replace")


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
        with os.fdopen(reading, "rb", buffering=0) as pipe:
            try:
                self._child = child = self._start(command, dict.fromkeys(streams, writing))
            except OSError as error:
                status = 127 if error.errno == errno.ENOENT else 126
                return Relayed(status, problem=f"{command[0]} could not be started: {error.strerror}")
            finally:
                os.close(writing)
            with _killed_if_we_are(child.pid) if self._has_own_group else contextlib.nullcontext():
                for number in self._early_signals:
                    self.pass_on(number)
                tail = _copy_errors(child, pipe, holds_output="stdout" in streams)
                pipe.close()
                return Relayed(child.wait(), tail)

    def _start(self, command: Sequence[str], streams: dict[str, int]) -> subprocess.Popen[bytes]:
        options: dict[str, Any] = {"env": _given_environment(), "close_fds": False, **streams}
        options["process_group"] = 0 if self._has_own_group else None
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
