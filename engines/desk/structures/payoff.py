"""What legs earn, for one share, when the first of them expires. A later one keeps its time value."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import ndtr

from hmas.engines.desk.artifacts.plans import Leg, Terms
from hmas.engines.desk.pricing.black import Floats, option_price
from hmas.harness.errors import InputError

_NOTHING = 1e-9
_NORMAL_GRID = np.linspace(-9, 9, 20_001)


@dataclass(frozen=True)
class Payoff:
    legs: Sequence[Leg]

    @functools.cached_property
    def first(self) -> Terms:
        return min((leg.terms for leg in self.legs if leg.terms), key=lambda terms: terms.years)

    @property
    def survivors(self) -> list[Leg]:
        return [leg for leg in self.legs if leg.terms and leg.terms.years > self.first.years]

    @property
    def cost(self) -> float:
        return math.fsum(leg.quantity * leg.price for leg in self.legs)

    @property
    def slope(self) -> float:
        """Far above every strike. Unless it is 0, the profit or the loss has no limit."""
        return round(math.fsum(leg.quantity for leg in self.legs if leg.kind != "put"), 9)

    @property
    def ceiling(self) -> float:
        """With no slope, the profit is flat from here on, but for a later leg's carry."""
        return 2 * max(leg.terms.strike for leg in self.legs if leg.terms)

    def profit(self, prices: ArrayLike) -> Floats:
        return np.asarray(sum(leg.quantity * self.worth(leg, prices) for leg in self.legs) - self.cost)

    def worth(self, leg: Leg, prices: ArrayLike) -> Floats:
        """A later leg is valued at today's volatility, and at the carry that today's two forwards imply."""
        prices = np.asarray(prices, float)
        if (terms := leg.terms) is None:
            return prices
        intrinsic = np.maximum((prices - terms.strike) * (1 if leg.kind == "call" else -1), 0)
        if (left := terms.years - self.first.years) == 0:
            return np.asarray(intrinsic)
        if terms.volatility is None:
            raise InputError(
                f"{leg.symbol} outlives the other legs, and has no volatility to value it by. Choose another."
            )
        value = option_price(
            is_call=leg.kind == "call",
            forward=prices * terms.forward / self.first.forward,
            strike=terms.strike,
            years=left,
            volatility=terms.volatility,
            rate=(terms.rate * terms.years - self.first.rate * self.first.years) / left,
        )
        return np.maximum(value, intrinsic) if terms.american else value

    def extremes(self) -> tuple[float, float]:
        """The worst and the best. Either may be infinite."""
        profits = self.profit(self._knots)
        return -math.inf if self.slope < 0 else float(profits.min()), math.inf if self.slope > 0 else float(
            profits.max()
        )

    @functools.cached_property
    def breakevens(self) -> tuple[float, ...]:
        knots = self._knots
        if self.slope * (last := float(self.profit(knots[-1]))) <= 0 and self.slope:
            knots = np.append(knots, 2 * (knots[-1] + abs(last / self.slope)))
        changes = np.flatnonzero(np.diff(self.profit(knots) > _NOTHING))
        return tuple(
            round(brentq(lambda price: float(self.profit(price)) - _NOTHING, *knots[at : at + 2]), 6) for at in changes
        )

    def chance_of_profit(self, volatility: float) -> float:
        """If the price at expiry is lognormal around the forward."""
        deviation = volatility * math.sqrt(self.first.years)
        with np.errstate(divide="ignore"):
            below = ndtr(
                np.log(np.array([0, *self.breakevens, math.inf]) / self.first.forward) / deviation + deviation / 2
            )
        starts_in_profit = bool(self.profit(0) > _NOTHING)
        return float(np.diff(below)[0 if starts_in_profit else 1 :: 2].sum())

    def outcomes(self, volatility: float) -> tuple[Floats, Floats]:
        """Profits under that distribution, and their weights."""
        deviation = volatility * math.sqrt(self.first.years)
        prices = self.first.forward * np.exp(deviation * _NORMAL_GRID - deviation**2 / 2)
        return self.profit(prices), np.exp(-(_NORMAL_GRID**2) / 2)

    def expected_profit(self, volatility: float) -> float:
        profits, weights = self.outcomes(volatility)
        return float(np.average(profits, weights=weights))

    @functools.cached_property
    def _knots(self) -> Floats:
        """With one expiry, the profit is a straight line from each to the next."""
        strikes = [leg.terms.strike for leg in self.legs if leg.terms]
        return np.union1d(strikes, np.linspace(0, self.ceiling, 4001 if self.survivors else 2))
