"""The dashboard's page of proposals, orders and fills. It needs no extra."""

from collections.abc import Iterator

from hmas.harness.dashboard import Listing, Page, Section, Visit, cell_of
from hmas.harness.errors import InputError
from hmas.harness.pages.table import Cell, Column, Link, Table

_FILL = ("symbol", "quantity", "price", "fee")
_OF_A_PROPOSAL = """
    SELECT f.* FROM paper_entries e JOIN paper_fills f USING (book, key) WHERE e.book = ?1
    AND (e.key > ?2 AND e.key < ?2 || '~' OR e.tag = ?3)
    AND NOT EXISTS (SELECT 1 FROM paper_entries v WHERE v.book = e.book AND v.voids = e.key) ORDER BY f.id LIMIT 1000"""


def _sections(visit: Visit) -> Iterator[Section]:
    if (id := visit.number("proposal")) is not None:
        yield from _proposal(visit, id)
        return
    columns = ["kind", "subject", "run"]
    yield visit.listing(
        "Proposals", "proposals", columns, opens=lambda row: Link.to("trades", proposal=row["id"]), most=15
    )
    yield visit.listing("Decisions", "proposal_decisions", ["proposal", "decision", "signer", "summary"], most=10)
    yield visit.listing("Orders, as the venue reports them", "order_reports", ["status", "reason"], most=10)
    yield visit.listing("Journal", "journal_entries", ["proposal", "playbook", "event", "profit"], most=15)
    yield visit.listing("Fills, in every paper book", "paper_fills", ["book", *_FILL], most=20)


def _proposal(visit: Visit, id: int) -> Iterator[Section]:
    if not (proposal := visit.checkup.latest("proposals", id=id)):
        raise InputError("There is no such proposal.")
    yield visit.listing("Proposal", "proposals", ["kind", "subject", "expires"], where={"id": id})
    yield visit.listing("Stages", "hermes_steps", ["stage", "summary"], where={"run": proposal["run"]})
    yield visit.listing("Decisions", "proposal_decisions", ["decision", "signer", "summary"], where={"proposal": id})
    yield visit.listing("Order", "venue_orders", ["venue"], where={"key": proposal["hash"]})
    yield visit.listing("The venue's reports", "order_reports", ["status", "reason"], where={"key": proposal["hash"]})
    fills = visit.checkup.rows(_OF_A_PROPOSAL, [proposal["book"], proposal["hash"], str(id)])
    rows = [
        [Cell(f"#{fill['id']}", link=link), *(cell_of(name, fill[name], link) for name in _FILL)]
        for fill in fills
        for link in [Link.record("paper_fills", fill["id"])]
    ]
    yield Listing("Fills", Table([Column(name.capitalize(), name in _FILL[1:]) for name in ("record", *_FILL)], rows))
    yield visit.listing("Journal", "journal_entries", ["playbook", "event", "profit"], where={"proposal": id})


page = Page(
    sections=_sections,
    empty="Nothing has been proposed or traded. See `hmas hermes run --help`, or try `hmas hermes demo`.",
    rank=90,
)
