"""How HMAS starts a process of its own, or a project's code."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Protocol, cast

from hmas.harness.sizes import size_text

OUTPUT_KEPT = 32 * 1024 * 1024
OUTPUT_CUT = "\n[output cut]\n"
OUTPUT_LIMIT = 1024 * 1024 * 1024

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
_WITHHELD = re.compile(r"HMAS_(?!NO_MODELS$).*|SSH_AUTH_SOCK|HF_TOKEN|ANTHROPIC_AUTH_TOKEN|(ANTHROPIC|OPENAI)_API_KEY")

KEY_VARIABLES: set[str] = set()
"""More variables that hold keys of ours: those that the personal configuration names."""

INTERRUPTION: ContextVar[threading.Event | None] = ContextVar("interruption", default=None)
"""Signals reach only the main thread. A command that another thread waits for is stopped once this is set."""


@dataclass(frozen=True)
class Finished:
    """How a supervised command ended. `problem` says why it has no exit status of its own."""

    exit_status: int | None
    output: str
    seconds: float
    problem: str | None = None
    errors: str = ""
    """Standard error, where it was kept apart."""


class Warden(Protocol):
    """Looks after a command that runs in a sandbox."""

    @property
    def descriptors(self) -> Sequence[int]:
        """Those that the command inherits."""

    def excess(self) -> str | None:
        """The limit that the command has passed. Asked many times a second."""

    def clear(self) -> None:
        """Return once none of its processes is left."""


def project_environment() -> dict[str, str]:
    """The environment for code that is not ours: without HMAS's keys, the SSH agent or git's hook variables."""
    return {
        name: value
        for name, value in os.environ.items()
        if not (name in GIT_LOCAL_VARIABLES or name in KEY_VARIABLES or _WITHHELD.fullmatch(name))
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
    # A file, not a pipe: a background child that holds a pipe open would keep us waiting.
    with tempfile.TemporaryFile() as output:
        return _run(command, cwd, env, timeout, _Streams(subprocess.DEVNULL, output, output, OUTPUT_LIMIT))


def converse(
    command: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: bytes,
    limit: int,
    warden: Warden | None = None,
) -> Finished:
    """As `supervise`, with input, and with standard error apart. To print over `limit` bytes on either is a problem."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        streams = _Streams(given, output, errors, limit)
        finished = _run(command, cwd, env, timeout, streams, warden)
        problem = finished.problem or streams.excess()
        return replace(
            finished, exit_status=None if problem else finished.exit_status, problem=problem, errors=_ends_of(errors)
        )


@dataclass(frozen=True)
class _Streams:
    stdin: IO[bytes] | int
    stdout: IO[bytes]
    stderr: IO[bytes]
    limit: int

    def excess(self) -> str | None:
        if all(os.fstat(file.fileno()).st_size <= self.limit for file in (self.stdout, self.stderr)):
            return None
        return f"stopped after printing more than {size_text(self.limit)}"


def _run(
    command: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    streams: _Streams,
    warden: Warden | None = None,
) -> Finished:
    marker = f"HMAS_RUN_{uuid.uuid4().hex}"
    started = time.monotonic()
    # First, or a kill while the watchdog starts would leave the child behind.
    with killed_if_we_are() as watch:
        try:
            child = subprocess.Popen(
                command,
                cwd=cwd,
                env={**env, marker: "1"},
                stdin=streams.stdin,
                stdout=streams.stdout,
                stderr=streams.stderr,
                start_new_session=True,
                pass_fds=warden.descriptors if warden else (),
            )
        except OSError as error:
            return Finished(None, "", 0.0, f"{command[0]} could not be started: {error.strerror}")
        try:
            watch(child.pid)
            problem = _wait(child, streams, timeout, warden)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            if warden:
                warden.clear()
            else:
                _kill_daemons(marker)
            child.wait()
    status = None if problem else child.returncode
    return Finished(status, _ends_of(streams.stdout), time.monotonic() - started, problem)


def _wait(child: subprocess.Popen[bytes], streams: _Streams, timeout: float, warden: Warden | None) -> str | None:
    deadline = time.monotonic() + timeout
    while (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(min(left, 0.02 if warden else 0.5))
            return None
        if (interruption := INTERRUPTION.get()) and interruption.is_set():
            raise KeyboardInterrupt
        if excess := streams.excess() or (warden and warden.excess()):
            return excess
    return f"timed out after {timeout:g} s"


@contextlib.contextmanager
def undisturbed() -> Iterator[threading.Event]:
    """Put off a request to stop, which between doing something and recording it would have it done twice.

    The event says that one is waiting.
    """
    stop, waiting = threading.Event(), list[int]()

    def put_off(number: int, _: object) -> None:
        waiting.append(number)
        stop.set()

    is_main = threading.current_thread() is threading.main_thread()
    handlers = {
        each: signal.signal(each, put_off) for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main
    }
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if waiting:
            signal.raise_signal(waiting[0])


@contextlib.contextmanager
def killed_if_we_are() -> Iterator[Callable[[int], object]]:
    """Yields a function that names a process group.

    No handler of ours runs on SIGKILL, so a shell waits for our end of a pipe to close, and kills the last one named.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", 'group=; while read -r id; do group=$id; done; [ "$group" ] && kill -s KILL -- "-$group"'],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watchdog:
        pipe = cast(IO[bytes], watchdog.stdin).fileno()
        try:
            yield lambda group: os.write(pipe, b"%d\n" % group)
        finally:
            watchdog.kill()


def _kill_daemons(marker: str) -> None:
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
    return OUTPUT_CUT.encode().join((head, output.read())).decode(errors="replace")
