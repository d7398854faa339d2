"""The dashboard's page of invariants and findings."""

from collections.abc import Iterator

from hmas.harness.dashboard import Page, Section, Strips, Visit
from hmas.harness.pages.table import Cell, Link

_INVARIANTS = 20


def _sections(visit: Visit) -> Iterator[Section]:
    names, start = visit.checkup.distinct("invariant_results", "invariant"), visit.number("start") or 0
    rows = [_history(visit, name) for name in names[start : start + _INVARIANTS]]
    if later := len(names[start + _INVARIANTS :]):
        rows.append((Cell(f"{later:,} more →", link=Link.to("invariants", start=start + _INVARIANTS)), []))
    yield Strips("Over time", rows, "The latest results of each invariant, in any worktree, oldest first.")
    yield visit.listing("Findings", "finding_events", ["finding", "event", "invariant"], most=15)
    yield visit.listing("Proofs", "proofs", ["invariant", "status"], most=15)
    yield visit.listing("Checks", "checks", ["verdict", "worktree", "base"], most=15)


def _history(visit: Visit, name: str) -> tuple[Cell, list[Cell]]:
    results = visit.strip("invariant_results", "status", invariant=name)
    return Cell(name, results[-1].text, link=Link.records("invariant_results", invariant=name)), results


page = Page(
    sections=_sections, empty="No invariant has run. Add one with `hmas invariant add`, and run `hmas check`.", rank=20
)
