"""The last report of this worktree, unless it held, or a finding that was opened from it has been closed."""

from collections.abc import Iterator
from typing import Any

from hmas.harness.durations import span
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import shortened
from hmas.healthcheck.hooks.backlog import Backlog
from hmas.healthcheck.settings import thresholds

# A report that claims nothing corrects nothing.
_LAST = (
    "SELECT * FROM verifications WHERE worktree IS ? AND verdict IN ('refuted', 'unverified', 'verified') "
    "ORDER BY id DESC LIMIT 1"
)
_ANSWERED = (
    "SELECT 1 FROM finding_events AS opened JOIN finding_events AS later USING (finding) "
    "WHERE opened.verification = ? AND later.id > opened.id AND later.event = 'closed' LIMIT 1"
)
_OUTCOMES = {
    "refuted": ("report-refuted", Severity.ERROR, "was refuted"),
    "unverified": ("report-unchecked", Severity.WARNING, "could not be checked"),
}


def _read(checkup: Checkup) -> Iterator[Fact]:
    yield from _waiting(checkup)
    for row in filter(checkup.is_from_here, checkup.rows(_LAST, [checkup.worktree if checkup.repository else None])):
        checkup.looked_at.append("the last report")
        is_recent = checkup.age(row["at"]) < thresholds(checkup).recent
        if row["verdict"] in _OUTCOMES and is_recent and not checkup.rows(_ANSWERED, [row["id"]]):
            kind, severity, outcome = _OUTCOMES[row["verdict"]]
            author = f" by {row['author']}" if row["author"] else ""
            document = checkup.document(row["payload"])
            text = f"The last report{author} {outcome} {checkup.ago(row['at'])}{_worst_claim(document)}"
            yield Fact(kind, "report", severity, text, f"hmas show {row['id']}" if document else "hmas log")


def _worst_claim(document: dict[str, Any]) -> str:
    if not (claims := document.get("claims")):
        return "." if document else "; its details are no longer in the store."
    quote = claims[0]["quote"]
    return f""": {f'"{shortened(quote, 80)}": ' if quote else ""}{claims[0]["found"]}"""


def _waiting(checkup: Checkup) -> Iterator[Fact]:
    if checkup.repository and (since := (backlog := Backlog(checkup.repository)).waiting_since()):
        age = span(checkup.now - since)
        if backlog.is_being_worked():
            text = f"A report of {age} ago is still being checked in the background."
            yield Fact("report-pending", "report", Severity.WARNING, text, "hmas log")
        else:
            text = f"A report of {age} ago was not checked: its background run died."
            yield Fact("report-abandoned", "report", Severity.WARNING, text, "hmas verify REPORT")


source = FactSource(_read)
