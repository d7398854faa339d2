"""How a bake-off is decided. It is fixed before the first call."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from hmas.harness.errors import InputError

Item = TypeVar("Item")

_FIRST_TRY = 0.8


@dataclass(frozen=True, kw_only=True)
class Rule:
    alpha: float = 0.05
    """The most that the chance may be of promoting any challenger that is no better."""
    margin: float = 0.0
    """By how much a cheaper challenger may be worse."""
    max_missing: float = 0.1
    seed: int = 0
    stops_early: bool = True

    def __post_init__(self) -> None:
        if not 1e-6 <= self.alpha <= 0.5:
            raise InputError(f"--alpha {self.alpha:g}: give a share from 0.000001 to 0.5, such as 0.05 or 5%.")
        for flag, share in (("--margin", self.margin), ("--max-missing", self.max_missing)):
            if not 0 <= share < 1:
                raise InputError(f"{flag} {share:g}: give a share from 0 to under 1, such as 0.05 or 5%.")

    def level(self, challengers: int, *, earlier_tries: int | None = None) -> float:
        """One comparison's part of `alpha`. However often a challenger tries, its parts add up to no more than one."""
        if earlier_tries is None:
            return self.alpha / challengers
        part = (1 - _FIRST_TRY) / (earlier_tries * (earlier_tries + 1)) if earlier_tries else _FIRST_TRY
        return float(f"{self.alpha / challengers * part:.12g}")

    def in_order(self, tasks: Iterable[Item], unit_of: Callable[[Item], str]) -> list[list[Item]]:
        """The independent units, each with its tasks. The order depends on the seed, and not on that of `tasks`."""
        units: dict[bytes, list[Item]] = {}
        for task in tasks:
            place = hashlib.sha256(f"{self.seed} {unit_of(task)}".encode(errors="replace")).digest()
            units.setdefault(place, []).append(task)
        return [units[place] for place in sorted(units)]

    @property
    def in_words(self) -> str:
        bar = f"better, or cheaper and at most {points(self.margin)} worse" if self.margin else "better"
        return (
            f"Promote a challenger that is {bar}, by a paired one-sided test at {percent(self.alpha)} over all "
            f"challengers, with no more hard fails, and at most {percent(self.max_missing)} of tasks missing. "
            f"The order's seed is {self.seed}."
        )


def percent(share: float) -> str:
    return f"{share * 100:.3g}%"


def points(gap: float) -> str:
    return f"{gap * 100:.3g} points"
