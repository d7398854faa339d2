"""A table as every format gives it, before its cells have a meaning."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]

from hmas.engines.market.headings import plain
from hmas.harness.errors import InputError
from hmas.harness.text import plural, shortened

# An Arrow array.
Cells = Any

MISSING = (
    r"(?i)^(|[.?]|[-–—]+|#?n[/. ]?[ad]\.?( .*)?|#n/?v|nan%?|nat|null|none|nil|missing|<na>|\\n|k\.a\.|#[\w/]+[!?])$"
)


def matches(cells: Cells, pattern: str) -> np.ndarray:
    """The pattern must mean the same to `re` and to Arrow, which is faster on many cells but compiles it each time."""
    if len(cells) <= 500 and cells.nbytes < 20_000:
        search = re.compile(pattern, re.ASCII).search
        return np.array([bool(search(cell or "")) for cell in cells.to_pylist()], bool)
    found: np.ndarray = pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)
    return found


def spread(count: int, most: int) -> np.ndarray:
    """Places from the first to the last, for a look at something too long to look at whole."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


@dataclass(frozen=True, eq=False)
class Column:
    labels: tuple[str, ...]
    """One for each header row that has something above it."""
    cells: Cells
    """Trimmed text with no nulls, or floats, or timestamps."""
    number: int
    is_ticker: bool = False
    """Its heading is a name, even if it is also a word, as LOW is."""

    @property
    def name(self) -> str:
        return ":".join(self.labels) or f"column {self.number}"

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.cells.type))

    def shown(self, row: int) -> str:
        return repr(shortened(str(self.cells[int(row)].as_py()), 40))


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    source: str
    columns: list[Column]
    lines: np.ndarray
    """Where each row is in its file."""
    line_word: str = "row"
    title: str = ""
    preamble: str = ""
    """The text above the file's first table."""
    delimiter: str | None = None
    is_file: bool = True
    capital: float | None = None
    """Where the file states it outside the table."""
    utc_offsets: set[int] = field(default_factory=set)
    """Of the times that were read, in minutes."""
    notes: list[str] = field(default_factory=list)
    """What has been decided in reading it. Tables cut from this one share the list."""

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> "Table":
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        columns = [replace(column, cells=column.cells.take(places)) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[places])

    def column(self, *names: str) -> Column | None:
        """The one that has the earliest of these headings, whatever its case and punctuation."""
        headed = {plain(column.name): column for column in reversed(self.columns)}
        return next((headed[name] for name in map(plain, names) if name in headed), None)

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def note_left_out(self, rows: np.ndarray, why: str) -> None:
        if len(rows):
            self.note(f"Left out {plural(len(rows), 'row')} {why}, first on {self.place(rows[0])}.")

    def error(self, cause: str, row: int | None = None) -> InputError:
        return InputError(f"{self.source}{'' if row is None else ', ' + self.place(row)}: {cause}")
