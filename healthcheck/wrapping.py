"""Run a job and record its start and its end. The record is never allowed to harm the job."""

import contextlib
import signal
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.monitoring.monitor import LONGEST_VALUE, Monitor, Run
from hmas.harness.monitoring.names import checked_name
from hmas.harness.patterns import lazy
from hmas.harness.relay import TAIL_KEPT, Relayed, relay
from hmas.harness.store.location import store_folder
from hmas.harness.store.store import Store
from hmas.harness.text import without_colours

_LINES_READ = 20
_LONGEST_LINE = 200
_UNPRINTABLE = lazy(r"[\x00-\x08\x0e-\x1f\x7f]")


def run_wrapped(name: str, command: Sequence[str], *, key: str | None, warn: Callable[[str], None]) -> int:
    """The command's exit status, as a shell gives it. A bad name or key is an InputError, and nothing runs."""
    _check(name, key)
    record = _Record(name, key, command, warn)
    record.start()
    with relay(command) as ended:
        status = ended.returncode if ended.returncode >= 0 else 128 - ended.returncode
        if ended.problem:
            record.say(f"{ended.problem}.")
        record.finish(status, ended)
    return status


def _check(name: str, key: str | None) -> None:
    checked_name(name)
    if key is not None and not 0 < len(key) <= LONGEST_VALUE:
        raise InputError(f"--key must have 1 to {LONGEST_VALUE:,} characters. Leave it out if there is none.")


class _Record:
    """The store is open only while it is written, since it may be restored while the job runs."""

    def __init__(self, name: str, key: str | None, command: Sequence[str], warn: Callable[[str], None]) -> None:
        self._name, self._key, self._command, self._warn = name, key, command, warn
        self._folder: Path | None = None
        self._project: Path | None = None
        self._run: Run | None = None
        self._has_warned = False

    def start(self) -> None:
        with self._only_warning("start"):
            # Once, since the job may remove the folder that it runs in.
            repository = Repository.find(Path.cwd())
            self._folder, self._project = store_folder(repository), repository.root if repository else Path.cwd()
            with Monitor(Store.open(self._folder), self._project) as monitor:
                self._run = monitor.start(self._name, key=self._key)

    def finish(self, status: int, ended: Relayed) -> None:
        if self._folder is None:
            return
        with self._only_warning("end"), Monitor(Store.open(self._folder), self._project) as monitor:
            details = self._redacted(_text_of(ended.tail)) if status else ""
            error = _error(status, ended, details) if status else None
            if self._run:
                monitor.finish(self._run, error=error, details=details, exit_status=status)
            elif error:
                monitor.fail(self._name, error, key=self._key)
            else:
                monitor.beat(self._name, key=self._key)

    def say(self, message: str) -> None:
        with contextlib.suppress(OSError):
            self._warn(self._redacted(message))

    @contextlib.contextmanager
    def _only_warning(self, moment: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._has_warned:
                self.say(f"the {moment} of {self._name} was not recorded. {error}")
            self._has_warned = True

    def _redacted(self, text: str) -> str:
        """Before a line is cut short, after which a secret would not be known."""
        from hmas.harness.redaction import Redactor

        return Redactor(self._project, command=self._command).text(text)


def _text_of(tail: bytes) -> str:
    if len(tail) == TAIL_KEPT:
        tail = tail.partition(b"\n")[2] or tail
    return _UNPRINTABLE.sub("", without_colours(tail.decode(errors="replace")))


def _error(status: int, ended: Relayed, details: str) -> str:
    cause = ended.problem or _killed_by(-ended.returncode) or _telling_line(details)
    return f"exit status {status}: {cause}".removesuffix(": ")


def _killed_by(number: int) -> str | None:
    names = {each.value: each.name for each in signal.Signals}
    return f"killed by {names.get(number, f'signal {number}')}" if number > 0 else None


def _telling_line(text: str) -> str:
    from hmas.harness.suites.causes import telling_line

    lines = [line[:_LONGEST_LINE].rstrip() for line in text.splitlines() if line.strip()][-_LINES_READ:]
    # In a Python traceback, the exception is the first line at the margin after the last frame.
    frames = [at for at, line in enumerate(lines) if line.startswith('  File "')]
    after_frames = lines[frames[-1] :] if frames else []
    exception = next((line for line in after_frames if not line.startswith(" ")), None)
    return exception or (telling_line("\n".join(lines)) if lines else "")
