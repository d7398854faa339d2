"""What a venue is asked, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from hmas.engines.market.ledger.model import Leg


@dataclass(frozen=True)
class OrderLeg:
    symbol: str
    quantity: float
    """For one lot. Negative to sell."""
    limit: float
    multiplier: float


@dataclass(frozen=True, kw_only=True)
class Order:
    """Whole lots of all its legs, for no more than the net of their limits. What cannot be filled is cancelled."""

    key: str
    """The proposal's hash. A venue takes each key once."""
    book: str
    tag: str
    instrument: Literal["option", "stock"]
    subject: str
    """The underlying, or the strategy."""
    legs: tuple[OrderLeg, ...]
    lots: int
    as_of: datetime
    is_replay: bool


@dataclass(frozen=True, kw_only=True)
class VenueReport:
    """All that has come of one order, or a settlement."""

    key: str
    book: str
    tag: str
    status: Literal["working", "filled", "partial", "rejected", "settled"]
    at: datetime
    fills: tuple[Leg, ...] = ()
    reason: str = ""


class Venue(Protocol):
    """It is made from a project and its store. Any exception halts trading."""

    def place(self, order: Order) -> None:
        """An order whose key it has seen changes nothing."""

    def reports(self) -> Iterable[VenueReport]:
        """The latest on everything that it has done."""
