"""What a page of the dashboard is given, and the sections that it gives back."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING

from hmas.harness.errors import InputError
from hmas.harness.pages.table import Cell, Column, Link, Table, Tone
from hmas.harness.store.database import Value, quoted
from hmas.harness.text import shortened

if TYPE_CHECKING:
    from hmas.harness.monitoring.facts import Checkup

__all__ = ["Cell", "Column", "Figures", "Lines", "Link", "Listing", "Page", "Strips", "Table", "Text", "Visit"]

ROWS_A_PAGE = 50

_TONES: dict[str, Tone] = {
    **dict.fromkeys(
        "verified pass passed ok held proven promote closed filled admitted confirmed approve settled".split(), "good"
    ),
    **dict.fromkeys("refuted fail failed error invalid retired rejected reject trip open opened".split(), "bad"),
    **dict.fromkeys(
        "unverified undecided warning waived stale partial unproven unreachable inconclusive".split(), "warning"
    ),
}
_STANDINGS = ("verdict", "status", "decision", "result", "event", "outcome")


@dataclass(frozen=True)
class Listing:
    title: str
    table: Table
    note: str = ""
    newest: Link | None = None
    older: Link | None = None


@dataclass(frozen=True)
class Figures:
    """Headline numbers, by name."""

    cells: Mapping[str, Cell]


@dataclass(frozen=True)
class Strips:
    """For each name, a row of results from the oldest to the newest. A result's text is shown under the pointer."""

    title: str
    rows: Sequence[tuple[Cell, Sequence[Cell]]]
    note: str = ""


@dataclass(frozen=True)
class Lines:
    """Series on one time axis: for each name, pairs of an ISO day or time and a value."""

    title: str
    series: Sequence[tuple[Cell, Sequence[tuple[str, float]]]]
    note: str = ""


@dataclass(frozen=True)
class Text:
    title: str
    text: str


Section = Listing | Figures | Strips | Lines | Text


@dataclass(frozen=True)
class Visit:
    """One look at one page. The store is open for reading."""

    checkup: "Checkup"
    link: Link

    @property
    def query(self) -> dict[str, str]:
        return dict(self.link.query)

    def number(self, key: str) -> int | None:
        if (text := self.query.get(key)) is not None and not (text.isascii() and text.isdecimal() and len(text) < 19):
            raise InputError(f"{key} must be a whole number.")
        return None if text is None else int(text)

    def latest(self, table: str, most: int, before: int | None = None, /, **equal: Value) -> list[sqlite3.Row]:
        """The newest first. With `equal` on an indexed column, its cost does not grow with the table."""
        wanted = "".join(f" AND {quoted(column)} IS ?" for column in equal)
        sql = f"SELECT * FROM {quoted(table)} WHERE id < ?{wanted} ORDER BY id DESC LIMIT ?"
        return self.checkup.rows(sql, [2**62 if before is None else before, *equal.values(), most])

    def strip(
        self,
        table: str,
        column: str,
        /,
        *,
        most: int = 30,
        opens: Callable[[sqlite3.Row], Link] | None = None,
        **equal: Value,
    ) -> list[Cell]:
        """For `Strips`: the latest rows, by the standing in this column."""
        return [
            Cell(
                f"{row[column]}, {when(row['at'])}",
                tone=_TONES.get(row[column]),
                link=opens(row) if opens else Link.record(table, row["id"]),
            )
            for row in reversed(self.latest(table, most, None, **equal))
        ]

    def listing(
        self,
        title: str,
        table: str,
        columns: Sequence[str],
        *,
        where: Mapping[str, Value] = {},
        opens: Callable[[sqlite3.Row], Link] | None = None,
        most: int = ROWS_A_PAGE,
    ) -> Listing:
        """A table's rows, a page at a time. Each links to its record, or to what `opens` gives."""
        key = f"before.{table}"
        rows, others = self.latest(table, most + 1, self.number(key), **where), self.query | {key: None}
        cells = [
            [
                Cell(f"#{row['id']}", when(row["at"]), link=opens(row) if opens else Link.record(table, row["id"])),
                *(cell_of(name, row[name], Link.record(table, row["id"])) for name in columns),
            ]
            for row in rows[:most]
        ]
        headings = [
            Column(name.replace("_", " ").capitalize(), any(isinstance(row[name], int | float) for row in rows))
            for name in columns
        ]
        return Listing(
            title,
            Table([Column("Record", is_number=False), *headings], cells),
            newest=Link.to(self.link.page, **others) if key in self.query else None,
            older=Link.to(self.link.page, **others | {key: rows[most - 1]["id"]}) if len(rows) > most else None,
        )


@dataclass(frozen=True, kw_only=True)
class Page:
    """`sections` reads the store by its indexes, and runs nothing. Those with nothing in them are left out."""

    sections: Callable[[Visit], Iterable[Section]]
    empty: str
    """What to run, if all are. Backquotes mark commands."""
    rank: int = 100
    """Its place in the menu."""


def cell_of(column: str, value: Value, source: Link) -> Cell:
    """A number links to its `source`."""
    if value is None or value == "":
        return Cell("")
    if isinstance(value, str):
        return standing(value) if column in _STANDINGS else Cell(shortened(value[:2000], 140))
    text = (
        f"{value:,}"
        if isinstance(value, int)
        else f"{value:,.2f}"
        if abs(value) >= 100
        else format(Decimal(f"{value:.4g}"), "f")
    )
    return Cell(text if len(text) < 20 else f"{value:.4g}", link=source)


def standing(word: str, detail: str = "", link: Link | None = None) -> Cell:
    return Cell(word, detail, tone=_TONES.get(word), link=link)


def linked(cells: Iterable[Cell], link: Link) -> list[Cell]:
    return [replace(cell, link=link) for cell in cells]


def when(at: str) -> str:
    return f"{at[:16].replace('T', ' ')}Z"
