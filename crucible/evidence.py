"""An anytime-valid test of paired differences, by betting.

Each difference lies between -1 and 1. A gambler stakes a fixed share of their wealth on each being above some value. If
the true gap is no more than that value the game is at best fair, so by Ville's inequality the wealth ever reaches
1/level with a probability of at most `level`. The evidence is the mean wealth over all shares from 0 to 1.
"""

import functools
import itertools
import math
from collections.abc import Callable, Mapping

Counts = Mapping[float, float]
"""How often each difference occurred."""

# Finer near 0, where the stakes are that find a small gap among very many tasks.
_EDGES = (0, 0.004, 0.012, 0.025, *(step / 20 for step in range(1, 21)))
_STAKES = tuple((low + high) / 2 for low, high in itertools.pairwise(_EDGES))
_AT_FIRST = tuple(math.log(high - low) for low, high in itertools.pairwise(_EDGES))

USUAL_DISAGREEMENT = 0.25
"""The share of tasks on which two models are assumed to differ, before any is run."""
_FOUR_IN_FIVE = 0.8416
_TOO_MANY = 1_000_000


class Wager:
    """The evidence, so far, that the gap is above `bar`."""

    def __init__(self, bar: float) -> None:
        self._bar = bar
        self._wealth = _AT_FIRST
        self._evidence = 0.0

    def add(self, difference: float, times: float = 1) -> None:
        if difference != self._bar:
            gains = _gains(difference, self._bar)
            self._wealth = tuple([held + times * gain for held, gain in zip(self._wealth, gains, strict=True)])
            most = max(self._wealth)
            self._evidence = most + math.log(sum([math.exp(held - most) for held in self._wealth]))

    def is_won(self, level: float) -> bool:
        return self._evidence >= -math.log(level)


def is_above(differences: Counts, bar: float, level: float) -> bool:
    wager = Wager(bar)
    for difference, times in differences.items():
        wager.add(difference, times)
    return wager.is_won(level)


def lower_end(differences: Counts, level: float) -> float:
    """The least gap that the test does not rule out."""
    return _least(lambda bar: not is_above(differences, bar, level), -1, 1) if differences else -1.0


def more_needed(differences: Counts, bar: float, level: float) -> float | None:
    """How many more differences like these would show that the gap is above `bar`."""

    def is_shown(factor: float) -> bool:
        return is_above({difference: times * factor for difference, times in differences.items()}, bar, level)

    count = sum(differences.values())
    if not count or not is_shown(most := 1 + _TOO_MANY / count):
        return None
    return 0 if is_shown(1) else count * (_least(is_shown, 1, most) - 1)


def detectable_gap(count: int, bar: float, level: float) -> float | None:
    """The least gap that this many independent tasks find at least four times in five. None if no gap is enough."""

    def is_found(gap: float) -> bool:
        differing = max(USUAL_DISAGREEMENT, abs(gap))
        unlucky = gap - _FOUR_IN_FIVE * math.sqrt((differing - gap**2) / count)
        # Where every difference is a win, bad luck means fewer wins.
        differing = max(USUAL_DISAGREEMENT, abs(unlucky))
        shares = {1.0: (differing + unlucky) / 2, -1.0: (differing - unlucky) / 2, 0.0: 1 - differing}
        return is_above({difference: share * count for difference, share in shares.items()}, bar, level)

    return _least(is_found, bar, 1) if is_found(1) else None


@functools.lru_cache(maxsize=256)
def _gains(difference: float, bar: float) -> tuple[float, ...]:
    """Scaled so that the worst difference, -1, loses the stake and no more."""
    return tuple(math.log1p(stake * (difference - bar) / (1 + bar)) for stake in _STAKES)


def _least(holds: Callable[[float], bool], low: float, high: float) -> float:
    """Where a condition that stays true once it is true begins."""
    while high - low > 1e-7:
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
