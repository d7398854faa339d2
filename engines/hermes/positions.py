"""What the book of options holds, and what it is worth by the desk's quotes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from hmas.engines.desk.chains.contracts import NEW_YORK
from hmas.engines.desk.paper.valuing import marks
from hmas.engines.hermes.attesting import Receipt
from hmas.engines.hermes.proposals import Filed, filed
from hmas.engines.hermes.settings import OPTIONS
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.ledger.book import Book
from hmas.harness.errors import InputError

THE_END = date(9000, 1, 1)


@dataclass(frozen=True)
class Position:
    filed: Filed
    receipt: Receipt
    held: dict[str, float]

    @property
    def lots(self) -> float:
        return max(abs(self.held.get(leg.symbol, 0) / leg.quantity) for leg in self.receipt.plan.legs)

    @property
    def is_whole(self) -> bool:
        return self.held == {leg.symbol: leg.quantity * self.lots for leg in self.receipt.plan.legs}

    @property
    def settles(self) -> datetime:
        return min(leg.settles for leg in self.receipt.plan.legs if leg.settles)


def holdings(hermes: Hermes, book: str) -> dict[str, dict[str, float]]:
    """Quantities, by tag and symbol."""
    found = defaultdict[str, dict[str, float]](dict)
    for position in Book(hermes.store, book).statement(THE_END).positions:
        found[position.tag or ""][position.symbol] = position.quantity
    return dict(found)


def positions(hermes: Hermes) -> tuple[list[Position], list[str]]:
    """And the symbols that no proposal accounts for."""
    found, strangers = [], list[str]()
    for tag, held in holdings(hermes, OPTIONS).items():
        is_ours = tag.isdecimal() and hermes.store.rows("SELECT 1 FROM proposals WHERE id = ?", [tag])
        if is_ours and (receipt := (opening := filed(hermes.store, int(tag))).proposal.receipt):
            found.append(Position(opening, receipt, held))
        else:
            strangers += held
    return found, strangers


def position_of(hermes: Hermes, id: int) -> Position:
    if found := next((each for each in positions(hermes)[0] if each.filed.id == id), None):
        return found
    raise InputError(f"Proposal {id} has no open position. `hmas hermes journal` lists them.")


def mark(hermes: Hermes, position: Position, until: datetime) -> None:
    """By every chain that has come since its last mark, so that no bad day goes unseen."""
    plan, book, tick = position.receipt.plan, Book(hermes.store, OPTIONS), timedelta(microseconds=1)
    known = [price.time for leg in plan.legs if (price := book.last_price(leg.symbol))]
    since = datetime.fromisoformat(min(known)) if known else plan.as_of
    while True:
        if (quoted := marks(hermes.desk, plan, until)).of_legs is not None:
            book.mark({leg.symbol: price for leg, price in zip(plan.legs, quoted.of_legs, strict=True)}, at=quoted.at)
        if quoted.at <= max(since, plan.as_of):
            return
        until = quoted.at - tick


def end_of_the_day(moment: datetime) -> datetime:
    return datetime.combine(moment.astimezone(NEW_YORK), time.max, NEW_YORK)
