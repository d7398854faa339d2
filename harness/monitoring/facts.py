"""What a source of health facts is given, and what it gives back."""

import contextlib
import functools
import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hmas.harness.config import Config
from hmas.harness.durations import span
from hmas.harness.errors import StoreError
from hmas.harness.git.repository import Repository
from hmas.harness.store.chain import Clock, utc_now
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.database import Value, quoted
from hmas.harness.store.failures import explained
from hmas.harness.store.location import DATABASE
from hmas.harness.store.store import Store
from hmas.harness.text import plural

if TYPE_CHECKING:
    from hmas.harness.monitoring.monitor import Monitor


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Fact:
    """Something that is wrong. `kind` and `subject` name it while it lasts, so they hold no age or count."""

    kind: str
    subject: str
    severity: Severity
    text: str
    """One line that stands alone, with its numbers and ages."""
    command: str
    """Shows more, or mends it."""
    together: str | None = None
    """For facts that come in crowds, the words after their number on the line that they share: `probes never ran`."""
    command_for_all: str | None = None
    """For that line, if `command` is for this subject alone."""


@dataclass(frozen=True, eq=False)
class Checkup(contextlib.AbstractContextManager["Checkup"]):
    """One look at one project. `folder` is the repository's root, or else the folder that the command ran in."""

    folder: Path
    repository: Repository | None
    config: Config
    store_folder: Path
    clock: Clock = utc_now
    looked_at: list[str] = field(default_factory=list)

    def __exit__(self, *_: object) -> None:
        if store := vars(self).get("store"):
            store.close()

    @functools.cached_property
    def now(self) -> datetime:
        return self.clock()

    @property
    def worktree(self) -> str:
        return str(self.folder)

    def is_from_here(self, row: sqlite3.Row) -> bool:
        """False for a row of an earlier worktree that was at this path."""
        link = self.folder / ".git"
        return not link.is_file() or datetime.fromisoformat(row["at"]).timestamp() >= link.stat().st_mtime

    @functools.cached_property
    def store(self) -> Store | None:
        """For reading. None until something has been recorded."""
        with explained(self.store_folder):
            return Store.open_for_reading(self.store_folder) if (self.store_folder / DATABASE).exists() else None

    def monitor(self) -> "Monitor":
        """For recording, in a refresh. Use it in a `with`."""
        from hmas.harness.monitoring.monitor import Monitor

        limits = self.config.section("store", StoreConfig())
        return Monitor(Store.open(self.store_folder, config=limits, clock=self.clock), self.folder, limits)

    def rows(self, sql: str, parameters: Sequence[Value] = ()) -> list[sqlite3.Row]:
        return self.store.rows(sql, parameters) if self.store else []

    def latest(self, table: str, **equal: Value) -> sqlite3.Row | None:
        """The last row that has these values. Last by its place in the table, since clocks are set back."""
        condition = " AND ".join(f"{quoted(column)} = ?" for column in equal) or "1"
        sql = f"SELECT * FROM {quoted(table)} WHERE {condition} ORDER BY id DESC LIMIT 1"
        return next(iter(self.rows(sql, list(equal.values()))), None)

    def distinct(self, table: str, column: str) -> list[str]:
        """The values of an indexed column. SELECT DISTINCT would read every row; this hops from value to value."""
        least = f"SELECT min({quoted(column)}) FROM {quoted(table)}"
        hops = f"{least} UNION ALL SELECT ({least} WHERE {quoted(column)} > hop) FROM hops WHERE hop IS NOT NULL"
        return [hop for (hop,) in self.rows(f"WITH RECURSIVE hops(hop) AS ({hops}) SELECT hop FROM hops") if hop]

    def document(self, payload: str | None) -> dict[str, Any]:
        """A row's JSON artifact. Empty if it was pruned or damaged, since the row still says what matters most."""
        with contextlib.suppress(StoreError):
            if self.store and payload and (content := self.store.artifact(payload)):
                return dict(json.loads(content))
        return {}

    def age(self, at: str) -> timedelta:
        """Of a record's time. Negative if the clock has been set back since."""
        return self.now - datetime.fromisoformat(at)

    def ago(self, at: str) -> str:
        age = self.age(at)
        if age < timedelta(minutes=-1):
            return f"{span(age)} ahead of this clock"
        return f"{span(max(age, timedelta()))} ago"

    def count(self, number: int, noun: str) -> None:
        """Say what was looked at, for the line that is printed when all is well."""
        if number:
            self.looked_at.append(plural(number, noun))


@dataclass(frozen=True)
class FactSource:
    """`read` runs at every start of an agent: it reads the store by its indexes, and runs nothing."""

    read: Callable[[Checkup], Iterable[Fact]]
    refresh: Callable[[Checkup], None] | None = None
    """For `--refresh`: does the slow work, and records what `read` will find."""
