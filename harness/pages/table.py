"""A table of worded cells, which a page or a terminal can lay out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    heading: str
    is_number: bool = True


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    """Small print."""
    tone: Literal["good", "warning", "bad"] | None = None
    is_faint: bool = False
    interval: tuple[float, float, float] | None = None
    """Low, estimate and high, from 0 to 1. A page draws it."""


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    left_out: int = 0
