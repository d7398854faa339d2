"""Points with intervals, which `parts.html` draws as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Mapping[float, str]
    """It runs from the least to the greatest."""

    def place(self, value: float, start: float, end: float) -> float:
        """Where a value is drawn, on an axis that is drawn from `start` to `end`."""
        least, greatest = min(self.ticks), max(self.ticks)
        return round(start + (end - start) * (value - least) / (greatest - least), 1)


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    label: str
    """A few characters, written above the plot."""
    note: str
    """For a pointer that rests on it, and for a screen reader."""


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    points: Sequence[Point]
    """From left to right."""
