"""What a person approved, and no fill has followed."""

from collections.abc import Iterator
from datetime import timedelta

from hmas.engines.hermes.settings import STRATEGIES
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity

_REMEMBERED = timedelta(days=7)
_APPROVED = """
    SELECT p.id, subject, d.at FROM proposals p JOIN proposal_decisions d ON d.proposal = p.id AND decision = 'approve'
    WHERE NOT EXISTS (SELECT 1 FROM proposal_decisions WHERE proposal = p.id AND decision != 'approve')
    AND NOT EXISTS (SELECT 1 FROM paper_entries e WHERE e.book = p.book AND e.key > p.hash AND e.key < p.hash || '~')
    AND p.id > (SELECT coalesce(max(id), 0) - 200 FROM proposals)"""
_TRADED = "SELECT 1 FROM paper_entries WHERE book = ? AND tag = ? LIMIT 1"


def _read(checkup: Checkup) -> Iterator[Fact]:
    for id, subject, at in checkup.rows(_APPROVED):
        if checkup.age(at) < _REMEMBERED:
            text = f"Proposal {id} on {subject} was approved {checkup.ago(at)}, and has no fills."
            yield Fact("approved-no-fills", f"proposal {id}", Severity.WARNING, text, f"hmas hermes show {id}")
    for name, at in checkup.rows("SELECT strategy, min(at) FROM tranches GROUP BY strategy"):
        standing = checkup.latest("forward_standings", strategy=name)
        if not (standing and standing["status"] == "retired") and not checkup.rows(_TRADED, [STRATEGIES, name]):
            text = f"Strategy {name} was released capital {checkup.ago(at)}, and has no fills."
            yield Fact("approved-no-fills", name, Severity.WARNING, text, "hmas hermes allocate")


source = FactSource(_read)
