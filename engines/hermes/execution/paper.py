"""A venue that fills at the far side of saved quotes. It keeps a record of its own, apart from the ledger."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from hmas.engines.desk.artifacts.shelf import adapter
from hmas.engines.desk.workplace import Desk
from hmas.engines.hermes.execution.model import Order, VenueReport
from hmas.engines.hermes.execution.settings import ExecutionSettings
from hmas.engines.hermes.settings import OPTIONS, TradingPlan
from hmas.engines.market.ledger.book import STALE_AFTER, Book
from hmas.engines.market.ledger.model import Leg
from hmas.engines.market.project import Project
from hmas.harness.durations import span
from hmas.harness.store.store import Record, Store

_A_CENT = 0.005


class _Quote(NamedTuple):
    bid: float
    ask: float
    depth: float


class _Board(NamedTuple):
    at: datetime
    quotes: Mapping[str, _Quote]
    oldest: timedelta
    fee: float


@dataclass(frozen=True)
class PaperVenue:
    project: Project
    store: Store

    def place(self, order: Order) -> None:
        board = self._options(order) if order.instrument == "option" else self._stocks(order)
        report = functools.partial(VenueReport, key=order.key, book=order.book, tag=order.tag, at=board.at)
        if reason := self._objection(order, board):
            self._keep(report(status="rejected", reason=reason))
            return
        # A quote is good for one lot at least.
        depth = min(board.quotes[leg.symbol].depth / abs(leg.quantity) for leg in order.legs)
        lots = int(min(order.lots, max(depth, 1)))
        fills = tuple(
            Leg(leg.symbol, lots * leg.quantity, price, leg.multiplier, board.fee * lots * abs(leg.quantity))
            for leg, price in zip(order.legs, _prices(order, board), strict=True)
        )
        if lots == order.lots:
            self._keep(report(status="filled", fills=fills))
        else:
            self._keep(
                report(status="partial", fills=fills, reason=f"the quotes were good for {lots} of {order.lots} lots")
            )

    def reports(self) -> list[VenueReport]:
        latest = self.store.rows("SELECT max(id), document FROM paper_venue GROUP BY key ORDER BY 1")
        return [adapter(VenueReport).validate_json(text) for _, text in latest]

    def settle(self, tag: str, fills: Sequence[Leg], at: datetime, reason: str) -> None:
        """A broker does this by itself. A second corrects the first."""
        self._keep(
            VenueReport(
                key=settlement_key(tag),
                book=OPTIONS,
                tag=tag,
                status="settled",
                at=at,
                fills=tuple(fills),
                reason=reason,
            )
        )

    def _keep(self, report: VenueReport) -> None:
        def unless_it_is_known() -> Iterator[Record]:
            if report.status == "settled" or not self.store.rows(
                "SELECT 1 FROM paper_venue WHERE key = ?", [report.key]
            ):
                text = adapter(VenueReport).dump_json(report).decode()
                yield "paper_venue", {"key": report.key, "status": report.status, "document": text}, {}

        self.store.append_all(unless_it_is_known())

    def _objection(self, order: Order, board: _Board) -> str | None:
        for leg in order.legs:
            if leg.symbol not in board.quotes or (leg.quantity > 0 and math.isinf(board.quotes[leg.symbol].ask)):
                return f"{leg.symbol} has no quote"
        if not order.is_replay and (age := self.project.clock() - board.at) > board.oldest:
            return f"the newest quotes are {span(age)} old"
        paid, allowed = (
            math.fsum(leg.quantity * leg.multiplier * price for leg, price in zip(order.legs, prices, strict=True))
            for prices in (_prices(order, board), [leg.limit for leg in order.legs])
        )
        return f"a lot now costs {paid:,.2f}, and the limit is {allowed:,.2f}" if paid > allowed + _A_CENT else None

    def _options(self, order: Order) -> _Board:
        """A replay sees no quotes but its own."""
        desk, config = Desk(self.project), self.project.config
        share, fee = (
            config.section("execution", ExecutionSettings()).participation,
            config.section("hermes", TradingPlan()).fee,
        )
        chain = next(
            (each for each in desk.shelf.chains(order.subject) if not order.is_replay or each.as_of <= order.as_of),
            None,
        )
        live = {each.expiry for each in chain.expiries if each.days > 0} if chain else set()
        quotes = {
            each.symbol: _Quote(
                each.bid or 0.0, each.ask or math.inf, share * max(each.volume or 0, each.open_interest or 0)
            )
            for each in (chain.quotes if chain else ())
            if each.expiry in live and (each.bid or 0) <= (each.ask or math.inf)
        }
        return _Board(chain.as_of if chain else order.as_of, quotes, desk.settings.max_quote_age, fee)

    def _stocks(self, order: Order) -> _Board:
        """At the closes of the strategy's forward test, with its costs as a spread."""
        from hmas.engines.research.settings import ResearchSettings

        book, research = (
            Book(self.store, f"forward:{order.subject}"),
            self.project.config.section("research", ResearchSettings()),
        )
        marks, half = (
            {leg.symbol: mark for leg in order.legs if (mark := book.last_price(leg.symbol))},
            research.costs + research.slippage,
        )
        quotes = {
            symbol: _Quote(mark.price * (1 - half), mark.price * (1 + half), math.inf) for symbol, mark in marks.items()
        }
        at = max((datetime.fromisoformat(mark.time) for mark in marks.values()), default=order.as_of)
        return _Board(at, quotes, STALE_AFTER, 0)


def settlement_key(tag: str) -> str:
    return f"settlement {tag}"


def _prices(order: Order, board: _Board) -> list[float]:
    return [board.quotes[leg.symbol].ask if leg.quantity > 0 else board.quotes[leg.symbol].bid for leg in order.legs]
