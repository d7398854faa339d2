"""The dashboard's page of seats and spend."""

from collections.abc import Iterator

from hmas.harness.agents.purse import NANOS
from hmas.harness.agents.seats import seats_in
from hmas.harness.dashboard import Figures, Listing, Page, Section, Visit, linked, when
from hmas.harness.pages.table import Cell, Column, Link, Table

_COUNTED = 2000
_BY_AGENT = f"""
    SELECT agent, count(*), sum(status IN ('error', 'invalid')), coalesce(sum(input_tokens), 0),
        coalesce(sum(output_tokens), 0), total(cost)
    FROM (SELECT * FROM calls WHERE status != 'refused' ORDER BY id DESC LIMIT {_COUNTED})
    GROUP BY agent ORDER BY 6 DESC, 2 DESC LIMIT 50"""


def _sections(visit: Visit) -> Iterator[Section]:
    checkup, today = visit.checkup, f"{visit.checkup.now:%Y-%m-%d}"
    if checkup.latest("charges"):
        periods = {
            "Spent today": (today, Link.records("charges", day=today)),
            "This month": (f"{today[:7]}-01", Link.records("charges")),
        }
        sql = "SELECT total(nanos) FROM charges WHERE day >= ?"
        yield Figures(
            {
                name: Cell(f"{checkup.rows(sql, [day])[0][0] / NANOS:,.4f}", "with open reservations", link=link)
                for name, (day, link) in periods.items()
            }
        )
    seats = [
        [
            Cell(seat.name, link=Link.records("seat_changes", seat=seat.name) if seat.since else None),
            Cell(", ".join(seat.holders)),
            Cell(when(seat.since) if seat.since else "the configuration", seat.reason or ""),
        ]
        for seat in seats_in(checkup.config, checkup.store).values()
        if seat.holders
    ]
    yield Listing("Seats", Table([Column(name, is_number=False) for name in ("Seat", "Holders", "Since")], seats))
    agents = [
        linked(
            [Cell(agent), *(Cell(f"{count:,}") for count in counts), Cell(f"{cost:,.4f}")],
            Link.records("calls", agent=agent),
        )
        for agent, *counts, cost in checkup.rows(_BY_AGENT)
    ]
    columns = [Column("Agent", is_number=False), *map(Column, ("Calls", "Failed", "Tokens in", "Tokens out", "Cost"))]
    yield Listing(
        "By agent", Table(columns, agents), f"Of the latest {_COUNTED:,} calls at most. `hmas spend` counts all."
    )
    yield visit.listing(
        "Calls", "calls", ["agent", "seat", "status", "input_tokens", "output_tokens", "cost", "seconds"], most=20
    )


page = Page(
    sections=_sections,
    empty="No model has been called. Name one under `[agents.NAME]`, and try `hmas agent ask NAME hello`.",
    rank=30,
)
