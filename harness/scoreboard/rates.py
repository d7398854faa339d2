"""Rates with their intervals, and how well probabilities match what happened."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

CHANCE = 0.5

_Z = 1.959963984540054  # The normal distribution's 97.5th percentile.
_BINS = 10


class Case(NamedTuple):
    """A probability that something would hold, and whether it did."""

    p: float
    held: bool


@dataclass(frozen=True)
class Rate:
    """`low` and `high` are the 95% Wilson interval."""

    count: int
    total: int
    rate: float
    low: float
    high: float

    @classmethod
    def of(cls, events: Iterable[bool]) -> Self | None:
        """None if there are none."""
        every = list(events)
        if not every:
            return None
        count, total = sum(every), len(every)
        return cls(count, total, count / total, _lower_bound(count, total), 1 - _lower_bound(total - count, total))

    @property
    def interval(self) -> str:
        return f"{percent(self.low)} to {percent(self.high)}"


@dataclass(frozen=True)
class Bin:
    stated: float
    """The mean of its probabilities."""
    held: Rate


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def brier(cases: Sequence[Case]) -> float | None:
    return math.fsum((p - held) ** 2 for p, held in cases) / len(cases) if cases else None


def reliability(cases: Iterable[Case]) -> tuple[Bin, ...]:
    """By tenths of probability, each with its upper edge. Empty ones are left out."""
    bins: dict[int, list[Case]] = {}
    for case in cases:
        bins.setdefault(max(math.ceil(round(case.p * _BINS, 9)), 1), []).append(case)
    return tuple(
        Bin(math.fsum(case.p for case in members) / len(members), held)
        for _, members in sorted(bins.items())
        if (held := Rate.of(case.held for case in members))
    )


def _lower_bound(count: int, total: int) -> float:
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return (count + _Z**2 / 2 - spread) / (total + _Z**2) if count else 0.0
