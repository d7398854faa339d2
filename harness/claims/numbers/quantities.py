"""Compare a number as a person wrote it with one that a program stored."""

import math
import re

from hmas.harness.claims.numbers.figures import Figure

#: Each unit as a multiple of its family's smallest common one.
_FAMILIES = (
    {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "milliseconds": 1e-3, "s": 1, "sec": 1, "secs": 1, "seconds": 1}
    | {"min": 60, "mins": 60, "minutes": 60, "h": 3600, "hours": 3600},
    {"bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20, "gib": 2**30},
    {"%": 0.01, "percent": 0.01, "pct": 0.01, "bp": 1e-4, "bps": 1e-4},
    {"$": 1, "€": 1, "£": 1, "usd": 1, "eur": 1, "dollars": 1, "cents": 0.01},
)
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "billion": 1e9}
_OTHER_SPELLINGS = {"nsec": "ns", "nanoseconds": "ns", "usec": "us", "microseconds": "us", "msec": "ms"} | {
    f"{prefix}bytes": f"{prefix[0]}b" for prefix in ("kilo", "mega", "giga")
}

UNITS = frozenset({*(unit for family in _FAMILIES for unit in family), *_MULTIPLES, "x"})


def unit_named(word: str) -> tuple[str, float] | None:
    """What a unit of time, size or share measures, and its worth in seconds, bytes or wholes."""
    spelling = word.lower()
    spelling = _OTHER_SPELLINGS.get(spelling, spelling)
    for dimension, family in zip(("time", "size", "share"), _FAMILIES, strict=False):
        if worth := family.get(spelling) or (len(spelling) > 3 and family.get(f"{spelling}s")):
            return dimension, worth
    return None


def last_digit(written: str, *, roughly: bool = False) -> float:
    """The worth of the last digit that counts: 0.1 for "2.7", and 100 for "about 1200"."""
    mantissa, _, exponent = written.lower().partition("e")
    step = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    zeros = min(len(mantissa) - len(mantissa.rstrip("0")), len(mantissa.lstrip("+-")) - 1)
    return step * 10.0**zeros if roughly and "." not in mantissa else step


def agrees(written: str, unit: str, figure: Figure, *, roughly: bool = False) -> bool:
    """True if `figure`, in the report's unit and cut or rounded to its digits, is what the report wrote."""
    value, step = float(written), last_digit(written, roughly=roughly)
    for stored in in_unit(figure, unit):
        # People drop the sign of a loss or a drawdown, and files disagree on it.
        stored = math.copysign(stored, value) if value > 0 or "drawdown" in figure.key.lower() else stored
        is_cut = step < 1 and 0 <= abs(stored) - abs(value) < step * 0.999 and stored * value > 0
        if abs(stored - value) <= step * 0.5001 or is_cut or (roughly and math.isclose(stored, value, rel_tol=0.03)):
            return True
    return False


def in_unit(figure: Figure, unit: str) -> list[float]:
    """The figure in `unit`; several values where the file does not say which unit it uses."""
    own = figure.unit or next((word for word in re.split(r"[^a-zµ%]+", figure.key.lower())[::-1] if word in UNITS), "")
    family = next((family for family in _FAMILIES if unit in family), None)
    if unit in _MULTIPLES:
        return [figure.value / _MULTIPLES[unit], figure.value]
    if family is None:
        return [figure.value, *([figure.value / 100] if own in _FAMILIES[2] else [])]
    if own in family:
        return [figure.value * family[own] / family[unit]]
    if family is _FAMILIES[2]:
        # A stored 0.07 is 7%, never 0.07%. A stored 58.9 can only be a percentage already.
        return [figure.value / family[unit], *([figure.value] if abs(figure.value) > 1 else [])]
    return [figure.value, figure.value / family[unit]]
