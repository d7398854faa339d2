"""CSV and its relatives, as a grid of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]
import pyarrow.csv  # type: ignore[import-untyped]

from hmas.engines.market.reading.layout import tables_in
from hmas.engines.market.reading.limits import check_lines, check_size
from hmas.engines.market.reading.table import Cells, Table
from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE

_NO_DELIMITER = "\x1f"
_SAMPLE = 256 * 1024
_PADDING = " \t\r\n\u00a0\u202f\u200b\ufeff"


def delimited_tables(source: str, text: str) -> Iterator[Table]:
    check_lines(source, text)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t ]*(?=\n)', text):
        text = text[declared.end() :]
    lines = [line for line in text[: text.find("\n", _SAMPLE) + 1 or None].split("\n") if line.strip()]
    delimiter = declared[1] if declared and declared[1].isascii() else _delimiter(lines)
    if delimiter == " ":
        text, delimiter = _tabbed(text), "\t"
    elif delimiter == _NO_DELIMITER and _are_unsplit(lines):
        yield from delimited_tables(source, re.sub(r'(?m)^"|"$', "", text).replace('""', '"'))
        return
    if f'{delimiter} "' in text or f'{delimiter}  "' in text:
        text = re.sub(rf'(?<={re.escape(delimiter)}) +(?=")', "", text)
    grid, lengths = _grid(source, text, delimiter, _usual_width(lines, delimiter)[0])
    blank = Table(source=source, columns=[], lines=np.empty(0), line_word="line", delimiter=delimiter)
    yield from tables_in(grid, lengths, blank)


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _usual_width(lines: list[str], delimiter: str) -> tuple[int, float]:
    """The commonest number of cells on a line with digits, and the share of those lines that are split at all."""
    counted = [line for line in lines[:400] if re.search(r"\d", line)] or lines[:400]
    widths = Counter(len(_split(line, delimiter)) for line in reversed(counted))
    return max(widths, key=widths.__getitem__, default=1), 1 - widths[1] / max(len(counted), 1)


def _delimiter(lines: list[str]) -> str:
    for delimiter in "\t;|":
        if _usual_width(lines, delimiter)[1] >= 0.5 and _usual_width(lines, delimiter)[0] > 1:
            return delimiter
    is_one_column = all(re.fullmatch(r"\s*[-+−]?[\d.]+(,\d+)?([eE]-?\d+)? ?%?\s*", line) for line in lines[1:400])
    if is_one_column and not re.search(r"[^\d\s],|^,|,\D", lines[0]) and not _are_pairs(lines[1:400]):
        return _NO_DELIMITER
    spaced = np.mean([bool(re.search(r"^[^,]*[^,\s] +[-+]?[\d.,]+%?\s*$", line)) for line in lines[:400]]) > 0.5
    if _usual_width(lines, ",")[1] >= 0.5 and not (spaced and "," not in lines[0]):
        return ","
    return " " if spaced else _NO_DELIMITER


def _are_unsplit(lines: list[str]) -> bool:
    """A spreadsheet that did not know the separator saves each line as one cell."""
    is_number = re.fullmatch(r'"[-+]?[\d.,]+%?"', lines[0])
    return not is_number and all(re.fullmatch(r'"[^,;\t]*[,;\t].*"', line) for line in lines)


def _are_pairs(lines: list[str]) -> bool:
    """As 20240102,101 is: a date and a whole price."""
    return bool(lines) and all(re.match(r"(19|20)\d{4}(\d\d)?,", line) for line in lines)


def _tabbed(text: str) -> str:
    """Columns that are set apart by spaces. A time stays with its date, and `Adj Close` is one heading."""
    text = re.sub(r"(?m)^ +|(?<! ) +$", "", text)
    return re.sub(r"(?i) {2,}|(?<!\badj) (?!\d\d?:\d\d)", "\t", text)


def _grid(source: str, text: str, delimiter: str, width: int) -> tuple[list[Cells], np.ndarray]:
    """Arrow splits the lines of the usual width, which is fast. The others are put back in their places."""
    odd: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = _split(row.text, delimiter)
        return "skip"

    check_size(source, text.count("\n"), width)
    names = [str(number) for number in range(width)]
    data = (text if text.endswith("\n") else f"{text}\n").encode(errors="replace")
    even = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + MEGABYTE),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    count = len(even) + len(odd)
    if count < data.count(b"\n") and data.count(b'"') % 2:
        line = next(number for number, line in enumerate(text.split("\n"), 1) if line.count('"') % 2)
        raise InputError(f"{source}, line {line}: a quote is opened and never closed. Close it, or remove it.")
    grid = [column.combine_chunks() for column in even.columns]
    lengths = np.full(count, width)
    if odd:
        lengths[list(odd)] = [len(cells) for cells in odd.values()]
        check_size(source, count, lengths.max())
        order = np.argsort(np.concatenate([np.delete(np.arange(count), list(odd)), list(odd)]))
        grid += [pa.repeat("", len(even))] * (lengths.max() - width)
        for place, cells in enumerate(grid):
            extra = pa.array([row[place] if place < len(row) else "" for row in odd.values()])
            grid[place] = pa.concat_arrays([cells, extra]).take(order)
    return [pc.utf8_trim(cells, _PADDING) for cells in grid], lengths
