"""The figures that the gates judge, from the ledger as it stands."""

import math
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta

from hmas.engines.hermes.attesting import Receipt
from hmas.engines.hermes.positions import THE_END, end_of_the_day, holdings, mark, positions
from hmas.engines.hermes.proposals import Filed
from hmas.engines.hermes.risk.gates import Exposure
from hmas.engines.hermes.settings import OPTIONS
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.ledger.book import Book
from hmas.engines.market.ledger.model import Statement
from hmas.harness.durations import span
from hmas.harness.store.chain import timestamp
from hmas.harness.text import listing

_DRIFT = 0.1
"""Of the expected move to expiry."""
_MOMENTS = """
    SELECT time FROM paper_marks WHERE book = ?1 AND time BETWEEN ?2 AND ?3
    UNION SELECT time FROM paper_entries WHERE book = ?1 AND time BETWEEN ?2 AND ?3"""


def book_exposure(hermes: Hermes, underlying: str, regime: str | None, as_of: datetime, *, is_replay: bool) -> Exposure:
    """Before any new trade. It marks the open positions first."""
    now = as_of if is_replay else max(as_of, hermes.now)
    book, end, (held, strangers) = Book(hermes.store, OPTIONS), end_of_the_day(now), positions(hermes)
    at_risk, missing = defaultdict[str, float](float), None
    for position in held:
        mark(hermes, position, end)
        at_risk[position.receipt.plan.underlying] += (
            _worst(position.receipt) * position.lots / position.receipt.parameters.lots
        )
    statement = book.statement(end)
    if over := [each.filed.id for each in held if each.settles <= now]:
        missing = f"the position of proposal {over[0]} has expired. Run `hmas hermes settle {over[0]} --price PRICE`"
    elif uneven := [each.filed.id for each in held if not each.is_whole]:
        missing = f"the position of proposal {uneven[0]} is not whole lots. Run `hmas hermes close {uneven[0]}`"
    elif strangers:
        missing = f"no proposal accounts for {listing(strangers, most=2)} in the book"
    elif stale := [each.symbol for each in statement.positions if each.mark_status != "fresh"]:
        missing = f"{listing(stale, most=1)} cannot be marked. Load a fresh chain"
    later = [fill.time for fill in book.statement(THE_END).fills if fill.time > timestamp(end_of_the_day(as_of))]
    equity = None if missing or statement.equity is None else hermes.plan.capital + statement.equity
    return Exposure(
        kind="open",
        subject=underlying,
        plan=hermes.plan,
        regime=regime,
        equity=equity,
        at_risk=dict(at_risk),
        month_loss=None if equity is None else _month_loss(hermes, book, end),
        missing=missing,
        conflict=f"the book has a fill of {later[-1][:10]}, after these quotes" if later else None,
    )


def with_trade(hermes: Hermes, exposure: Exposure, receipt: Receipt, *, is_replay: bool) -> Exposure:
    age = timedelta() if is_replay else max(hermes.now - receipt.plan.as_of, timedelta())
    days, stale = (
        receipt.figures.days - age / timedelta(days=1),
        None if is_replay else _staleness(hermes, receipt, age),
    )
    return replace(exposure, max_loss=_worst(receipt), days=days, stale=stale)


def _staleness(hermes: Hermes, receipt: Receipt, age: timedelta) -> str | None:
    """A limit price is no guard: what has lost its worth is always cheaper."""
    if age > hermes.desk.settings.max_quote_age:
        return f"its quotes are {span(age)} old"
    plan, newest = receipt.plan, next(hermes.desk.shelf.chains(receipt.plan.underlying), None)
    if not newest or not (attested := hermes.surface(plan.underlying, plan.chain)):
        return "its quotes are no longer on the desk"
    move, usual = (
        newest.spot / attested.chain.spot - 1,
        receipt.figures.implied_volatility * math.sqrt(receipt.figures.days / 365),
    )
    return f"{plan.underlying} has moved {move:+.2%} since its quotes" if abs(move) > _DRIFT * usual else None


def exposure_of(hermes: Hermes, filed: Filed) -> Exposure:
    proposal = filed.proposal
    if proposal.kind == "open":
        exposure = book_exposure(
            hermes, proposal.subject, proposal.regime, proposal.as_of, is_replay=proposal.is_replay
        )
        return (
            with_trade(hermes, exposure, proposal.receipt, is_replay=proposal.is_replay)
            if proposal.receipt
            else exposure
        )
    has_changed = holdings(hermes, proposal.book).get(filed.tag, {}) != proposal.held
    return Exposure(
        kind=proposal.kind,
        subject=proposal.subject,
        plan=hermes.plan,
        weight=proposal.weight,
        released=released_weights(hermes).get(proposal.subject, 0.0) if proposal.kind == "allocate" else None,
        conflict="the position has changed since it was proposed" if has_changed else None,
    )


def released_weights(hermes: Hermes) -> dict[str, float]:
    from hmas.engines.research.capital.allocation import allocate
    from hmas.engines.research.project import Project

    allocation = allocate(Project(**vars(hermes.project)), hermes.store, hermes.signers)
    return {each.strategy: each.weight for each in allocation.strategies}


def lots_that_fit(exposure: Exposure, one_lot: Receipt) -> int:
    """At least one, so that a gate says why none does."""
    if not (limits := exposure.plan.limits(exposure.regime)) or exposure.equity is None or _worst(one_lot) <= 0:
        return 1
    room = min(
        limits.size * exposure.equity,
        limits.concentration * exposure.equity - exposure.at_risk.get(exposure.subject, 0),
        limits.total * exposure.equity - sum(exposure.at_risk.values()),
    )
    return int(min(max(room / _worst(one_lot), 1), exposure.plan.most_lots))


def _worst(receipt: Receipt) -> float:
    return math.inf if receipt.figures.max_loss is None else receipt.figures.max_loss


def _month_loss(hermes: Hermes, book: Book, end: datetime) -> float:
    """At its worst, so that a month that has lost its limit stays closed."""
    start = end.replace(day=1) - timedelta(days=1)
    moments = [
        datetime.fromisoformat(at) for (at,) in hermes.store.rows(_MOMENTS, [OPTIONS, timestamp(start), timestamp(end)])
    ]
    opening, *since = (_profit(book.statement(moment)) for moment in (start, *moments, end))
    return (
        max(0.0, *((opening - each) / capital for each in since))
        if (capital := hermes.plan.capital + opening) > 0
        else 1.0
    )


def _profit(statement: Statement) -> float:
    """A position that had no mark by then counts at its cost."""
    return statement.realised - statement.fees + math.fsum(each.unrealised or 0 for each in statement.positions)
