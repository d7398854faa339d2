"""The last report of this worktree, unless it held."""

from collections.abc import Iterator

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
_OUTCOMES = {
    "refuted": ("report-refuted", Severity.ERROR, "was refuted"),
    "unverified": ("report-unchecked", Severity.WARNING, "could not be checked"),
}


def _read(checkup: Checkup) -> Iterator[Fact]:
    yield from _waiting(checkup)
    for row in filter(checkup.is_from_here, checkup.rows(_LAST, [checkup.worktree if checkup.repository else None])):
        checkup.looked_at.append("the last report")
        if row["verdict"] in _OUTCOMES and checkup.age(row["at"]) < thresholds(checkup).recent:
            kind, severity, outcome = _OUTCOMES[row["verdict"]]
            author = f" by {row['author']}" if row["author"] else ""
            text = f"The last report{author} {outcome} {checkup.ago(row['at'])}{_worst_claim(checkup, row['payload'])}"
            yield Fact(kind, "report", severity, text, f"hmas show {row['id']}")


def _worst_claim(checkup: Checkup, payload: str) -> str:
    claims = checkup.document(payload).get("claims")
    if not claims:
        return "."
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
