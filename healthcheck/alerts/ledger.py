"""What one receiver has been told of one worktree's facts, and what it is owed.

The last row of `alerts` for a fact holds its state: `due` from when it is seen until it is delivered, then `sent`, and
`cleared` once the receiver knows that it is over.
"""

import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from hmas.harness.monitoring.facts import Checkup, Fact, Severity
from hmas.harness.store.store import Record
from hmas.healthcheck.alerts.messages import Alert
from hmas.healthcheck.alerts.settings import AlertSettings

_WARNINGS_RARER = 7
_CLOCK_JITTER = timedelta(minutes=1)


@dataclass
class Ledger:
    checkup: Checkup
    receiver: str
    settings: AlertSettings
    alerts: list[Alert] = field(default_factory=list)
    seen: list[Record] = field(default_factory=list)
    """To record before sending."""
    told: list[Record] = field(default_factory=list)
    """To record once the alerts have arrived."""

    def compare(self, facts: Iterable[Fact], *, may_clear: Callable[[str], bool]) -> None:
        """`may_clear` says, of a kind, whether a fact's absence means that it is over."""
        rows = self._open_rows()
        for fact in facts:
            self._present(fact, rows.pop((fact.kind, fact.subject), None))
        for row in rows.values():
            if may_clear(row["kind"]):
                self._over(row)

    def _open_rows(self) -> dict[tuple[str, str], sqlite3.Row]:
        latest = "SELECT max(id) FROM alerts WHERE worktree = ? AND receiver = ? GROUP BY kind, subject"
        sql = f"SELECT * FROM alerts WHERE id IN ({latest}) AND state != 'cleared' ORDER BY id"
        rows = self.checkup.rows(sql, [self.checkup.worktree, self.receiver])
        return {(row["kind"], row["subject"]): row for row in rows}

    def _present(self, fact: Fact, row: sqlite3.Row | None) -> None:
        is_wanted = fact.severity is Severity.ERROR or self.settings.severity == "warning"
        heading = fact.severity.capitalize()
        if row is None or (fact.severity is Severity.ERROR and row["severity"] == Severity.WARNING):
            if is_wanted:
                self.seen.append(self._record(fact, "due"))
                self._tell(fact, "Now an error" if row else heading, "sent")
        elif row["severity"] != fact.severity:
            if row["state"] == "due" or not is_wanted:
                self._tell(fact, "Was an error, now a warning", "sent" if is_wanted else "cleared")
            else:
                self.seen.append(self._record(fact, "sent"))
        elif row["state"] == "due":
            self._tell(fact, f"{heading} (first seen {self.checkup.ago(row['at'])})", "sent")
        elif is_wanted:
            self._remind(fact, self.checkup.age(row["at"]))

    def _remind(self, fact: Fact, since_told: timedelta) -> None:
        if since_told < -_CLOCK_JITTER:
            # The clock was set back. Count from now, or no reminder would come until it had caught up.
            self.seen.append(self._record(fact, "sent"))
        elif since_told >= self.settings.remind_after * (1 if fact.severity is Severity.ERROR else _WARNINGS_RARER):
            self._tell(fact, f"Reminder, {fact.severity}", "sent")

    def _over(self, row: sqlite3.Row) -> None:
        fact = Fact(row["kind"], row["subject"], Severity(row["severity"]), row["text"], "")
        name = f"{fact.subject} ({fact.kind})"
        if row["state"] == "due":
            seen = self.checkup.ago(row["at"])
            self.alerts.append(Alert("info", f"Came and went: {name}, seen {seen} and since cleared. {fact.text}"))
        else:
            self.alerts.append(Alert("success", f"Cleared: {name}. It was: {fact.text}"))
        self.told.append(self._record(fact, "cleared"))

    def _tell(self, fact: Fact, heading: str, state: str) -> None:
        tone = "failure" if fact.severity is Severity.ERROR else "warning"
        self.alerts.append(Alert(tone, f"{heading}: {fact.text}", fact.command))
        self.told.append(self._record(fact, state))

    def _record(self, fact: Fact, state: str) -> Record:
        place = {"worktree": self.checkup.worktree, "receiver": self.receiver}
        about = {"kind": fact.kind, "subject": fact.subject, "severity": fact.severity.value, "text": fact.text}
        return "alerts", {**place, **about, "state": state}, {}
