"""Drills in the store."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from hmas.crucible.drills.model import Drill
from hmas.crucible.runbooks.model import Runbook
from hmas.crucible.runbooks.shelf import SHIPPED
from hmas.harness.agents.router import Router
from hmas.harness.errors import InputError, NewerStoreError, StoreError
from hmas.harness.gates import GateStatus
from hmas.harness.monitoring.monitor import Monitor
from hmas.harness.redaction import Redactor
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.store import Store

COMPONENT = "hmas.drill"


@dataclass(frozen=True)
class Log:
    monitor: Monitor | StoreError
    folder: Path

    def add(self, drill: Drill, runbook: Runbook) -> Drill:
        """With its number, or with a note on why it has none."""
        row = {
            "runbook": drill.runbook,
            "file": place_of(runbook, self.folder),
            "operator": drill.operator,
            "mode": drill.mode.value,
            "verdict": drill.verdict.value,
            "runs": drill.runs,
            "steps": len(drill.steps),
            "passed": sum(step.status is GateStatus.PASS for step in drill.steps),
            "gaps": len(drill.gaps),
        }
        try:
            if isinstance(self.monitor, StoreError):
                raise self.monitor
            if drill.problem:
                self.monitor.error(COMPONENT, f"{drill.runbook}: {drill.problem}")
            added = self.monitor.store.append("drills", row, artifacts={"payload": json.dumps(asdict(drill)).encode()})
        except StoreError as error:
            return replace(drill, notes=(*drill.notes, f"Nothing was recorded. {error}"))
        return replace(drill, id=added.id)


@contextlib.contextmanager
def open_log(router: Router) -> Iterator[Log]:
    """The drill beats while this is open."""
    with contextlib.ExitStack() as stack:
        monitor: Monitor | StoreError
        try:
            store = Store.open(router.store, config=router.config.section("store", StoreConfig()))
            monitor = stack.enter_context(Monitor(store, router.folder))
            stack.enter_context(monitor.attended(COMPONENT))
        except NewerStoreError:
            raise
        except StoreError as error:
            monitor = error
        yield Log(monitor, router.folder)
        with contextlib.suppress(StoreError):  # A last beat that cannot be written must not cost the result.
            stack.close()


def place_of(runbook: Runbook, folder: Path) -> str | None:
    """Its file, from the project's root if it is under that. None for one that HMAS ships."""
    if runbook.file.parent == SHIPPED:
        return None
    file = runbook.file.resolve()
    return str(file.relative_to(folder) if file.is_relative_to(folder) else file)


def redacted(drill: Drill, redactor: Redactor) -> Drill:
    return TypeAdapter(Drill).validate_python(redactor.document(asdict(drill)))


def past_drills(store: Path, *, limit: int) -> list[sqlite3.Row]:
    """Newest first."""
    with Store.open_for_reading(store) as opened:
        return opened.rows("SELECT * FROM drills ORDER BY id DESC LIMIT ?", [limit])


def recall(store: Path, number: int | None) -> Drill:
    """By default the last."""
    with Store.open_for_reading(store) as opened:
        rows = opened.rows("SELECT * FROM drills WHERE id = coalesce(?, (SELECT max(id) FROM drills))", [number])
        if not rows:
            raise InputError(f"There is no drill{f' {number}' if number else ' yet'}. `hmas drill list` shows them.")
        if (payload := opened.artifact(rows[0]["payload"])) is None:
            raise InputError(f"The details of drill {rows[0]['id']} were pruned. `hmas drill list` has its verdict.")
    return replace(TypeAdapter(Drill).validate_python(json.loads(payload)), id=rows[0]["id"])
