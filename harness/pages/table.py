"""A table of worded cells, which a page or a terminal can lay out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

Tone = Literal["good", "warning", "bad"]


@dataclass(frozen=True)
class Link:
    """To a page of the dashboard."""

    page: str
    query: tuple[tuple[str, str], ...] = ()

    @classmethod
    def to(cls, page: str, /, **query: object) -> Self:
        return cls(page, tuple(sorted((key, str(value)) for key, value in query.items() if value is not None)))

    @classmethod
    def record(cls, table: str, id: object) -> Self:
        return cls.to("record", table=table, id=id)

    @classmethod
    def records(cls, table: str, /, **equal: object) -> Self:
        """The rows that have these values."""
        return cls.to(
            "records",
            table=table,
            **{f"where.{column}": "" if value is None else value for column, value in equal.items()},
        )


@dataclass(frozen=True)
class Column:
    heading: str
    is_number: bool = True


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    """Small print."""
    tone: Tone | None = None
    is_faint: bool = False
    interval: tuple[float, float, float] | None = None
    """Low, estimate and high, from 0 to 1. A page draws it."""
    link: Link | None = None


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    left_out: int = 0
