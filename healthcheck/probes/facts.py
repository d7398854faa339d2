"""What the probes last found in this worktree."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from hmas.harness.durations import span
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.healthcheck.settings import thresholds

if TYPE_CHECKING:
    from hmas.healthcheck.probes.settings import Probe

_REFRESH = "hmas health --refresh"


def read(checkup: Checkup) -> Iterator[Fact]:
    probes = _declared(checkup)
    checkup.count(len(probes), "probe")
    recent = thresholds(checkup).recent
    for name, probe in probes.items():
        last = checkup.latest("probe_results", probe=name, worktree=checkup.worktree)
        if last is None or not checkup.is_from_here(last):
            yield _warning("probe-unrun", name, "has never run here", "probes never ran")
        elif last["version"] != probe.version:
            changed = f"was changed after it last ran, {checkup.ago(last['at'])}"
            yield _warning("probe-changed", name, changed, "probes were changed after they ran")
        elif last["status"] == "down":
            yield Fact("probe-down", name, Severity(probe.severity), _down(checkup, last), _REFRESH)
        elif abs(checkup.age(last["at"])) > recent:
            together = f"probes have not run for over {span(recent)}"
            yield _warning("probe-stale", name, f"last ran {checkup.ago(last['at'])}", together)


def refresh(checkup: Checkup) -> None:
    if probes := _declared(checkup):
        from hmas.healthcheck.probes.running import run_and_record

        run_and_record(probes, checkup)


def _declared(checkup: Checkup) -> dict[str, "Probe"]:
    return checkup.config.section("probes", {})


def _warning(kind: str, name: str, what: str, together: str) -> Fact:
    return Fact(kind, name, Severity.WARNING, f"The probe {name} {what}.", _REFRESH, together=together)


def _down(checkup: Checkup, last: sqlite3.Row) -> str:
    lasted = datetime.fromisoformat(last["at"]) - datetime.fromisoformat(last["since"])
    since = f" (first seen down {checkup.ago(last['since'])})" if lasted.total_seconds() >= 1 else ""
    return f"The probe {last['probe']} was down {checkup.ago(last['at'])}{since}: {last['cause'].rstrip('.')}."


source = FactSource(read, refresh)
