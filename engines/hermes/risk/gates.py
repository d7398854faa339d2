"""The trading plan's gates. They see numbers that code has worked out, and no text of a model or a headline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hmas.engines.hermes.settings import Limits, TradingPlan
from hmas.harness.gates import GateResult


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """What a gate on "proposal" is given. None is a figure that is missing."""

    kind: str
    """`open`, `close` or `allocate`."""
    subject: str
    plan: TradingPlan
    regime: str | None = None
    equity: float | None = None
    max_loss: float | None = None
    """Infinite if it has no limit."""
    at_risk: Mapping[str, float] = field(default_factory=dict)
    """The worst losses of the open positions, by underlying."""
    month_loss: float | None = None
    """The deepest that the month has been, as a share of the equity at its start."""
    days: float | None = None
    weight: float | None = None
    released: float | None = None
    missing: str | None = None
    """Why the book's figures are."""
    stale: str | None = None
    """Why its quotes no longer describe the market."""
    conflict: str | None = None
    """How the book differs from what the proposal takes it to be."""


@dataclass(frozen=True)
class _Gate:
    name: str
    kinds: tuple[str, ...]
    rule: Callable[[Exposure], GateResult]
    fault: Mapping[str, Any]

    def applies_to(self, exposure: Exposure) -> bool:
        return exposure.kind in self.kinds

    def check(self, exposure: Exposure) -> GateResult:
        return self.rule(exposure)

    def planted(self, scratch: Path) -> Exposure:
        sound = {"regime": "calm", "equity": 100.0, "max_loss": 1.0, "month_loss": 0.0, "days": 30.0}
        return Exposure(kind=self.kinds[0], subject="planted", plan=TradingPlan(), **{**sound, **self.fault})


def _decided(holds: bool, words: str) -> GateResult:
    """Each test is written so that a NaN fails it."""
    return GateResult.passed(words) if holds else GateResult.failed(words)


def _missing(exposure: Exposure) -> GateResult:
    if exposure.plan.limits(exposure.regime) is None:
        return GateResult.undecided("the regime is not known")
    return GateResult.undecided(exposure.missing or "a figure is missing")


def _within(what: str, loss: float, share: float, equity: float) -> tuple[bool, str]:
    return loss <= share * equity, f"{what} {loss:,.0f}; the limit is {share * equity:,.0f} ({share:.1%})"


def _limits(exposure: Exposure) -> Limits | None:
    return exposure.plan.limits(exposure.regime)


def _size(exposure: Exposure) -> GateResult:
    if not (limits := _limits(exposure)) or exposure.max_loss is None or exposure.equity is None:
        return _missing(exposure)
    return _decided(*_within("it can lose", exposure.max_loss, limits.size, exposure.equity))


def _concentration(exposure: Exposure) -> GateResult:
    if not (limits := _limits(exposure)) or exposure.max_loss is None or exposure.equity is None:
        return _missing(exposure)
    own, every = (
        exposure.max_loss + each for each in (exposure.at_risk.get(exposure.subject, 0), sum(exposure.at_risk.values()))
    )
    holds, words = _within(f"with it, {exposure.subject} can lose", own, limits.concentration, exposure.equity)
    all_hold, of_all = _within("with it, the book can lose", every, limits.total, exposure.equity)
    return _decided(holds and all_hold, words if all_hold else of_all)


def _monthly_loss(exposure: Exposure) -> GateResult:
    if exposure.month_loss is None:
        return _missing(exposure)
    limit = exposure.plan.monthly_loss
    return _decided(
        exposure.month_loss < limit, f"the month has been down {exposure.month_loss:.1%}; the limit is {limit:.1%}"
    )


def _duration(exposure: Exposure) -> GateResult:
    if not (limits := _limits(exposure)) or exposure.days is None:
        return _missing(exposure)
    words = f"it runs {exposure.days:.1f} days; the plan allows {limits.min_days} to {limits.max_days}"
    return _decided(limits.min_days <= exposure.days <= limits.max_days, words)


def _book(exposure: Exposure) -> GateResult:
    return _decided(exposure.conflict is None, exposure.conflict or "the book is as it takes it to be")


def _quotes(exposure: Exposure) -> GateResult:
    return _decided(exposure.stale is None, exposure.stale or "its quotes still hold")


def _released(exposure: Exposure) -> GateResult:
    if exposure.weight is None or exposure.released is None:
        return GateResult.undecided("its weight is not known")
    return _decided(
        exposure.weight <= exposure.released, f"it takes {exposure.weight:.2%}; {exposure.released:.2%} is released"
    )


size = _Gate("trade-size", ("open",), _size, {"max_loss": 3.0})
concentration = _Gate("trade-concentration", ("open",), _concentration, {"at_risk": {"planted": 5.5}})
monthly_loss = _Gate("monthly-loss", ("open",), _monthly_loss, {"month_loss": 0.07})
duration = _Gate("trade-duration", ("open",), _duration, {"days": 90.0})
book = _Gate("trade-book", ("open", "close", "allocate"), _book, {"conflict": "the position has changed"})
quotes = _Gate("fresh-quotes", ("open",), _quotes, {"stale": "its quotes are old"})
released = _Gate("released-capital", ("allocate",), _released, {"weight": 0.2, "released": 0.1})
