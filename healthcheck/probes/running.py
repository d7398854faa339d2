"""Run all the probes at once, and record what they found."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping

from hmas.harness.monitoring.facts import Checkup
from hmas.harness.process import INTERRUPTION
from hmas.harness.redaction import MASK, Redactor
from hmas.harness.store.chain import timestamp
from hmas.harness.store.store import Record, Store
from hmas.harness.text import without_colours
from hmas.healthcheck.probes import local, network
from hmas.healthcheck.probes.settings import Probe

_CHECKS: dict[str, Callable[[Probe, Checkup], str | None]] = {
    "command": local.command,
    "http": network.http,
    "tcp": network.tcp,
    "file": local.file,
    "disk": local.disk,
    "gpu": local.gpu,
}
_LONGEST_CAUSE = 300
_CLEAN_UP_SECONDS = 3.0


class _Attempt(threading.Thread):
    """A daemon: nothing can stop a thread that waits for a name server or a hung mount, and we must still exit."""

    def __init__(self, probe: Probe, checkup: Checkup, interruption: threading.Event) -> None:
        super().__init__(daemon=True)
        self.probe = probe
        self._checkup = checkup
        self._interruption = interruption
        # `supervise` keeps the limit itself, and then needs a moment to end the command's children.
        self._clean_up = _CLEAN_UP_SECONDS if probe.sort in {"command", "gpu"} else 0.0
        self._began = time.monotonic()
        self._outcome: tuple[str | None, float] | None = None
        # Not `join`: one that a signal interrupts can mark the thread as ended while it still runs.
        self._ended = threading.Event()

    def start(self) -> None:
        self._began = time.monotonic()
        super().start()

    def run(self) -> None:
        INTERRUPTION.set(self._interruption)
        try:
            cause = _CHECKS[self.probe.sort](self.probe, self._checkup)
        except KeyboardInterrupt:
            cause = "it was interrupted"
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except Exception as error:
            cause = f"it could not be run ({type(error).__name__}: {error})"
        self._outcome = cause, time.monotonic() - self._began
        self._ended.set()

    def wait_for_clean_up(self) -> None:
        if self.is_alive():
            self._ended.wait(self._clean_up)

    def outcome(self) -> tuple[str | None, float]:
        """What is wrong, and the seconds taken. An answer that came late, while we waited for another, is none."""
        limit = self.probe.timeout + self._clean_up
        self._ended.wait(max(self._began + limit - time.monotonic(), 0))
        if self._outcome and self._outcome[1] <= limit:
            return self._outcome
        return f"timed out after {self.probe.timeout:g} s", self.probe.timeout


def run_and_record(probes: Mapping[str, Probe], checkup: Checkup) -> None:
    outcomes = _run_all(probes, checkup)
    redactor = Redactor(checkup.folder)

    def records(store: Store) -> Iterator[Record]:
        for name, (cause, seconds) in outcomes.items():
            state = {"version": probes[name].version, "status": "up" if cause is None else "down"}
            found = {"cause": cause and _fit_to_keep(cause, redactor), "seconds": round(seconds, 3)}
            since = _since(store, name, checkup.worktree, state)
            yield "probe_results", {"probe": name, "worktree": checkup.worktree, "since": since, **state, **found}, {}

    with checkup.monitor() as monitor:
        monitor.store.append_all(records(monitor.store))


def _run_all(probes: Mapping[str, Probe], checkup: Checkup) -> dict[str, tuple[str | None, float]]:
    interruption = threading.Event()
    attempts = {name: _Attempt(probe, checkup, interruption) for name, probe in probes.items()}
    try:
        for attempt in attempts.values():
            attempt.start()
        return {name: attempt.outcome() for name, attempt in attempts.items()}
    except BaseException:
        interruption.set()
        for attempt in attempts.values():
            attempt.wait_for_clean_up()
        raise


def _since(store: Store, name: str, worktree: str, state: Mapping[str, str]) -> str:
    now = timestamp(store.clock())
    sql = "SELECT * FROM probe_results WHERE probe = ? AND worktree = ? ORDER BY id DESC LIMIT 1"
    for last in store.rows(sql, [name, worktree]):
        if all(last[column] == value for column, value in state.items()):
            return min(str(last["since"]), now)
    return now


def _fit_to_keep(cause: str, redactor: Redactor) -> str:
    """Redacted before it is cut, since half a secret is no longer recognised."""
    plain = without_colours(cause[: 100 * _LONGEST_CAUSE])
    hidden = re.sub(r"(?<=://)[^\s/]+(?=@)", MASK, redactor.text(plain))
    return "".join(character if character.isprintable() else " " for character in hidden[:_LONGEST_CAUSE])
