"""Compare a claim's numbers with the evidence, in code. A small model takes 12 for 21, and cannot divide."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hmas.harness.skeptic.quantities import Quantity, quantities_in

_QUALIFIER = re.compile(
    r"(?:(?P<below>\b(?:under|below|within|(?:less|fewer|no more) than)|<)"
    r"|(?P<above>\b(?:over|above|more than|at least|exceed(?:s|ing)?)|>)"
    r"|(?P<about>\b(?:about|around|roughly|approximately|nearly|almost|some)|~)) ?(?:an? |[$€£])?$",
    re.I,
)
_FACTOR = re.compile(
    r"\b(?:(?P<twice>twice)|(?P<half>half)|(?P<number>\d+(?:\.\d+)?|[a-z]+)(?P<scale> ?[x×]| times| ?%| percent)) "
    r"(?:as (?:(?P<as_good>fast|quick)|(?P<as_bad>slow|long|large|big|much))"
    r"|(?P<good>faster|quicker|speed-?up)|(?P<less>smaller|less)|(?P<bad>slower|larger|longer))\b",
    re.I,
)
_OLD = re.compile(r"\b(?:before|old|base(?:line)?|previous\w*|was|from|original|main|master)\b", re.I)
_NEW = re.compile(r"\b(?:after|new|now|patched|optimi[sz]ed|current)\b", re.I)
_A_RATE = re.compile(r" ?[a-z]* ?(?:/ ?s(?:ec)?|per sec(?:ond)?|[rqf]ps)\b", re.I)
_NO_AMOUNT = re.compile(r"(?:one|first|second|third)\b|(?<=\b\d{4}[-–/])\d\d\b", re.I)
_ROUGHLY = 0.05
_A_FACTOR_MAY_BE_OFF_BY = 0.12


@dataclass(frozen=True)
class Comparison:
    claim: str
    """With the evidence's own figures in place of those that were rounded, converted or bounded."""
    worked_out: tuple[str, ...] = ()
    """Sentences for the model, which state what code has computed."""
    missing: tuple[str, ...] = ()
    """The claim's numbers that the evidence does not bear out."""


def compare_numbers(claim: str, lines: Sequence[str], known: Sequence[Quantity]) -> Comparison:
    """`lines` are the passage's, and `known` has the numbers of all the evidence."""
    nearby = [(line, each) for line in lines for each in quantities_in(line)]
    worked_out, missing, spans = [], [], []
    for factor in _FACTOR.finditer(claim):
        if (ratio := _ratio_claimed(factor)) and factor[0].lower() not in " ".join(lines).lower():
            spans.append(range(*factor.span()))
            if _has_ratio(nearby, ratio, _qualifier(claim, factor.start())[0], is_speed=not factor["less"]):
                worked_out.append(f"It is now {claim[_qualifier(claim, factor.start())[1] : factor.end()]}.")
            else:
                missing.append(factor[0])
    restated = claim
    for stated in reversed(_stated_in(claim, skipping=spans)):
        qualifier, start = _qualifier(claim, stated.start)
        is_quoted = any(_is_the_same(stated, each) and stated.dimension == each.dimension for _, each in nearby)
        figures = [line[each.start : each.end] for line, each in nearby if _fits(stated, qualifier, each)]
        is_absent = _must_be_shown(stated) and not any(_is_the_same(stated, each) for each in known)
        if _is_contradicted(stated, qualifier, nearby) or (is_absent and not figures):
            missing.append(claim[start : stated.end])
        elif figures and not is_quoted:
            restated = restated[:start] + figures[0] + restated[stated.end :]
    return Comparison(restated, tuple(worked_out), tuple(missing))


def _stated_in(claim: str, *, skipping: Sequence[range]) -> list[Quantity]:
    """Not "one of the first", nor the end of "2018-19"."""
    return [
        each
        for each in quantities_in(claim)
        if not any(each.start in span for span in skipping)
        and (each.dimension or not _NO_AMOUNT.match(claim, each.start))
    ]


def _qualifier(claim: str, place: int) -> tuple[str | None, int]:
    """`below`, `above` or `about`, and where it starts."""
    found = _QUALIFIER.search(claim, max(place - 24, 0), place)
    return (found.lastgroup, found.start()) if found else (None, place)


def _must_be_shown(stated: Quantity) -> bool:
    """ "Three warnings" may be counted from a log that has no 3 in it."""
    return bool(stated.digits or stated.dimension)


def _is_the_same(stated: Quantity, seen: Quantity) -> bool:
    if stated.digits and stated.digits.count(".") > 1:
        return stated.digits == seen.digits
    if stated.dimension and seen.dimension:
        return stated.dimension == seen.dimension and math.isclose(stated.value, seen.value)
    if stated.dimension == "time" and math.isclose(stated.value * 1000, seen.value):  # Code counts milliseconds.
        return True
    return math.isclose(stated.value, seen.value) or (stated.digits is not None and stated.digits == seen.digits)


def _fits(stated: Quantity, qualifier: str | None, seen: Quantity) -> bool:
    """The figure rounds to the stated one, or lies within its bound."""
    is_a_fraction = stated.dimension == "share" and seen.dimension is None and seen.step < 1
    if stated.dimension != seen.dimension and not is_a_fraction:
        return False
    if qualifier in {"below", "above"}:
        is_comparable = seen.dimension in {"time", "size"} or stated.value / 2 <= seen.value <= stated.value * 2
        return is_comparable and (seen.value <= stated.value if qualifier == "below" else seen.value >= stated.value)
    slack = max(stated.rough_step / 2, _ROUGHLY * stated.value) if qualifier else stated.step / 2
    return (seen.step < stated.step or qualifier is not None) and abs(seen.value - stated.value) <= slack * 1.0001


def _is_contradicted(stated: Quantity, qualifier: str | None, nearby: Sequence[tuple[str, Quantity]]) -> bool:
    """The passage counts the same thing, and gets another number."""
    counts = [each for _, each in nearby if each.noun == stated.noun and each.digits and each.noun]
    return bool(counts) and not any(_is_the_same(stated, each) or _fits(stated, qualifier, each) for each in counts)


def _ratio_claimed(factor: re.Match[str]) -> float | None:
    """How many times as much the old code took as the new."""
    numbers = quantities_in(factor["number"] or "")
    if not (value := 2.0 if factor["twice"] else 0.5 if factor["half"] else numbers[0].value if numbers else 0):
        return None
    if (factor["scale"] or "").strip().lower() in {"%", "percent"}:
        value = 1 / max(1 - value / 100, 1e-9) if factor["less"] else 1 + value / 100
    return 1 / value if factor["as_bad"] or factor["bad"] else value


def _has_ratio(
    nearby: Sequence[tuple[str, Quantity]], claimed: float, qualifier: str | None, *, is_speed: bool
) -> bool:
    """Of two measurements the first is the old one, unless their lines say otherwise."""
    measured = [(line, each, bool(_A_RATE.match(line, each.end))) for line, each in nearby if each.value]
    measured = [
        (line, each, is_rate) for line, each, is_rate in measured if is_rate or each.dimension in {"time", "size"}
    ]
    for (line, first, is_rate), (other_line, second, other_is_rate) in itertools.combinations(measured, 2):
        if (first.dimension, is_rate) != (second.dimension, other_is_rate) or (is_rate and not is_speed):
            continue
        is_swapped = line != other_line and bool(
            _NEW.search(line) and _OLD.search(other_line) and not _OLD.search(line)
        )
        ratio = second.value / first.value if is_swapped != is_rate else first.value / second.value
        gain, claimed_gain = math.log(ratio), math.log(claimed)
        is_near = abs(gain - claimed_gain) <= min(_A_FACTOR_MAY_BE_OFF_BY, abs(claimed_gain) / 3)
        if is_near or (qualifier == "above" and claimed_gain and gain / claimed_gain > 1):
            return True
    return False
