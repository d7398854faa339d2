"""The tables in a grid of cells, among titles, header rows and footers."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]

from hmas.engines.market.reading.dates import DATE_TEXT
from hmas.engines.market.reading.header import Header, header_of
from hmas.engines.market.reading.headings import has
from hmas.engines.market.reading.numbers import NUMBER
from hmas.engines.market.reading.table import MISSING, Cells, Column, Table, matches, spread
from hmas.harness.text import plural

_SUMMARY = r"(?i)^(#.*|(grand |sub)?totals?( .*)?|summe?|gesamt|average|mean|median|std|min|max):?$"
_VALUE = f"{DATE_TEXT}|{NUMBER}|^-?inf$"
_LOOKED_AT = 24


@dataclass(frozen=True)
class _Rows:
    """What kind of row each is. The anchor is the column of dates, or else the first that has numbers."""

    anchor: int
    is_blank: np.ndarray
    is_data: np.ndarray
    is_wordy: np.ndarray
    """It has no value, and words where other rows have values."""
    is_summary: np.ndarray
    lacks_anchor: np.ndarray


@dataclass(frozen=True)
class _Block:
    titles: list[str]
    header: Header
    body: np.ndarray
    footer: np.ndarray
    """Rows at the end that have values, and something else in place of a date."""


def tables_in(grid: list[Cells], lengths: np.ndarray | None, blank: Table) -> Iterator[Table]:
    """`lengths` has the cells on each line of a text file. `blank` has what the tables share."""
    if len(grid) > 6 and matches(pa.array(_row(grid, 0)[1:]), DATE_TEXT).all():
        # A column for each date.
        cells, height = pa.concat_arrays(grid), len(grid[0])
        grid, lengths = [cells.take(np.arange(row, len(cells), height)) for row in range(height)], None
        blank = replace(blank, line_word="column")
    if not grid or (rows := _classified(grid)).is_blank.all():
        return
    for block in _joined(grid, lengths, rows) if rows.is_data.any() else [_of_words(grid, rows)]:
        blank = replace(blank, preamble=blank.preamble or " ".join(block.titles))
        table = _table(grid, lengths, block, replace(blank, title=" ".join([blank.title, *block.titles[-1:]]).strip()))
        if len(block.footer):
            place = f"{table.line_word} {block.footer[0] + 1}"
            table.note(f"Left out {plural(len(block.footer), 'row')} under the table, from {place}.")
        yield table


def _of_words(grid: list[Cells], rows: _Rows) -> _Block:
    filled = np.flatnonzero(~rows.is_blank)
    top = int(max(filled[:30], key=lambda row: sum(map(bool, _row(grid, row)))))
    return _Block([], Header([_row(grid, top)], top, top + 1), filled[filled > top], filled[:0])


def _joined(grid: list[Cells], lengths: np.ndarray | None, rows: _Rows) -> list[_Block]:
    """A table goes on under its own header again, and under a remark that is no header."""
    blocks: list[_Block] = []
    is_body, is_dated = ~(rows.is_blank | rows.is_summary | rows.is_wordy), rows.is_data | rows.lacks_anchor
    for start, first, end in _extents(rows):
        above = {row: _row(grid, row) for row in range(max(start, first - 200), first) if not rows.is_blank[row]}
        widths = {} if lengths is None else {row: int(lengths[row]) for row in (*above, first)}
        header = header_of(above, first, _row(grid, first), rows.anchor, widths)
        titles = [" ".join(filter(None, cells)) for row, cells in above.items() if row < header.top]
        body = np.arange(header.bottom, end)
        body = body[is_body[body]]
        last = body[is_dated[body]].max(initial=first)
        block = _Block(titles, header, body[body <= last], body[body > last])
        is_retitled = blocks and any(
            each not in blocks[-1].titles and not has(each, "page|continued") for each in titles
        )
        is_a_remark = all(len(level) > 1 and not any(level[1:]) for level in header.levels)
        if blocks and (is_a_remark or (header.levels == blocks[-1].header.levels and not is_retitled)):
            before = blocks.pop()
            block = replace(before, body=np.concatenate([before.body, before.footer, block.body]), footer=block.footer)
        # A date alone is part of a title.
        if header.levels or len(block.body) > 1 or sum(map(bool, _row(grid, first))) >= min(len(grid), 2):
            blocks.append(block)
    return blocks


def _row(grid: list[Cells], row: int) -> list[str]:
    return [cells[int(row)].as_py() for cells in grid]


def _classified(grid: list[Cells]) -> _Rows:
    seen = grid if len(grid) <= _LOOKED_AT else [*grid[:_LOOKED_AT], grid[-1]]
    sample = [cells.take(spread(len(cells), 500)) for cells in seen]
    dates = np.array([matches(cells, DATE_TEXT).sum() for cells in sample])
    values = dates + [matches(cells, NUMBER).sum() for cells in sample]
    counts = dates if dates.max() > 0.3 * values.max() else values
    anchor = int((counts >= 0.7 * counts.max()).argmax())
    is_data = matches(seen[anchor], DATE_TEXT if counts is dates else _VALUE)
    # Only the few other rows need a closer look.
    rest = np.flatnonzero(~is_data)
    others = [cells.take(rest) for cells in seen]
    empty = np.array([matches(cells, "^$") for cells in others])
    missing = np.array([matches(cells, MISSING) for cells in others])
    valued = np.array([matches(cells, _VALUE) for cells in others])
    is_sentence = matches(others[0], r"[A-Za-z] .*[A-Za-z]|:$|^[-=_*]{3}") & empty[1:].all(axis=0)
    is_wordy = ~valued.any(axis=0) & ((~missing[values > 0.3 * values.max()]).any(axis=0) | is_sentence)
    if counts is not dates:
        # With no dates, a word in place of a number is a slip, unless a blank row or a new table comes with it.
        is_inside = is_data[np.maximum(rest - 1, 0)] & is_data[np.minimum(rest + 1, len(is_data) - 1)]
        is_wordy &= ~is_inside | ((~missing).sum(axis=0) > 2)

    def everywhere(found: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(is_data), bool)
        whole[rest] = found
        return whole

    is_summary = everywhere(matches(others[0], _SUMMARY)) if counts is dates else matches(seen[0], _SUMMARY)
    if not is_summary[is_data].all():
        is_data = is_data & ~is_summary
    first = int(is_data.argmax())
    if _row(grid, first) == [str(number) for number in range(len(grid))] and not matches(grid[0], r"^-?\d*$").all():
        # The headings that pandas gives to columns with no names.
        is_data[first] = False
    return _Rows(
        anchor if anchor < _LOOKED_AT else len(grid) - 1,
        everywhere(np.asarray(empty.all(axis=0))),
        is_data,
        everywhere(is_wordy),
        is_summary & ~is_data,
        everywhere(missing[anchor]),
    )


def _extents(rows: _Rows) -> Iterator[tuple[int, int, int]]:
    """For each table: where the rows above it start, its first row of data, and its end."""
    data = np.flatnonzero(rows.is_data)
    starts = [(0, int(data[0]))]
    for place in np.flatnonzero(np.diff(data) > 1):
        between = slice(data[place] + 1, data[place + 1])
        if rows.is_wordy[between].any():
            starts.append((between.start, between.stop))
    for (start, first), (end, _) in itertools.pairwise([*starts, (len(rows.is_data), 0)]):
        yield start, first, end


def _table(grid: list[Cells], lengths: np.ndarray | None, block: _Block, blank: Table) -> Table:
    header, body = block.header.levels, block.body
    table = replace(blank, lines=body + 1, notes=[], utc_offsets=set())
    is_run = len(body) and body[-1] - body[0] == len(body) - 1
    columns = []
    for place, whole in enumerate(grid):
        cells = whole[body[0] : body[-1] + 1] if is_run else whole.take(body)
        labels = tuple(level[place].lstrip("#\ufeff ") or level[place] for level in header if level[place])
        if labels or pc.any(pc.not_equal(cells, "")).as_py():
            columns.append(Column(labels, cells, place + 1))
    table = replace(table, columns=columns)
    if lengths is not None and columns and len(body):
        if _is_cut(table, lengths[body]):
            table.note(f"Left out {table.place(-1)}, the last, which is cut short.")
            table, body = table.take(np.arange(len(body) - 1)), body[:-1]
        _check_lengths(table, lengths[body], block.header.width)
    return table


def _is_cut(table: Table, lengths: np.ndarray) -> bool:
    """Whether the last row alone is short, and ends in what may be half of a number."""
    if len(lengths) < 3 or lengths[-1] >= lengths[:-1].min():
        return False
    return any(matches(each.cells[-1:], NUMBER)[0] for each in table.columns if each.number == lengths[-1])


def _check_lengths(table: Table, lengths: np.ndarray, headings: int) -> None:
    """A separator too many or too few moves values into the next column."""
    usual, last = int(np.bincount(lengths).argmax()), table.columns[-1]
    width = headings or usual
    if last.number > width and (last.number > usual or _ends_in_half_a_number(table)):
        row = int(matches(last.cells, ".").argmax())
        raise table.error(
            f"the row has {lengths[row]} cells, and the table {width} columns. Name every column, and put a number "
            f"that holds {table.delimiter!r} in double quotes.",
            row,
        )
    if len(short := np.flatnonzero(lengths < min(usual, width))):
        table.note(f"Warning: {plural(len(short), 'row')} had too few cells, first on {table.place(short[0])}.")


def _ends_in_half_a_number(table: Table) -> bool:
    return table.delimiter == "," and bool(matches(table.columns[-1].cells, r"^(\d+(\.\d+)?%?)?$").all())
