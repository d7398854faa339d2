"""`[research]` in the configuration."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import ClassVar

from hmas.harness.durations import Duration

_STRICT = {"extra": "forbid", "allow_inf_nan": False}

MANDATES = ("core", "sleeve")


@dataclass(frozen=True, kw_only=True)
class Core:
    """Its drawdown budget is the gauntlet's limit for the mandate."""

    __pydantic_config__: ClassVar = _STRICT

    max_position: float = 0.25
    max_gross: float = 1.0
    max_strategy: float = 0.5
    """The share of the mandate's capital that one strategy may have."""
    stress_scale: float = 0.5
    news_tilt: float = -0.5
    """By how much of itself exposure changes when confirmed news shows full stress."""

    def __post_init__(self) -> None:
        _require(
            max_position=(self.max_position > 0, "above 0"),
            max_gross=(self.max_gross > 0, "above 0"),
            max_strategy=(0 < self.max_strategy <= 1, "above 0, and at most 1"),
            stress_scale=(0 < self.stress_scale <= 1, "above 0, and at most 1"),
            news_tilt=(-1 < self.news_tilt <= 1, "above -1, and at most 1"),
        )


@dataclass(frozen=True, kw_only=True)
class Sleeve(Core):
    """It never sells short or borrows, so it cannot lose more than its share."""

    share: float = 0.1
    max_position: float = 1.0
    max_strategy: float = 1.0
    stress_scale: float = 1.0
    news_tilt: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        _require(
            share=(0 <= self.share < 1, "from 0 to under 1"),
            max_gross=(self.max_gross <= 1, "at most 1 in the sleeve, or it could lose the core's capital"),
        )


@dataclass(frozen=True, kw_only=True)
class ResearchSettings:
    __pydantic_config__: ClassVar = _STRICT

    prices: str | None = None
    universe: str | None = None
    fundamentals: str | None = None
    data: dict[str, str] = field(default_factory=dict)
    costs: float = 0.0002
    slippage: float = 0.0003
    delisting_return: float = 0.0
    risk_free: float = 0.0
    timeout: Duration = timedelta(seconds=60)
    budget: int = 100
    least_invested: float = 0.2
    max_correlation: float = 0.7
    finalists: int = 20
    forward_weeks: int = 12
    replays: bool = False
    """Whether bars that were history at registration count among those weeks."""
    tranches: int = 4
    tranche_weeks: int = 4
    kelly_fraction: float = 0.25
    least_trades: int = 30
    stuck_after: Duration = timedelta(days=365)
    core: Core = field(default_factory=Core)
    sleeve: Sleeve = field(default_factory=Sleeve)

    def __post_init__(self) -> None:
        rates = {name: (0 <= getattr(self, name) < 0.1, "a fraction from 0 to 0.1") for name in ("costs", "slippage")}
        shares = ("least_invested", "max_correlation", "kelly_fraction")
        counts = ("budget", "finalists", "forward_weeks", "tranches", "tranche_weeks", "least_trades")
        _require(
            **rates,
            **{name: (0 < getattr(self, name) <= 1, "above 0, and at most 1") for name in shares},
            **{name: (getattr(self, name) >= 1, "at least 1") for name in counts},
            delisting_return=(-1 <= self.delisting_return <= 1, "a fraction from -1 to 1"),
            risk_free=(-0.2 < self.risk_free < 0.5, "an annual fraction, such as 0.04"),
            timeout=(self.timeout > timedelta(), "longer than nothing"),
        )

    def mandate(self, name: str) -> Core:
        return self.sleeve if name == "sleeve" else self.core

    def share_of(self, name: str) -> float:
        return self.sleeve.share if name == "sleeve" else 1 - self.sleeve.share


def _require(**rules: tuple[bool, str]) -> None:
    if problems := [f"{name} must be {rule}" for name, (holds, rule) in rules.items() if not holds]:
        raise ValueError("; ".join(problems))
