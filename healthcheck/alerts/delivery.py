"""Send one receiver all that it is owed, and record how that went."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hmas.harness.monitoring.facts import Checkup, Fact
from hmas.harness.process import undisturbed
from hmas.harness.store.chain import timestamp
from hmas.harness.store.database import Value
from hmas.harness.store.store import Record, Store
from hmas.healthcheck.alerts.facts import DELIVERY_FAILED
from hmas.healthcheck.alerts.ledger import Ledger
from hmas.healthcheck.alerts.messages import Alert, Notice, compose
from hmas.healthcheck.alerts.receivers import Receiver
from hmas.healthcheck.alerts.settings import COMPONENT, AlertSettings
from hmas.healthcheck.examination import UNREADABLE
from hmas.healthcheck.settings import thresholds


@dataclass
class Outcome:
    """What reached a receiver in one round, and why the rest did not."""

    receiver: str
    messages: int = 0
    alerts: int = 0
    notices: int = 0
    error: str | None = None


class Delivery:
    """The caller holds the store's delivery lock."""

    def __init__(self, checkup: Checkup, store: Store, receiver: Receiver) -> None:
        self._checkup, self._store, self._receiver = checkup, store, receiver
        last = checkup.latest("deliveries", worktree=checkup.worktree, receiver=receiver.digest)
        self._failure = last if last and last["status"] == "failed" else None
        # Notices are the whole store's, so how far a receiver has got is not kept by worktree.
        if anywhere := checkup.latest("deliveries", receiver=receiver.digest):
            self._last_notice: int = anywhere["notice"]
        else:
            self._last_notice = _last_old_notice(checkup)
            store.append_all([self._record("added")])

    def run(self, facts: Sequence[Fact], other_alerts: Sequence[Alert]) -> Outcome:
        ledger = self._ledger(facts)
        ledger.alerts += other_alerts
        self._store.append_all(ledger.seen)
        outcome, told = Outcome(self._receiver.label), ledger.told
        for message in compose(project_name(self._checkup), ledger.alerts, self._notices(), self._receiver.layout):
            with undisturbed() as stop:
                if reason := self._receiver.send(message, stop):
                    self._store.append_all([self._failed(reason)])
                    return replace(outcome, error=reason)
                self._last_notice = max(message.notices, default=self._last_notice)
                self._store.append_all([*told, self._record("sent")])
            self._failure, told = None, []
            outcome.messages += 1
            outcome.alerts = len(ledger.alerts)
            outcome.notices += len(message.notices)
        if self._failure:
            # As when a fact comes back before its clearing could be sent. No success would ever end the failure.
            self._store.append_all([self._record("nothing-due")])
        return outcome

    def _ledger(self, facts: Sequence[Fact]) -> Ledger:
        ledger = Ledger(self._checkup, self._receiver.digest, self._checkup.config.section("alerts", AlertSettings()))
        is_complete = all(fact.kind != UNREADABLE for fact in facts)

        def is_news(kind: str) -> bool:
            """When the network is down, each receiver would otherwise be owed the failures of all the others."""
            return not (kind == DELIVERY_FAILED and self._failure)

        # That a message arrives says that the watcher works.
        news = [fact for fact in facts if is_news(fact.kind) and fact.subject != COMPONENT]
        ledger.compare(news, may_clear=lambda kind: is_news(kind) and (is_complete or kind == UNREADABLE))
        return ledger

    def _notices(self) -> list[Notice]:
        notices, restored = [], _last_restored_notice(self._checkup)
        for row in self._checkup.rows("SELECT * FROM notices WHERE id > ? ORDER BY id", [self._last_notice]):
            when = self._checkup.ago(row["at"])
            doubt = "; may be a repeat after a restore" if row["id"] <= restored else ""
            text = f"Notice ({row['kind']}, {row['subject']}, {when}{doubt}): {row['text']}"
            notices.append(Notice(row["id"], self._receiver.hidden_from(text)))
        return notices

    def _failed(self, reason: str) -> Record:
        if last := self._failure:
            return self._record("failed", reason=reason, failures=last["failures"] + 1, since=last["since"])
        return self._record("failed", reason=reason, failures=1, since=timestamp(self._checkup.now))

    def _record(self, status: str, **more: Value) -> Record:
        row = {"worktree": self._checkup.worktree, "receiver": self._receiver.digest, "label": self._receiver.label}
        return "deliveries", {**row, "status": status, "notice": self._last_notice, **more}, {}


def project_name(checkup: Checkup) -> str:
    main = checkup.repository.common_dir if checkup.repository else checkup.folder
    is_linked = main.name == ".git" and main.parent != checkup.folder
    return f"{main.parent.name} ({checkup.folder.name})" if is_linked else checkup.folder.name


def _last_restored_notice(checkup: Checkup) -> int:
    """The last that came out of a backup. Whether it was delivered after that backup was made is no longer known."""
    if not (restore := checkup.latest("backups", event="restore", status="ok")):
        return 0
    link = "SELECT id FROM chain WHERE table_name = 'backups' AND row_id = ?"
    sql = f"SELECT coalesce(max(row_id), 0) FROM chain WHERE table_name = 'notices' AND id < ({link})"
    return int(checkup.rows(sql, [restore["id"]])[0][0])


def _last_old_notice(checkup: Checkup) -> int:
    recent = thresholds(checkup).recent
    sql = "SELECT coalesce((SELECT min(id) - 1 FROM notices WHERE at >= ?), (SELECT max(id) FROM notices), 0)"
    return int(checkup.rows(sql, [timestamp(checkup.now - recent)])[0][0])
