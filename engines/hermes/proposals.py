"""A proposal is all that a person signs. Its hash is that of its stored text."""

import hashlib
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from hmas.engines.desk.artifacts.plans import Leg
from hmas.engines.desk.artifacts.shelf import adapter
from hmas.engines.hermes.attesting import Receipt
from hmas.engines.hermes.execution.model import OrderLeg
from hmas.engines.hermes.settings import OPTIONS, STRATEGIES
from hmas.engines.hermes.workplace import Hermes
from hmas.harness.errors import InputError
from hmas.harness.store.chain import timestamp
from hmas.harness.store.store import Store
from hmas.harness.text import plural


@dataclass(frozen=True, kw_only=True)
class Proposal:
    kind: Literal["open", "close", "allocate"]
    subject: str
    """The underlying, or the strategy."""
    as_of: datetime
    """Of its quotes."""
    is_replay: bool
    expires: datetime
    legs: tuple[OrderLeg, ...]
    lots: int = 1
    regime: str | None = None
    receipt: Receipt | None = None
    rationale: str = ""
    author: str | None = None
    """Of the rationale, if a model wrote it."""
    closes: int | None = None
    """The proposal whose position it closes."""
    weight: float | None = None
    """A strategy's share of the capital."""
    held: dict[str, float] = field(default_factory=dict)
    """The position that it starts from."""
    nonce: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def book(self) -> str:
        return STRATEGIES if self.kind == "allocate" else OPTIONS

    def lines(self) -> Iterator[str]:
        """What the signer reads. Code writes every figure."""
        if receipt := self.receipt:
            what = f"{plural(self.lots, 'lot')} of {receipt.parameters.playbook.name}"
            yield f"Open {what} on {self.subject}, and hold to {receipt.plan.expiry}."
        elif self.kind == "close":
            yield f"Close the position of proposal {self.closes} on {self.subject}."
        else:
            yield f"Bring the strategy {self.subject} to {self.weight:.2%} of the capital."
        for leg in self.legs:
            side = "Buy" if leg.quantity > 0 else "Sell"
            yield f"  {side} {abs(leg.quantity) * self.lots:,.10g} {leg.symbol} at {leg.limit:,.8g}"
        if self.kind == "close":
            paid = self.lots * sum(leg.quantity * leg.limit * leg.multiplier for leg in self.legs)
            yield f"That {'costs' if paid > 0 else 'brings'} {abs(paid):,.2f}, before fees."
        if receipt:
            yield from _attested(receipt, self.regime)
        yield f"The quotes are of {self.as_of.astimezone(UTC):%Y-%m-%d %H:%M}Z{': this is a replay' * self.is_replay}."


@dataclass(frozen=True)
class Filed:
    id: int
    hash: str
    proposal: Proposal

    @property
    def tag(self) -> str:
        """Of its position in the ledger."""
        return self.proposal.subject if self.proposal.kind == "allocate" else str(self.proposal.closes or self.id)


def expiry_of(hermes: Hermes, quoted: datetime, *, is_replay: bool) -> datetime:
    """A proposal in options does not outlive its quotes."""
    latest = hermes.now + hermes.plan.expires_after
    return latest if is_replay else min(latest, quoted + hermes.desk.settings.max_quote_age)


def file_proposal(hermes: Hermes, proposal: Proposal, *, run: int | None = None) -> Filed:
    text = adapter(Proposal).dump_json(proposal).decode()
    row = {"run": run, "kind": proposal.kind, "subject": proposal.subject, "book": proposal.book}
    with hermes.store.database.transaction(write=True):
        id = hermes.store.append(
            "proposals", {**row, "expires": timestamp(proposal.expires), "hash": _hash(text), "document": text}
        ).id
        hermes.monitor.notice("proposal", f"proposal {id}", f"{next(proposal.lines())} `hmas hermes show {id}` has it.")
    return Filed(id, _hash(text), proposal)


def filed(store: Store, id: int) -> Filed:
    """Its hash is worked out anew, so no signature holds for a text that was altered."""
    for (text,) in store.rows("SELECT document FROM proposals WHERE id = ?", [id]):
        return Filed(id, _hash(text), adapter(Proposal).validate_json(text))
    raise InputError(f"There is no proposal {id}. `hmas hermes status` lists them.")


def order_leg(leg: Leg, multiplier: float) -> OrderLeg:
    """At the far side of its quote, as the receipt has it."""
    return OrderLeg(leg.symbol, leg.quantity, (leg.ask if leg.quantity > 0 else leg.bid) or 0.0, multiplier)


def _attested(receipt: Receipt, regime: str | None) -> Iterator[str]:
    figures, distribution = receipt.figures, receipt.distribution
    loss, profit = ("unlimited" if each is None else f"{each:,.2f}" for each in (figures.max_loss, figures.max_profit))
    yield (
        f"Expected value {figures.expected_value:+,.2f}, after friction of {figures.friction:,.2f}. Chance of profit "
        f"{figures.probability_of_profit:.0%}; worst loss {loss}; best profit {profit}."
    )
    yield (
        f"That takes the price to be lognormal about {distribution.forward:,.2f}, at the {distribution.source} "
        f"volatility of {distribution.volatility:.1%}. The regime is {regime}."
    )
    if distribution.source == "implied":
        yield "At the market's own volatility, a positive value reflects the smile, and is no edge."


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
