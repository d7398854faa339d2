"""`[hermes]` in the configuration: the trading plan."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import ClassVar, Literal

from hmas.harness.durations import Duration

_STRICT = {"extra": "forbid", "allow_inf_nan": False}

LOWEST_VOLATILITY, HIGHEST_VOLATILITY = 0.01, 5

LOCK = "hermes.lock"

OPTIONS, STRATEGIES = "hermes", "hermes:strategies"
"""Hermes' books in the paper ledger."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Worst losses, as shares of the equity."""

    __pydantic_config__: ClassVar = _STRICT

    size: float = 0.02
    concentration: float = 0.06
    total: float = 0.2
    min_days: int = 7
    max_days: int = 60

    def __post_init__(self) -> None:
        if not all(0 <= share <= 1 for share in (self.size, self.concentration, self.total)):
            raise ValueError("size, concentration and total are fractions from 0 to 1, such as 0.02")
        if not 0 <= self.min_days <= self.max_days:
            raise ValueError("min_days must be from 0 to max_days")


@dataclass(frozen=True, kw_only=True)
class StressedLimits(Limits):
    size: float = 0.01
    concentration: float = 0.03
    total: float = 0.1
    max_days: int = 45


@dataclass(frozen=True, kw_only=True)
class TradingPlan:
    __pydantic_config__: ClassVar = _STRICT

    capital: float = 1_000_000
    monthly_loss: float = 0.06
    most_lots: int = 20
    least_edge: float = 0
    """The expected value that a trade must exceed, as a share of its worst loss."""
    fee: float = 0.65
    """For each contract."""
    volatility: Literal["realised", "implied"] | float | None = None
    """A number is the owner's own forecast. None is realised where the prices are the underlying's, else implied."""
    expires_after: Duration = timedelta(hours=18)
    calm: Limits = field(default_factory=Limits)
    stressed: StressedLimits = field(default_factory=StressedLimits)

    def __post_init__(self) -> None:
        if not 0 < self.capital < 1e15 or self.most_lots < 1:
            raise ValueError("capital and most_lots must be above 0")
        if not 0 < self.monthly_loss <= 1 or self.least_edge < 0 or self.fee < 0:
            raise ValueError("monthly_loss is a fraction such as 0.06, and least_edge and fee cannot be negative")
        if isinstance(self.volatility, float) and not LOWEST_VOLATILITY <= self.volatility <= HIGHEST_VOLATILITY:
            raise ValueError("volatility is realised, implied, or an annual fraction such as 0.18")
        if self.expires_after > timedelta(days=7):
            raise ValueError("expires_after must be at most 7d")

    def limits(self, regime: str | None) -> Limits | None:
        return {"calm": self.calm, "stressed": self.stressed}.get(regime or "")
