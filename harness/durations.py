"""Lengths of time, as people write them and read them."""

import itertools
from datetime import timedelta
from typing import Annotated

from hmas.harness.patterns import lazy
from hmas.harness.shapes import Before

_SECONDS = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 7 * 86400),
}
_CENTURY = 36525 * _SECONDS["d"]
_NUMBER = lazy(r"-?\d+(?:\.\d+)?")
_PART = lazy(r"(\d{1,12}(?:\.\d+)?)\s*([A-Za-z]+)\s*")


def parse_duration(written: object) -> timedelta:
    """`90s`, `1h30m`, `2 days`. Raises ValueError, also for a bare number, whose unit would be a guess."""
    text = written.strip() if isinstance(written, str) else ""
    parts = _PART.findall(text)
    # To some, M is a month.
    if not parts or _PART.sub("", text) or any(unit == "M" or unit.lower() not in _SECONDS for _, unit in parts):
        raise ValueError(f'{written!r} is not a length of time, such as "30s", "5m", "1h30m", "7d" or "2w"')
    return timedelta(seconds=min(sum(float(number) * _SECONDS[unit.lower()] for number, unit in parts), _CENTURY))


def _positive(written: object) -> timedelta:
    if length := parse_duration(written):
        return length
    raise ValueError("it must be longer than nothing")


def parse_seconds(written: object) -> float:
    """A time limit: a number of seconds, or a length of time."""
    written = float(written) if isinstance(written, str) and _NUMBER.fullmatch(written) else written
    if isinstance(written, bool) or (isinstance(written, int | float) and not 0 < written < _CENTURY):
        raise ValueError("give a positive number of seconds")
    return written if isinstance(written, int | float) else _positive(written).total_seconds()


Duration = Annotated[timedelta, Before(_positive)]
Seconds = Annotated[float, Before(parse_seconds)]


def span(length: timedelta) -> str:
    """`45 s`, `12 min`, `3 h 20 min`, `31 d`: two units where the second still says much."""
    seconds = int(abs(length.total_seconds()))
    units = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
    for (unit, size), (finer, finer_size) in itertools.pairwise(units):
        if seconds >= size:
            whole, rest = seconds // size, seconds % size // finer_size
            return f"{whole} {unit} {rest} {finer}" if rest and whole < 10 else f"{whole} {unit}"
    return f"{seconds} s"
