"""Find the figures that a report's words are about: by their keys, and then by their rows."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from hmas.harness.claims.numbers.figures import Figure
from hmas.harness.claims.numbers.quantities import UNITS
from hmas.harness.claims.numbers.reading import Number
from hmas.harness.report.vocabulary import stems

_FILLER = set(stems(" ".join(["the of a per n num count value avg is in to at final", *UNITS])))
_SYNONYMS = {"averag": "mean", "avg": "mean", "maximum": "max", "minimum": "min", "percentil": "p"}
_SYNONYMS |= {"longest": "max", "highest": "max", "shortest": "min", "lowest": "min"}
_ABBREVIATIONS = {"acc", "val", "prec", "std", "temp", "err", "vol", "ret"}


class _Fit(NamedTuple):
    """The greater is the better."""

    nearness: int
    words_found: float


def labelled(claim: Number, figures: Sequence[Figure]) -> list[Figure]:
    candidates = with_its_key(claim, figures)
    for context in claim.context.replace(claim.value, " ", 1).split("|"):
        if in_named_rows := _in_named_rows(candidates, set(stems(context))):
            return in_named_rows
    return candidates


def words_between(claim: Number, figure: Figure) -> int:
    """How far from the number the figure's key stands in the report."""
    fit = _fit(figure.key, claim.label)
    return -fit.nearness if fit else len(claim.label)


def with_its_key(claim: Number, figures: Sequence[Figure]) -> list[Figure]:
    fits = {key: fit for key in {figure.key for figure in figures} if (fit := _fit(key, claim.label))}
    best = max(fits.values(), default=None)
    return [figure for figure in figures if best and fits.get(figure.key) == best]


def _in_named_rows(figures: list[Figure], said: set[str]) -> list[Figure]:
    scores = [sum(bool(stems(part)) and set(stems(part)) <= said for part in figure.owner) for figure in figures]
    best = max(scores, default=0)
    if not best:
        return []
    named = [figure for figure, score in zip(figures, scores, strict=True) if score == best]
    # One of a row's numeric parameters can be in a sentence by chance, and then rules out no other file.
    may_be_chance = any(len(figure.owner) > best and figure.owner[0].isdigit() for figure in named)
    files = {figure.file for figure, score in zip(figures, scores, strict=True) if score}
    return [*named, *(figure for figure in figures if may_be_chance and figure.file not in files)]


@functools.lru_cache(maxsize=4096)
def _fit(key: str, label: str) -> _Fit | None:
    """How near to the number the words of `key` stand in `label`, and how many of them are there."""
    ahead, _, behind = label.partition("#")
    # The noun after a number is its nearest label; then come the words before it, backwards.
    said = [_SYNONYMS.get(word, word) for word in (*stems(behind), *stems(ahead)[::-1])]
    parts = stems(key)
    wanted = [_SYNONYMS.get(part, part) for part in parts if part not in _FILLER or len(parts) == 1]
    places = {part: place for part in wanted if (place := _place_of(part, said)) is not None}
    if not places:
        return _fit_of_initials(wanted[0], ahead) if len(wanted) == 1 else None
    # "Drawdown" will do for max_drawdown, but "rate" will not do for win_rate.
    if wanted[-1] not in places or (len(places) < len(set(wanted)) and len(wanted[-1]) < 6):
        return None
    return _Fit(-min(places.values()), len(places) + len(places) / len(wanted))


def _place_of(part: str, said: list[str]) -> int | None:
    fitting = (
        place for place, word in enumerate(said) if word == part or (part in _ABBREVIATIONS and word.startswith(part))
    )
    return next(fitting, None)


def _fit_of_initials(key: str, ahead: str) -> _Fit | None:
    """For `mae` and "mean absolute error"."""
    initials = "".join(word[0] for word in stems(ahead))
    return _Fit(initials.rindex(key) + len(key) - len(initials), 1.0) if len(key) > 2 and key in initials else None
