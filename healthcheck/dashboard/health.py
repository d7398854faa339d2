"""The health check, as a page."""

from collections.abc import Iterator

from hmas.harness.dashboard import Figures, Listing, Page, Section, Text, Visit, standing, when
from hmas.harness.pages.table import Cell, Column, Link, Table
from hmas.healthcheck.examination import examine, outside_a_repository

_MOST_FACTS = 200
_LATEST = {"Last report": "verifications", "Last check": "checks", "Last drill": "drills"}


def _sections(visit: Visit) -> Iterator[Section]:
    health, checkup = examine(visit.checkup), visit.checkup
    yield Text("", outside_a_repository(checkup) or "")
    if not health.facts and not checkup.store:
        return
    worst = standing(health.facts[0].severity.value if health.facts else "ok", ", ".join(health.looked_at[:3]))
    latest = {
        name: standing(
            row["verdict"],
            when(row["at"]),
            Link.to("reports", id=row["id"]) if table == "verifications" else Link.record(table, row["id"]),
        )
        for name, table in _LATEST.items()
        if (row := checkup.latest(table))
    }
    yield Figures({"Now": worst, **latest})
    rows = [
        [standing(fact.severity.value), Cell(fact.text, f"`{fact.command}`")] for fact in health.facts[:_MOST_FACTS]
    ]
    columns = [Column("Severity", is_number=False), Column("Fact", is_number=False)]
    yield Listing(
        "Broken or missing",
        Table(columns, rows, left_out=len(health.facts) - len(rows)),
    )
    yield visit.listing("Notices", "notices", ["kind", "subject", "text"], most=10)
    yield visit.listing("Errors", "errors", ["component", "cause"], most=10)


page = Page(
    sections=_sections,
    empty="Nothing is recorded yet. Check a report with `hmas verify REPORT`, or run `hmas hooks install claude`.",
    rank=0,
)
