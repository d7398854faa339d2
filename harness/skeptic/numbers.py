"""Compare a claim's numbers with the evidence, in code. A small model takes 12 for 21, and cannot divide."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hmas.harness.dossier.segments import REMOVED
from hmas.harness.skeptic.changes import changes_in, measured_pairs
from hmas.harness.skeptic.quantities import Quantity, quantities_in

_QUALIFIER = re.compile(
    r"(?:(?P<below>\b(?:under|below|within|(?:less|fewer|no more) than)|<)"
    r"|(?P<above>\b(?:over|above|more than|at least|exceed(?:s|ing)?)|>)"
    r"|(?P<about>\b(?:about|around|roughly|approximately|nearly|almost|some)|~)) ?(?:an? |[$€£])?$",
    re.I,
)
# "One of the first", the end of "2018-19", "SHA-256" and "2:30 pm".
_NO_AMOUNT = re.compile(
    r"(?i:one|first|second|third)\b|(?<=\b\d{4}[-–/])\d\d\b|(?<=[A-Z]-)\d|\d+(?::\d\d)? ?[ap]\.?m\b"
)
_OF_A_DATE = re.compile(r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)|\b(?:1[6-9]|20)\d\d\b")
_SAYS_THE_SIGN = re.compile(r"\b(?:los[st]|fell|fall|drop|down|minus|negative|declin|decreas|below|drawdown)", re.I)
_TIMES = re.compile(r" ?(?:[x×](?!\w)|times\b|-?fold\b)")
_ROUGHLY = 0.05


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
    nearby = [each for line in lines for each in quantities_in(line)]
    stated = [each for each in quantities_in(claim) if each.dimension or not _NO_AMOUNT.match(claim, each.start)]
    worked_out, missing = [], list(_reversed_moves(stated, nearby))
    for change in changes_in(claim):
        own = [each for each in stated if each.start in change.span]
        if change.is_shown_by(nearby):
            worked_out.append(f"So: {change.words}.")
        elif _is_said(change.words, own, lines, nearby):
            continue
        else:
            missing.append(change.words)
        stated = [each for each in stated if each not in own]
    for each in reversed(stated):
        qualifier, start = _qualifier(each)
        rivals = [seen for seen in nearby if _is_of_the_same_thing(each, seen)]
        rivals = [seen for seen in rivals if not seen.line.startswith(REMOVED)] or rivals
        figures = [seen for seen in rivals or nearby if _is_the_same(each, seen) or _fits(each, qualifier, seen)]
        if figures:
            if not any(seen.digits == each.digits for seen in figures) and figures[0].digits:
                claim = claim[:start] + figures[0].text + claim[each.end :]
        elif each.value in _totals(nearby) and not rivals:
            worked_out.append(f"That is {each.text} in all.")
        elif any(
            _is_of_the_same_thing(each, seen) and _is_the_same(each, seen) for seen in known if seen not in nearby
        ):
            continue
        elif rivals or ((each.digits or each.dimension) and not any(_is_the_same(each, seen) for seen in known)):
            # A count in words need not be there: "three warnings" may have been counted.
            missing.append(claim[start : each.end])
    return Comparison(claim, tuple(worked_out), tuple(missing))


def _is_said(words: str, own: Sequence[Quantity], lines: Sequence[str], nearby: Sequence[Quantity]) -> bool:
    """The evidence states the change itself, so there is nothing to work out."""
    figures = (seen for each in own for seen in nearby if _is_the_same(each, seen))
    is_a_factor = any(seen.dimension == "share" or _TIMES.match(seen.line, seen.end) for seen in figures)
    return is_a_factor or bool(re.search(rf"(?i)\b{re.escape(words)}\b", " ".join(lines)))


def _reversed_moves(stated: Sequence[Quantity], nearby: Sequence[Quantity]) -> Iterator[str]:
    """Such as "from 400 to 100", where the evidence goes from 100 to 400."""
    for old, new in itertools.pairwise(stated):
        if re.search(r"\bfrom \W?$", old.line[: old.start]) and re.search(r"\bto \W?$", new.line[: new.start]):
            pairs = list(measured_pairs(nearby, marked_only=True))
            forward, backward = (
                any(_is_the_same(first, before) and _is_the_same(second, after) for before, after in pairs)
                for first, second in ((old, new), (new, old))
            )
            if backward and not forward:
                yield f"from {old.text} to {new.text}"


def _totals(nearby: Sequence[Quantity]) -> list[float]:
    """Of the counts on one line, as in `12 passed, 3 failed`."""
    counts = (each for each in nearby if each.noun and each.step == 1 and each.digits)
    return [sum(each.value for each in group) for _, group in itertools.groupby(counts, lambda each: each.line)]


def _qualifier(stated: Quantity) -> tuple[str | None, int]:
    """`below`, `above` or `about`, and where it starts."""
    found = _QUALIFIER.search(stated.line, max(stated.start - 24, 0), stated.start)
    return (found.lastgroup, found.start()) if found else (None, stated.start)


def _is_of_the_same_thing(stated: Quantity, seen: Quantity) -> bool:
    if not seen.digits or _OF_A_DATE.search(stated.line[max(stated.start - 10, 0) : stated.end + 10]):
        return False
    if stated.noun:
        return stated.noun == seen.noun
    return stated.label is not None and (stated.label, stated.dimension) == (seen.label, seen.dimension)


def _is_the_same(stated: Quantity, seen: Quantity) -> bool:
    if stated.digits and stated.digits.count(".") > 1:
        return stated.digits == seen.digits
    value = _signed_like(stated, seen)
    if stated.dimension and seen.dimension:
        return stated.dimension == seen.dimension and math.isclose(stated.value, value)
    if stated.dimension == "time" and math.isclose(stated.value * 1000, value):  # Code counts milliseconds.
        return True
    # A table may have its unit, or its "millions", in the heading.
    is_bare = stated.digits == seen.digits and not (stated.has_multiple and seen.has_multiple)
    return math.isclose(stated.value, value) or (stated.digits is not None and is_bare and stated.value * value > 0)


def _fits(stated: Quantity, qualifier: str | None, seen: Quantity) -> bool:
    """The figure rounds to the stated one, or lies within its bound."""
    is_a_fraction = stated.dimension == "share" and seen.dimension is None and seen.step < 1
    if (stated.dimension != seen.dimension and not is_a_fraction) or (seen.digits or "").count(".") > 1:
        return False
    value = _signed_like(stated, seen)
    if qualifier in {"below", "above"}:
        is_near = stated.value / 2 <= value <= stated.value * 2
        is_comparable = is_near or seen.dimension in {"time", "size"} or _is_of_the_same_thing(stated, seen)
        return is_comparable and (value <= stated.value if qualifier == "below" else value >= stated.value)
    slack = max(stated.rough_step / 2, _ROUGHLY * abs(stated.value)) if qualifier else stated.step / 2
    return (seen.step < stated.step or qualifier is not None) and abs(value - stated.value) <= slack * 1.0001


def _signed_like(stated: Quantity, seen: Quantity) -> float:
    """A loss of 5% is -5%, whichever of the two spells it out."""
    is_in_words = _SAYS_THE_SIGN.search(stated.line if stated.value > 0 else seen.line)
    return math.copysign(seen.value, stated.value) if is_in_words else seen.value
