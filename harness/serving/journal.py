"""The server's heartbeat, and what it has to tell."""

import contextlib
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from hmas.harness.errors import HmasError
from hmas.harness.monitoring.components import Component
from hmas.harness.monitoring.monitor import Monitor, Run
from hmas.harness.redaction import Redactor

NAME = "hmas.serve"
COMPONENT = Component()


class Journal:
    """Any thread may use it. A store that cannot be written is told of, and stops nothing."""

    def __init__(self, project: Path, tell: Callable[[str], None]) -> None:
        self.tell = tell
        self._project = project
        self._redactor = Redactor(project)
        self._run: Run | None = None

    def beat(self) -> None:
        """Each beat ends a run and starts the next. So the last word is a start, by which health sees a death."""
        self.end()
        with self._if_possible(), Monitor.open(self._project) as monitor:
            self._run = monitor.start(NAME)

    def end(self, error: str | None = None) -> None:
        run, self._run = self._run, None
        if run:
            with self._if_possible(), Monitor.open(self._project) as monitor:
                monitor.finish(run, error=error)

    def error(self, error: Exception, *, doing: str = "") -> str:
        """Returns the cause, without secrets."""
        is_expected = isinstance(error, HmasError | OSError)
        cause = str(error) if is_expected else f"a bug in HMAS or a plugin: {type(error).__name__}: {error}"
        cause = self._redactor.text(f"{doing}: {cause}" if doing else cause)
        self.tell(f"Warning: {cause}")
        with self._if_possible(), Monitor.open(self._project) as monitor:
            monitor.error(NAME, cause, details="" if is_expected else "".join(traceback.format_exception(error)))
        return cause

    @contextlib.contextmanager
    def _if_possible(self) -> Iterator[None]:
        try:
            yield
        except (HmasError, OSError) as error:
            self.tell(f"Warning: the server's state was not recorded. {self._redactor.text(str(error))}")
