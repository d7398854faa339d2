"""Claims of how much something changed, set against two measurements of it."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hmas.harness.skeptic.quantities import Quantity, quantities_in

_AMOUNT = r"(?P<amount>twice|half|(?:\d+(?:\.\d+)?|[a-z]+)(?: ?[x×]| times| ?%| percent))"
_AT_LEAST = r"(?P<at_least>(?:at least|more than|over) )?(?:(?:about|around|roughly|nearly|almost) )?"
_FALLS = "fell|dropped|decreased|shrank|reduced|cut|down|less|smaller|lower|fewer"
_COMPARED = re.compile(
    rf"\b{_AT_LEAST}{_AMOUNT} (?:as )?"
    r"(?P<way>fast|quick|speed-?up|slow|long|large|big|much|high|less|smaller|lower|fewer)(?:e?r)?\b",
    re.I,
)
_MOVED = re.compile(rf"\b(?P<way>{_FALLS}|rose|grew|increased|up)(?: \w+){{0,3}}? by {_AT_LEAST}{_AMOUNT}", re.I)
_NAMED = re.compile(rf"\b{_AT_LEAST}(?P<amount>doubled|tripled|halved)\b(?P<way>)", re.I)
_FACTORS = {"twice": 2.0, "half": 0.5, "doubled": 2.0, "tripled": 3.0, "halved": 0.5}
_OLD = re.compile(r"\b(?:before|old|base(?:line)?|previous\w*|from|original|main|master|Removed)\b", re.I)
_NEW = re.compile(r"\b(?:after|new|now|to|patched|optimi[sz]ed|current)\b", re.I)
_A_RATE = re.compile(r" ?[a-z]* ?(?:/ ?s(?:ec)?|per sec(?:ond)?|[rqf]ps)\b", re.I)
_MAY_BE_OFF_BY = 0.12
_MOST_MEASUREMENTS = 60


@dataclass(frozen=True)
class ClaimedChange:
    words: str
    span: range
    factor: float
    """The new figure over the old."""
    is_of_speed: bool
    """Then the factor is of the speed, and a time goes the other way."""
    at_least: bool

    def is_shown_by(self, quantities: Sequence[Quantity]) -> bool:
        claimed = math.log(self.factor)
        for old, new in measured_pairs(quantities):
            if self.is_of_speed and not (_is_a_rate(old) or old.dimension == "time"):
                continue
            seen = math.log(new.value / old.value) * (-1 if self.is_of_speed and not _is_a_rate(old) else 1)
            is_beyond = self.at_least and claimed and seen / claimed > 1
            if is_beyond or abs(seen - claimed) <= min(_MAY_BE_OFF_BY, abs(claimed) / 5):
                return True
        return False


def changes_in(claim: str) -> list[ClaimedChange]:
    """Such as "twice as fast", "30% smaller", "fell by 25%" and "halved"."""
    found = []
    for match in (match for pattern in (_COMPARED, _MOVED, _NAMED) for match in pattern.finditer(claim)):
        if factor := _factor(match["amount"].lower(), way := match["way"].lower()):
            is_of_speed = way.startswith(("fast", "quick", "speed", "slow"))
            found.append(ClaimedChange(match[0], range(*match.span()), factor, is_of_speed, bool(match["at_least"])))
    return found


def measured_pairs(quantities: Sequence[Quantity], *, marked_only: bool = False) -> Iterator[tuple[Quantity, Quantity]]:
    """Like figures, as old and new. The first is the old one, unless the words before them say otherwise."""
    measured = [each for each in quantities if each.value > 0 and each.digits][:_MOST_MEASUREMENTS]
    for first, second in itertools.combinations(measured, 2):
        ages = _age(first), _age(second)
        is_marked = ages[0] != ages[1]
        is_alike = (first.dimension, _is_a_rate(first)) == (second.dimension, _is_a_rate(second))
        is_a_measure = first.dimension or _is_a_rate(first) or (first.label and first.label == second.label)
        if is_alike and (is_marked or (is_a_measure and not marked_only)):
            yield (first, second) if ages[0] <= ages[1] else (second, first)


def _factor(amount: str, way: str) -> float | None:
    falls = way == "slow" or re.fullmatch(_FALLS, way)
    if not (value := _FACTORS.get(amount) or next((each.value for each in quantities_in(amount)), 0)) > 0:
        return None
    if amount.endswith(("%", "percent")):
        return 1 + value if not falls else 1 / (1 + value) if way == "slow" else max(1 - value, 1e-9)
    return 1 / value if falls else value


def _age(quantity: Quantity) -> int:
    """-1 for old and 1 for new, by the nearest such word before it."""
    before = quantity.line[: quantity.start]
    old, new = (max((found.end() for found in pattern.finditer(before)), default=0) for pattern in (_OLD, _NEW))
    return (new > old) - (old > new)


def _is_a_rate(quantity: Quantity) -> bool:
    return bool(_A_RATE.match(quantity.line, quantity.end))
