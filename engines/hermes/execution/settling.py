"""Settle an expired position at the paper venue."""

from datetime import datetime

from hmas.engines.desk.chains.contracts import NEW_YORK
from hmas.engines.desk.paper.valuing import closing_prices
from hmas.engines.desk.requests import CloseRequest
from hmas.engines.hermes.execution.executor import venue_name, watched
from hmas.engines.hermes.execution.paper import PaperVenue, settlement_key
from hmas.engines.hermes.execution.reconciling import last_report, reconcile
from hmas.engines.hermes.execution.settings import PAPER
from hmas.engines.hermes.positions import Position, mark, position_of
from hmas.engines.hermes.proposals import filed
from hmas.engines.hermes.workplace import Hermes, Refused
from hmas.engines.market.ledger.model import Leg
from hmas.harness.errors import InputError


def settle(hermes: Hermes, id: int, price: float | None, now: datetime) -> str:
    """With no price, at the spot of a chain from the evening of its expiry. Settling again corrects the price."""
    plan = (position := _settled(hermes, id) or position_of(hermes, id)).receipt.plan
    if position.settles > now:
        raise Refused(f"It does not settle until {plan.expiry}. `hmas hermes close {id}` proposes to close it.")
    if venue_name(hermes) != PAPER:
        raise Refused("The venue settles its own positions. Run `hmas hermes reconcile`.")
    as_of = f"{min(now, hermes.now).astimezone(NEW_YORK):%Y-%m-%d %H:%M:%S}"
    try:
        worth = closing_prices(hermes.desk, plan, CloseRequest(id=id, settlement=price, as_of=as_of))
    except InputError as error:
        raise InputError(str(error).replace("--settlement", "--price")) from None
    mark(hermes, position, position.settles)
    prices = dict(zip((leg.symbol for leg in plan.legs), worth.of_legs or (), strict=True))
    fills = [Leg(symbol, -quantity, prices[symbol], plan.multiplier) for symbol, quantity in position.held.items()]
    with watched(hermes):
        (venue := PaperVenue(hermes.project, hermes.store)).settle(str(id), fills, worth.at, worth.notes[0].rstrip("."))
        reconcile(hermes, venue)
    return f"{worth.notes[0]} The spot at entry was {plan.spot:,.2f}."


def _settled(hermes: Hermes, id: int) -> Position | None:
    opening, report = filed(hermes.store, id), last_report(hermes.store, settlement_key(str(id)))
    if report and opening.proposal.receipt:
        return Position(opening, opening.proposal.receipt, {fill.symbol: -fill.quantity for fill in report.fills})
    return None
