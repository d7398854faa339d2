"""Proposals that need no idea: to close a position, and to bring a strategy to its released weight."""

from datetime import datetime

from hmas.engines.hermes.execution.model import OrderLeg
from hmas.engines.hermes.positions import THE_END, holdings, position_of
from hmas.engines.hermes.proposals import Filed, Proposal, expiry_of, file_proposal, filed
from hmas.engines.hermes.risk.exposure import released_weights
from hmas.engines.hermes.settings import STRATEGIES
from hmas.engines.hermes.workplace import Hermes, Refused
from hmas.engines.market.ledger.book import STALE_AFTER, Book
from hmas.harness.durations import span
from hmas.harness.store.chain import timestamp

_TOLERANCE = 0.005
"""Of a stock's price, between the proposal and the fill."""
_DUST = 0.001
"""Of a strategy's capital. A smaller change is not worth an order."""


def propose_close(hermes: Hermes, id: int) -> Filed:
    """Of what is held, whatever was ordered. An option that nobody bids for is given away."""
    position = position_of(hermes, id)
    plan, is_replay = position.receipt.plan, position.filed.proposal.is_replay
    if not (chain := next(hermes.desk.shelf.chains(plan.underlying), None)):
        raise Refused(f"No chain of {plan.underlying} is loaded. Run `hmas desk chain FILE`.")
    if (chain.as_of if is_replay else hermes.now) >= position.settles:
        raise Refused(f"It has expired. Run `hmas hermes settle {id} --price PRICE`.")
    if (expires := expiry_of(hermes, chain.as_of, is_replay=is_replay)) <= hermes.now:
        raise Refused(f"The quotes of {plan.underlying} are {span(hermes.now - chain.as_of)} old. Load a fresh chain.")
    quotes, lots, legs = (
        {quote.symbol: quote for quote in chain.quotes},
        round(position.lots) if position.is_whole else 1,
        [],
    )
    for symbol, quantity in position.held.items():
        if not (quote := quotes.get(symbol)) or (quantity < 0 and not quote.ask):
            raise Refused(f"The newest chain of {plan.underlying} has no quote for {symbol}. Load one that has.")
        legs.append(
            OrderLeg(symbol, -quantity / lots, (quote.bid if quantity > 0 else quote.ask) or 0.0, plan.multiplier)
        )
    proposal = Proposal(
        kind="close",
        subject=plan.underlying,
        as_of=chain.as_of,
        is_replay=is_replay,
        expires=expires,
        legs=tuple(legs),
        lots=lots,
        closes=id,
        held=position.held,
    )
    return _filed_once(hermes, proposal)


def propose_allocations(hermes: Hermes) -> list[Filed]:
    """Each strategy's forward book, scaled to its weight. One that has lost its weight is sold."""
    weights, held = released_weights(hermes), holdings(hermes, STRATEGIES)
    found = (
        _allocation(hermes, name, weights.get(name, 0.0), held.get(name, {})) for name in sorted({*weights, *held})
    )
    return [_filed_once(hermes, each) for each in found if each]


def _allocation(hermes: Hermes, strategy: str, weight: float, held: dict[str, float]) -> Proposal | None:
    if not weight and not held:
        return None
    book = Book(hermes.store, f"forward:{strategy}")
    model, capital = book.statement(THE_END), weight * hermes.plan.capital
    if weight and not (model.equity or 0) > 0:
        raise Refused(f"The forward book of {strategy} cannot be valued. Run `hmas research forward`.")
    wanted = {each.symbol: round(each.quantity * capital / (model.equity or 1), 4) for each in model.positions}
    legs, times = [], []
    for symbol in sorted({*wanted, *held}):
        if not (mark := book.last_price(symbol)):
            raise Refused(f"The forward book of {strategy} has no price for {symbol}. Run `hmas research forward`.")
        change = wanted.get(symbol, 0) - held.get(symbol, 0)
        if change and (abs(change) * mark.price >= _DUST * capital or not wanted.get(symbol)):
            legs.append(
                OrderLeg(symbol, change, round(mark.price * (1 + _TOLERANCE * (1 if change > 0 else -1)), 6), 1)
            )
            times.append(datetime.fromisoformat(mark.time))
    if not legs:
        return None
    return Proposal(
        kind="allocate",
        subject=strategy,
        as_of=max(times),
        is_replay=hermes.now - max(times) > STALE_AFTER,
        expires=hermes.now + hermes.plan.expires_after,
        legs=tuple(legs),
        weight=weight,
        held=held,
    )


def _filed_once(hermes: Hermes, proposal: Proposal) -> Filed:
    """Asking twice gives the one that is still open."""
    open_ones = """
        SELECT id FROM proposals p WHERE subject = ? AND expires > ? AND hash NOT IN (SELECT key FROM venue_orders)
        AND NOT EXISTS (SELECT 1 FROM proposal_decisions WHERE proposal = p.id AND decision != 'approve')"""
    same = ("kind", "as_of", "legs", "lots", "closes", "held")
    for (id,) in hermes.store.rows(open_ones, [proposal.subject, timestamp(hermes.now)]):
        if all(
            getattr((earlier := filed(hermes.store, id)).proposal, name) == getattr(proposal, name) for name in same
        ):
            return earlier
    return file_proposal(hermes, proposal)
