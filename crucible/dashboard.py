"""The dashboard's pages of bake-offs and drills."""

from collections.abc import Iterator

from hmas.harness.dashboard import Page, Section, Strips, Visit
from hmas.harness.pages.table import Cell, Link

_RUNBOOKS = 50


def _bakeoffs(visit: Visit) -> Iterator[Section]:
    columns = ["seat", "incumbent", "challenger", "decision", "gap", "low", "high", "tasks_used", "reason"]
    yield visit.listing("Decisions", "decisions", columns, most=20)
    yield visit.listing(
        "Changes of seat", "seat_changes", ["seat", "holders", "event", "reason", "changed_by"], most=10
    )
    yield visit.listing("Attempts", "attempts", ["bakeoff", "task", "candidate", "outcome", "cost", "seconds"], most=20)


def _drills(visit: Visit) -> Iterator[Section]:
    names = visit.checkup.distinct("drills", "runbook")[:_RUNBOOKS]
    rows = [
        (Cell(name, link=Link.records("drills", runbook=name)), visit.strip("drills", "verdict", runbook=name))
        for name in names
    ]
    yield Strips("Over time", rows)
    yield visit.listing("Drills", "drills", ["runbook", "operator", "mode", "verdict", "steps", "passed", "gaps"])


bakeoffs = Page(
    sections=_bakeoffs,
    empty="No bake-off has been run. See `hmas crucible run --help`, or try `hmas crucible demo`.",
    rank=40,
)
drills = Page(
    sections=_drills, empty="No drill has been run. Try `hmas drill run maintenance --operator AGENT`.", rank=60
)
