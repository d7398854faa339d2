"""CSV and its relatives."""

import csv
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

from hmas.harness.errors import InputError
from hmas.harness.tables.model import MissingColumnError, Row, key_for, quoted, repeated
from hmas.harness.text import MEGABYTE, plural

LARGEST_CELL = 64 * MEGABYTE
"""And the longest line."""

_DELIMITERS = ",;\t|"
_TITLE_LINES = 30
_QUOTING = 'Put the whole cell in double quotes, and write each quote inside it twice ("").'


class _Header(NamedTuple):
    lines_above: int
    delimiter: str
    is_spaced: bool
    keys: list[str]


def delimited_rows(path: Path, file: TextIO, head: str, required: Sequence[str]) -> Iterator[Row]:
    """`head` is what has been read from `file` already."""
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_CELL))
    lines = _lines(path, file, head)
    top = list(itertools.islice(lines, _TITLE_LINES))
    header = _find_header(top, required)
    records = _records(path, itertools.chain(top[header.lines_above :], lines), header)
    place, headings = next(records, (str(path), []))
    keys = _keys(headings)
    _check_keys(place, keys, required)
    for place, cells in records:
        if _is_ragged(cells, keys):
            raise InputError(f"{place}: {_ragged(cells, keys, header.delimiter)}")
        is_header_again = key_for(cells[len(keys) - 1]) == keys[-1] and len(keys) > 1 and _keys(cells) == keys
        if not is_header_again:
            values = dict(zip(keys, cells, strict=False))
            values.pop("", None)
            yield Row(place, values | _unnamed(keys, cells) if "" in keys else values)


def _lines(path: Path, file: TextIO, head: str) -> Iterator[str]:
    read = functools.partial(file.readline, LARGEST_CELL + 1)
    for number, line in enumerate(itertools.chain(io.StringIO(head + read()), iter(read, "")), 1):
        if len(line) > LARGEST_CELL:
            limit = f"{LARGEST_CELL // MEGABYTE} MB"
            raise InputError(f"{path}, line {number}: the line is over the limit of {limit}. Is it the right file?")
        yield line


def _find_header(top: list[str], required: Sequence[str]) -> _Header:
    """The first line that has the required columns; failing that, the one that comes nearest, or the first table's."""

    def found(header: _Header) -> int:
        return len({*required} & {*header.keys})

    declared = re.fullmatch(r'"?sep=([^" \n])"?[,;\s]*', top[0], re.I) if top else None
    candidates = [
        max(
            (_as_header(number, line, delimiter) for delimiter in (declared[1] if declared else _DELIMITERS)),
            key=lambda header: (found(header), len(header.keys)),
        )
        for number, line in enumerate(top)
        if line.strip(_DELIMITERS + " \n") and not (declared and number == 0)
    ]
    nearest = max(candidates, key=found, default=_Header(len(top), ",", False, []))
    if found(nearest):
        return nearest
    tables = (each for each in candidates if _has_only_titles_above(each, top) and _has_rows_below(each, top))
    return next(tables, nearest)


def _has_only_titles_above(header: _Header, top: list[str]) -> bool:
    """A title is a comment, or has one name. So that a ragged table loses no row, any other must stand apart."""
    above, names = top[: header.lines_above], _count_of_names(header)
    stands_apart = not (above and above[-1].strip(_DELIMITERS + " \n"))
    # Within a column of prose, a line may well have a comma and a space.
    if names < 2 or (header.is_spaced and not stands_apart):
        return False
    titles = (_as_header(0, line, header.delimiter) for line in above if not line.startswith("#"))
    return all(_count_of_names(title) < (names if stands_apart else 2) for title in titles)


def _count_of_names(header: _Header) -> int:
    return sum(any(map(str.isalpha, key)) for key in header.keys)


def _has_rows_below(header: _Header, top: list[str]) -> bool:
    lines = (line[:MEGABYTE] for line in top[header.lines_above + 1 :])
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=header.is_spaced)
    rows = [cells for cells in reader if any(map(str.strip, cells))]
    # The last may go on beyond these lines.
    return bool(rows) and not any(_is_ragged(cells, header.keys) for cells in rows[:-1] or rows)


def _as_header(lines_above: int, line: str, delimiter: str) -> _Header:
    cells = next(csv.reader([line[:MEGABYTE]], delimiter=delimiter, skipinitialspace=True))
    is_spaced = 0 < line.count(f"{delimiter} ") == line.count(delimiter)
    return _Header(lines_above, delimiter, is_spaced, _keys(cells))


def _records(path: Path, lines: Iterable[str], header: _Header) -> Iterator[tuple[str, list[str]]]:
    """Each record that is not blank, with the place where it starts."""
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=header.is_spaced, strict=True)
    name, first = str(path), header.lines_above + 1
    line = first
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield f"{name}, line {line}", cells
            line = first + reader.line_num
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell is over the limit of {LARGEST_CELL // MEGABYTE} MB, or a quote is never closed"
        elif "end of data" in str(error):
            cause = "a quote is opened and never closed"
        else:
            cause = f"a quoted cell goes on after its closing quote, on line {header.lines_above + reader.line_num}"
        raise InputError(f"{path}, line {line}: {cause}. {_QUOTING}") from None


def _keys(headings: list[str]) -> list[str]:
    keys = [key_for(heading) for heading in headings]
    while keys and not keys[-1]:
        keys.pop()
    return keys


def _check_keys(place: str, keys: list[str], required: Sequence[str]) -> None:
    if not keys:
        raise InputError(f"{place}: there is no header. Start with a line that names the columns.")
    if missing := [key for key in required if key not in keys]:
        raise MissingColumnError(
            f"{place}: the header has no column {quoted(missing)}; it has {quoted(filter(None, keys))}. "
            f"Name the columns on the first line, with {', '.join(required)} among them."
        )
    if twice := repeated(filter(None, keys)):
        raise InputError(f"{place}: more than one column is headed {quoted(twice)}. Rename or remove the others.")


def _unnamed(keys: list[str], cells: list[str]) -> dict[str, str]:
    """Such as the index that pandas and R write."""
    return {f"column {index + 1}": cells[index] for index, key in enumerate(keys) if not key and cells[index].strip()}


def _is_ragged(cells: list[str], keys: list[str]) -> bool:
    return len(cells) < len(keys) or any(map(str.strip, cells[len(keys) :]))


def _ragged(cells: list[str], keys: list[str], delimiter: str) -> str:
    found = f"the row has {plural(len(cells), 'cell')}, and the header names {len(keys)}"
    if len(cells) < len(keys):
        return f"{found}. Give every column a cell, even an empty one, and put a cell with a line break in quotes."
    return f"{found}. Name every column, and put a cell that holds {delimiter!r} in double quotes."
