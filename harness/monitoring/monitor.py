"""Record that something ran, changed, went wrong or was decided."""

import contextlib
import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hmas.harness.errors import InputError
from hmas.harness.extras import MissingExtraError
from hmas.harness.git.repository import Repository
from hmas.harness.monitoring.names import checked_name
from hmas.harness.store.chain import Clock, timestamp, utc_now
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.database import Value
from hmas.harness.store.location import store_folder
from hmas.harness.store.store import Record, Store

LONGEST_VALUE = 1000
LONGEST_TEXT = 64 * 1024


@dataclass(frozen=True)
class Run:
    """A start that has been recorded."""

    name: str
    id: int
    key: str | None
    started: float


class Monitor(contextlib.AbstractContextManager["Monitor"]):
    """For one thread. A bad name raises an InputError, and a store that cannot be written a StoreError.

    Secrets are taken out of every text, those in the `.env` files of `project` too.
    """

    def __init__(self, store: Store, project: Path | None = None, limits: StoreConfig | None = None) -> None:
        self.store = store
        self._limits = limits
        self._project = project

    @classmethod
    def open(cls, folder: Path | None = None, *, clock: Clock = utc_now) -> Self:
        """On the store of the project at `folder`."""
        folder = folder or Path.cwd()
        repository = Repository.find(folder)
        return cls(Store.open(store_folder(repository), clock=clock), repository.root if repository else folder)

    def __exit__(self, *_: object) -> None:
        self.store.close()

    def beat(self, name: str, *, key: str | None = None) -> None:
        """`name` is alive, or has happened. `key` pairs it with the beat that an expectation waits for."""
        self.store.append("beats", self._beat(name, "ok", key))

    def fail(self, name: str, message: str, *, key: str | None = None) -> None:
        """`name` is failing, until its next good beat."""
        self._log(self._failure(self._beat(name, "fail", key), message, ""))

    def start(self, name: str, *, key: str | None = None) -> Run:
        row = self._beat(name, "start", key)
        last = "SELECT * FROM beats WHERE name = ? AND event IN ('start', 'ok', 'fail') ORDER BY id DESC LIMIT 1"
        for killed in (beat for beat in self.store.rows(last, [name]) if has_died(beat, self.store)):
            ending = self._beat(name, "fail", killed["key"]) | {"run": killed["id"]}
            self._log(self._failure(ending, "it died before it ended", ""))
        row |= {"host": _this_host(), "pid": os.getpid()}
        return Run(name, self.store.append("beats", row).id, key, time.monotonic())

    def finish(self, run: Run, *, error: str | None = None, details: str = "", exit_status: int | None = None) -> None:
        """With an `error`, the run failed, and that goes to the error stream too."""
        row = self._beat(run.name, "ok" if error is None else "fail", run.key)
        row |= {"run": run.id, "exit_status": exit_status, "seconds": round(time.monotonic() - run.started, 3)}
        if error is None:
            self.store.append("beats", row)
        else:
            self._log(self._failure(row, error, details))

    @contextlib.contextmanager
    def running(self, name: str, *, key: str | None = None) -> Iterator[None]:
        """Record the start and the end of the block. An exception fails it, and is raised again."""
        run = self.start(name, key=key)
        try:
            yield
        except BaseException as error:
            import traceback

            is_clean = isinstance(error, SystemExit) and not error.code
            cause = None if is_clean else f"{type(error).__name__}: {error}".removesuffix(": ")
            self.finish(run, error=cause, details=traceback.format_exc())
            raise
        self.finish(run)

    @contextlib.contextmanager
    def attended(self, name: str) -> Iterator[None]:
        """As `running`. A person who stops a run, or is told to install an extra, knows of it: that is no failure."""
        interruption = None
        with self.running(name):
            try:
                yield
            except (KeyboardInterrupt, MissingExtraError) as error:
                interruption = error
        if interruption:
            raise interruption

    def signal(self, name: str, value: str | float) -> None:
        """Numbers are compared as numbers, so 1 and 1.0 are no change."""
        text = self._short(str(value).strip(), "value")

        def after_the_last() -> Iterator[Record]:
            row: dict[str, Value] = {"since": timestamp(self.store.clock()), "repeats": 1}
            for last in self.store.rows("SELECT * FROM signals WHERE name = ? ORDER BY id DESC LIMIT 1", [name]):
                if _canonical(last["value"]) == _canonical(text):
                    row = {"since": min(last["since"], str(row["since"])), "repeats": last["repeats"] + 1}
            yield "signals", {"name": checked_name(name), "value": text, **row}, {}

        self.store.append_all(after_the_last())

    def error(self, component: str, message: str, *, details: str = "") -> None:
        """Add to the error stream. The component is not marked as failing."""
        self._log([self._error(component, message, details)])

    def notice(self, kind: str, subject: str, text: str) -> None:
        """Something that a person must hear of once, such as a `promotion`, a `retirement` or an `order`."""
        row = {"kind": checked_name(kind), "subject": self._short(subject, "subject")}
        self.store.append("notices", row | {"text": self._redacted(text)[:LONGEST_TEXT]})

    def gate(self, name: str, status: str) -> None:
        """One decision of a gate, as a `GateStatus`. `hmas verify` records those of its own."""
        from hmas.harness.gates import GateStatus

        self.store.append("gate_runs", {"gate": checked_name(name), "status": GateStatus(status).value})

    def _log(self, records: Iterable[Record]) -> None:
        """Only an error has an artifact, so only it waits for the configuration, which has the cap on them."""
        from hmas.harness.store.limits import limits_on_disk

        limits = self._limits or limits_on_disk(self._project or Path.cwd())
        Store(self.store.database, limits, self.store.clock).append_all(records)

    def _beat(self, name: str, event: str, key: str | None) -> dict[str, Value]:
        return {"name": checked_name(name), "event": event, "key": None if key is None else self._short(key, "key")}

    def _failure(self, beat: dict[str, Value], message: str, details: str) -> Iterator[Record]:
        yield "beats", beat, {}
        yield self._error(str(beat["name"]), message, details, beat=self.store.rows("SELECT max(id) FROM beats")[0][0])

    def _error(self, component: str, message: str, details: str, *, beat: int | None = None) -> Record:
        from hmas.harness.monitoring.causes import cause_of

        message, details = (
            self._redacted(message.strip() or "no message")[:LONGEST_TEXT],
            self._redacted(details)[-LONGEST_TEXT:],
        )
        row = {"component": checked_name(component), "cause": cause_of(message), "beat": beat}
        return "errors", row, {"payload": json.dumps({"message": message, "details": details}).encode()}

    def _short(self, text: str, what: str) -> str:
        """Two values that hide different secrets stay different."""
        from hmas.harness.redaction import Redactor

        if not 0 < len(text) <= LONGEST_VALUE:
            raise InputError(f"The {what} is {f'over {LONGEST_VALUE:,} characters long' if text else 'empty'}.")
        return Redactor(self._project).text(
            text, mask=lambda secret: f"[redacted {hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:6]}]"
        )

    def _redacted(self, text: str) -> str:
        from hmas.harness.redaction import Redactor

        return Redactor(self._project).text(text)


def has_died(beat: sqlite3.Row, store: Store) -> bool:
    """Whether a component's last beat is the start of a process that is gone."""
    if beat["event"] != "start" or beat["host"] != _this_host():
        return False
    try:
        os.kill(beat["pid"], 0)
    except OSError as error:
        # It may have ended in good order a moment ago.
        ends = "SELECT 1 FROM beats WHERE name = ? AND event IN ('ok', 'fail') AND id > ? LIMIT 1"
        return isinstance(error, ProcessLookupError) and not store.rows(ends, [beat["name"], beat["id"]])
    return False


def _this_host() -> str:
    """Where a process id means one process: a container or a sandbox has ids of its own."""
    with contextlib.suppress(OSError):
        return f"{os.uname().nodename} {Path('/proc/self/ns/pid').readlink()}"
    return os.uname().nodename


def _canonical(value: str) -> str:
    from decimal import Context, Decimal

    try:
        return str(Decimal(value).normalize(Context(prec=LONGEST_VALUE)) or 0)
    except ArithmeticError:
        return value
