"""The header of a table, among the rows above its data."""

import itertools
import re
from dataclasses import dataclass

from hmas.engines.market.reading.dates import CLOCK, DATE_TEXT
from hmas.engines.market.reading.headings import DATE, SYMBOL, has, words
from hmas.engines.market.reading.numbers import NUMBER

Row = list[str]

_LEVEL_NAMES = r"^(tickers?|symbols?|price|attributes|fields?)$"
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Header:
    levels: list[Row]
    top: int
    bottom: int
    """The first row under it."""
    width: int = 0
    """The cells on its line, if that is known."""


def header_of(above: dict[int, Row], first: int, data: Row, anchor: int, lengths: dict[int, int]) -> Header:
    """`above` has the rows over the first row of `data`, by their places. `anchor` is the column of dates."""
    used = [place for place, cell in enumerate(data) if cell and place != anchor] or range(len(data))
    full = [row for row, cells in above.items() if 2 * sum(bool(cells[place]) for place in used) >= len(used)]
    if lengths:
        # A sentence falls into more cells than the table has; R's one heading stands over the dates.
        full = [
            row for row in full if sum(map(bool, above[row][lengths[first] :])) < 3 or has(above[row][anchor], DATE)
        ]
        if not full and lengths.get(first - 1) == lengths[first] - 1 == 1 and " " not in above[first - 1][0]:
            full = [first - 1]
    if not (worded := [row for row in full if not _has_values(above[row], anchor)]):
        return Header([], *[min((row for row in full if full[-1] - row < 3), default=first)] * 2)
    last = _heading_row(above, worded, anchor)
    headings, width = above[last], lengths.get(last, 0)
    if lengths and width == lengths[first] - 1 and data[width]:
        headings, width = _completed(headings, data, anchor, width)
    under = [row for row in above if row > last]
    if under and _are_units(units := above[under[0]]):
        headings = [
            f"{name} %" if "%" in unit and "%" not in name else name for name, unit in zip(headings, units, strict=True)
        ]
        return Header([headings], last, under[0] + 1, width)
    if headings[anchor] and last + 1 in worded and _is_lower_level(above[last + 1], anchor):
        # After `reset_index`, the dates are headed on the upper level.
        return Header([[""] * anchor + level[anchor:] for level in (headings, above[last + 1])], last, last + 2, width)
    # Under a header of several levels, pandas gives the index's name a row of its own.
    is_index_row = bool(under) and above[under[-1]][anchor] != "" and not any(above[under[-1]][anchor + 1 :])
    is_level = not headings[anchor] or has(headings[anchor], _LEVEL_NAMES)
    # Central banks put a series' unit, source and date of update under its name.
    is_described = not anchor and len(under) > 1 and not any(re.search(r"\d", above[row][0]) for row in under)
    levels, top = [headings], last
    if is_level or is_index_row or 2 * len(set(headings)) <= len(headings) + 1:
        while len(levels) < 3 and top - 1 in above and _is_level(above[top - 1], anchor):
            top -= 1
            levels.insert(0, _unmerged(above[top]))
    if len(levels) > 1 or (is_index_row and not anchor):
        index_names = above[under[-1]] if is_index_row else [""] * len(data) if is_level else headings
        levels = [[""] * (anchor + 1) + level[anchor + 1 :] for level in levels]
        levels[-1][: anchor + 1] = index_names[: anchor + 1]
    return Header(levels, top, first if is_index_row or is_described else last + 1, width)


def _heading_row(above: dict[int, Row], worded: list[int], anchor: int) -> int:
    """The one that heads the dates as such, or else the lowest."""
    widest = max(sum(map(bool, above[row])) for row in worded)
    wide = [row for row in worded if sum(map(bool, above[row])) >= widest - 1]
    if dated := [row for row in wide if has(above[row][anchor], DATE) and above[row][anchor].count(" ") < 2]:
        return dated[-1]
    unnamed = [row for row in wide if not above[row][anchor]]
    if not anchor and unnamed and sum(row > unnamed[-1] for row in above) > 2:
        return unnamed[-1]
    plain = [row for row in worded if not _are_units(above[row]) and (not anchor or above[row][anchor])]
    return (plain or worded)[-1]


def _has_values(cells: Row, anchor: int) -> bool:
    """Whole numbers may be headings, as those of trials and of Tokyo's shares are."""
    values = [cell for cell in cells if re.search(f"{DATE_TEXT}|{NUMBER}", cell[:_LONGEST_VALUE])]
    if (
        not values
        or cells == [str(place) for place in range(len(cells))]
        or 2 * len(values) < sum(map(bool, cells[:anchor] + cells[anchor + 1 :]))
    ):
        return False
    return not (
        has(cells[anchor], DATE) or (not cells[anchor] and all(map(str.isdecimal, values))) or _is_sweep(cells, anchor)
    )


def _is_sweep(cells: Row, anchor: int) -> bool:
    """A parameter's name, and its value in each trial."""
    return len(cells) > 3 and cells[anchor].isidentifier() and all(map(str.isdecimal, cells[anchor + 1 :]))


def _are_units(cells: Row) -> bool:
    return any(re.fullmatch(r"[(\[]?(in )?([%$€£]|USD|EUR)[)\]]?", cell) for cell in cells) and not any(
        len(cell) > 12 for cell in cells
    )


def _completed(headings: Row, data: Row, anchor: int, width: int) -> tuple[Row, int]:
    """One heading is lacking: that of the time after the date, or as R has it, that of the rows' names."""
    if re.search(CLOCK, "".join(data[anchor + 1 : anchor + 2])):
        return [*headings[: anchor + 1], "time", *headings[anchor + 1 : -1]], width + 1
    if has(headings[anchor], DATE):
        return headings, width
    return ["", *headings[:-1]], width + 1


def _is_level(cells: Row, anchor: int) -> bool:
    is_named = has(cells[anchor], f"{_LEVEL_NAMES}|{SYMBOL}") or (all(cells) and len(cells) > 2)
    return any(cells[anchor + 1 :]) and (is_named or not cells[anchor])


def _is_lower_level(cells: Row, anchor: int) -> bool:
    is_named = any(map(words, cells[anchor + 1 :]))
    return is_named and not cells[anchor] and all(not cell or has(cell, _LEVEL_NAMES) for cell in cells[:anchor])


def _unmerged(cells: Row) -> Row:
    """A merged cell has its text only on the left."""
    filled = itertools.accumulate((place if cell else 0 for place, cell in enumerate(cells)), max)
    return [cells[place] for place in filled]
