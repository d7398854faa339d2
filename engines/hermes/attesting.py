"""Expected value as an attested computation: the desk works it out, and works it out again to check the receipt."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hmas.engines.desk.analysis.smile import smile_of
from hmas.engines.desk.analysis.surface import Surface
from hmas.engines.desk.artifacts.chains import Smile
from hmas.engines.desk.artifacts.plans import Plan
from hmas.engines.desk.artifacts.shelf import document
from hmas.engines.desk.structures.payoff import Payoff
from hmas.engines.desk.structures.picking import Unbuildable, legs_of
from hmas.engines.desk.structures.plans import plan_of
from hmas.engines.hermes.playbooks import Playbook
from hmas.engines.hermes.workplace import Hermes
from hmas.harness.gates import GateResult, GateStatus
from hmas.harness.text import listing

COMPUTATION = "hmas.hermes.expected-value/1"
HISTORY = 253
"""Closes, for the realised volatility."""

_OTHER_NAMES = {
    **dict.fromkeys(("worst_loss", "maximum_loss", "worst_case", "lose_at_most"), "max_loss"),
    **dict.fromkeys(("best_profit", "maximum_profit", "best_case"), "max_profit"),
    **dict.fromkeys(("expected_profit", "ev"), "expected_value"),
    "chance_of_profit": "probability_of_profit",
}
_SPANS = (21, 63, 252)


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """Of these, a model chooses the playbook and nothing else."""

    underlying: str
    chain: str | None
    """The digest of the quotes."""
    playbook: Playbook
    lots: int
    fee: float
    closes: tuple[float, ...] = ()
    closes_a_year: int = 252
    stated_volatility: float | None = None
    """With neither this nor closes, it is the one implied at the money."""


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """Of the price at expiry. Its mean is the forward, so it has no view of the direction."""

    family: Literal["lognormal"] = "lognormal"
    forward: float
    volatility: float
    source: Literal["stated", "realised", "implied"]


@dataclass(frozen=True, kw_only=True)
class Figures:
    """In money, for all of the lots, held to expiry and after friction."""

    expected_value: float
    friction: float
    deviation: float
    probability_of_profit: float
    max_loss: float | None
    max_profit: float | None
    """None if it has no limit."""
    cost: float
    """At the quotes' far side, before fees. A credit is negative."""
    days: float
    implied_volatility: float


@dataclass(frozen=True, kw_only=True)
class Receipt:
    computation: str = COMPUTATION
    parameters: Parameters
    distribution: Distribution
    plan: Plan
    """Of one lot."""
    figures: Figures

    @property
    def quotable(self) -> dict[str, Any]:
        """All that a proposal may say in figures."""
        plan, figures = self.plan, vars(self.figures) | {"days": round(self.figures.days)}
        named = {name: "none" if value is None else value for name, value in figures.items()}
        named |= {other: named[name] for other, name in _OTHER_NAMES.items()}
        numbers = (*(leg.terms.strike for leg in plan.legs if leg.terms), *plan.breakevens, abs(self.figures.cost))
        return {
            **named,
            "underlying": plan.underlying,
            "expiry": str(plan.expiry),
            "playbook": self.parameters.playbook.name,
            "lots": self.parameters.lots,
            "spot": plan.spot,
            "volatility": self.distribution.volatility,
            **{f"level_{chr(97 + place)}": number for place, number in enumerate(numbers)},
        }


def compute(surface: Surface, parameters: Parameters) -> Receipt:
    """Raises Unbuildable if the chain lacks what the playbook needs."""
    playbook, lots = parameters.playbook, parameters.lots
    plan, smile = _one_lot(surface, playbook)
    payoff = Payoff(plan.legs)
    if plan.friction.cost is None or smile is None:
        raise Unbuildable(f"Its friction is not known: {plan.friction.reason}.")
    distribution = _distribution(parameters, payoff.first.forward, smile.at_the_money)
    friction = plan.friction.cost + parameters.fee * sum(abs(leg.quantity) for leg in plan.legs)
    profits, weights = payoff.outcomes(distribution.volatility)
    profits = plan.multiplier * profits - friction
    mean = float(np.average(profits, weights=weights))
    return Receipt(
        parameters=parameters,
        distribution=distribution,
        plan=plan,
        figures=Figures(
            expected_value=lots * mean,
            friction=lots * friction,
            deviation=lots * math.sqrt(np.average((profits - mean) ** 2, weights=weights)),
            probability_of_profit=float(np.average(profits > 0, weights=weights)),
            max_loss=None if isinstance(plan.worst, str) else lots * (friction - plan.worst),
            max_profit=None if isinstance(plan.best, str) else lots * (plan.best - friction),
            cost=lots * (plan.cost + plan.friction.cost),
            days=payoff.first.years * 365,
            implied_volatility=smile.at_the_money,
        ),
    )


@functools.lru_cache(maxsize=64)
def _one_lot(surface: Surface, playbook: Playbook) -> tuple[Plan, Smile | None]:
    """It is most of the work, and is the same for any size and any volatility."""
    if not (live := [each for each in surface.chain.expiries if each.days > 0]):
        raise Unbuildable("Every expiry of the chain is over.")
    expiry = min(live, key=lambda each: abs(each.days - playbook.days)).expiry
    legs = legs_of(surface, playbook.structure, expiry, width=playbook.width)
    return plan_of(surface, playbook.structure, legs, stock_spread=0), smile_of(surface, expiry)


def _distribution(parameters: Parameters, forward: float, implied: float) -> Distribution:
    if parameters.stated_volatility:
        return Distribution(forward=forward, volatility=parameters.stated_volatility, source="stated")
    if parameters.closes:
        volatility = _realised(parameters.closes, parameters.closes_a_year)
        return Distribution(forward=forward, volatility=volatility, source="realised")
    return Distribution(forward=forward, volatility=implied, source="implied")


def _realised(closes: Sequence[float], closes_a_year: int) -> float:
    """From the mean variance of the last month, quarter and year."""
    returns = np.diff(np.log(closes))
    return math.sqrt(closes_a_year * np.mean([np.mean(returns[-span:] ** 2) for span in _SPANS]))


def reproduce(hermes: Hermes, receipt: Receipt) -> GateResult:
    """It trusts nothing in the receipt but its parameters."""
    parameters = receipt.parameters
    if (surface := hermes.surface(parameters.underlying, parameters.chain)) is None:
        return GateResult.undecided(f"the quotes {parameters.chain} of {parameters.underlying} are not on the desk")
    if differing := list(_differences(document(receipt), document(compute(surface, parameters)), "receipt")):
        return GateResult.failed(f"computed again, it differs in {listing(differing, most=3)}")
    return GateResult.passed("computed again, it is the same")


def attest(hermes: Hermes, receipt: Receipt) -> GateResult:
    figures = receipt.figures
    if (again := reproduce(hermes, receipt)).status is not GateStatus.PASS:
        return again
    if receipt.plan.friction.verdict == "untradeable":
        return GateResult.failed(f"it is untradeable: {receipt.plan.friction.reason}")
    if figures.max_loss is not None and figures.max_loss <= 0:
        return GateResult.undecided("it seems to risk nothing, which means a bad quote")
    if flaws := [each.text for each in receipt.plan.degradation]:
        return GateResult.undecided(f"its quotes are degraded. {flaws[0].rstrip('.')}")
    least = hermes.plan.least_edge * (figures.max_loss or 0)
    said = f"its expected value after friction is {figures.expected_value:+,.2f}"
    return (
        GateResult.passed(said)
        if figures.expected_value > least
        else GateResult.failed(f"{said}, not above {least:,.2f}")
    )


def _differences(stated: Any, computed: Any, place: str) -> Iterator[str]:
    """Two machines may differ in the last digits. The wording of notes is no part of the computation."""
    if isinstance(stated, dict) and isinstance(computed, dict):
        for key in (key for key in computed if key not in ("notes", "reason", "text")):
            yield from _differences(stated.get(key), computed[key], key)
    elif isinstance(stated, list) and isinstance(computed, list) and len(stated) == len(computed):
        for pair in zip(stated, computed, strict=True):
            yield from _differences(*pair, place)
    elif isinstance(stated, float) and isinstance(computed, float):
        yield from [place] * (not math.isclose(stated, computed, rel_tol=1e-7, abs_tol=1e-5))
    elif stated != computed:
        yield place
