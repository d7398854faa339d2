"""The dashboard's page of invariants and findings."""

from collections.abc import Iterator

from hmas.harness.dashboard import Listing, Page, Section, Strips, Visit, standing
from hmas.harness.pages.table import Cell, Column, Link, Table
from hmas.invariants.overview import overview

_INVARIANTS, _RULES = 20, 200


def _sections(visit: Visit) -> Iterator[Section]:
    names, start = visit.checkup.distinct("invariant_results", "invariant"), visit.number("start") or 0
    rows = [_history(visit, name) for name in names[start : start + _INVARIANTS]]
    if later := len(names[start + _INVARIANTS :]):
        rows.append((Cell(f"{later:,} more →", link=Link.to("invariants", start=start + _INVARIANTS)), []))
    yield Strips("Over time", rows, "The latest results of each invariant, in any worktree, oldest first.")
    yield from _rules(visit)
    yield visit.listing("Findings opened and closed here", "finding_events", ["finding", "event", "invariant"], most=15)
    yield visit.listing("Proofs", "proofs", ["invariant", "status"], most=15)
    yield visit.listing("Checks", "checks", ["verdict", "worktree", "base"], most=15)


def _rules(visit: Visit) -> Iterator[Section]:
    """From the repository's files, since a fresh clone's store has none of their history."""
    if visit.checkup.repository is None:
        return
    rules = overview(visit.checkup.repository)
    findings = [
        [
            Cell(each["id"]),
            standing("open" if each["is_open"] else "closed"),
            Cell(each["title"]),
            Cell(each["guard"] or ""),
        ]
        for each in sorted(rules["findings"], key=lambda each: not each["is_open"])
    ]
    invariants = [
        [Cell(each["id"]), standing(each["proof"]), Cell(each["waived_until"] or "")] for each in rules["invariants"]
    ]
    for title, headings, rows in (
        ("Findings", ("Finding", "State", "Title", "Guard"), findings),
        ("In force", ("Invariant", "Proof", "Waived until"), invariants),
    ):
        columns = [Column(name, is_number=False) for name in headings]
        yield Listing(title, Table(columns, rows[:_RULES], left_out=len(rows[_RULES:])))


def _history(visit: Visit, name: str) -> tuple[Cell, list[Cell]]:
    results = visit.strip("invariant_results", "status", invariant=name)
    return Cell(name, results[-1].text, link=Link.records("invariant_results", invariant=name)), results


page = Page(
    sections=_sections, empty="No invariant has run. Add one with `hmas invariant add`, and run `hmas check`.", rank=20
)
