"""The labelled numbers in a result file: JSON, JSON lines, CSV, a Markdown table or a log."""

import csv
import io
import itertools
import json
import math
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hmas.harness.patterns import lazy
from hmas.harness.source.roles import suffix

MOST_FIGURES = 100_000

NUMBER = r"[-+]?(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]{1,30})(?:\.[0-9]{1,30})?(?:e[-+]?[0-9]{1,2})?"
_QUANTITY = lazy(rf"[$€£]?(?P<number>{NUMBER}) ?(?P<unit>%|[a-zµ]{{1,7}})?", flags=re.I)
_IN_A_LINE = lazy(
    rf"(?<![\w.:/-])[$€£]?(?P<number>{NUMBER})(?![.:/-]?\d)(?P<unit> ?%| ?(?:[nuµm]?s|[kmg]i?b)\b)?(?![a-z])",
    flags=re.I,
)
_A_UNIT = lazy(r" *(?:[(\[].*[)\]]|%|-|[a-zµ]{1,2})? *")
_NO_NUMBER = lazy(r" *(?:nan|-?inf(?:inity)?|n/?a|null|#\S+)? *", flags=re.I)
_FIELD_BREAK = lazy(r"[,;\]]", r"\s{2,}(?=\w)", r": (?=\w)")
_LABEL = lazy(r"(?P<key>[A-Za-z][\w@ /-]{0,40}?)(?: ?\((?P<unit>\w+|%)\))?[\"']?\s*[:=|]?\s*$")


class Figure(NamedTuple):
    """`key` is the number's own label. `owner` tells it from others with that label: its row, or the keys above it."""

    key: str
    value: float
    unit: str = ""
    owner: tuple[str, ...] = ()
    file: str = ""

    def __str__(self) -> str:
        owner = f" ({'/'.join(self.owner[:3])})" if self.owner else ""
        return f"{self.file} has {self.key} = {self.value:.10g}{self.unit}{owner}"


def figures_in(path: str, text: str) -> list[Figure]:
    """Read as the suffix says, and as a log if that fails. Of very many figures, the last are kept."""
    try:
        found = deque(_by_format(suffix(path), text), MOST_FIGURES)
    except (ValueError, csv.Error, RecursionError):
        found = deque(_in_log(text), MOST_FIGURES)
    return [figure._replace(file=path) for figure in found]


def _by_format(file_suffix: str, text: str) -> Iterator[Figure]:
    text = re.sub(r"(?m)^(?:```\w*|sep=.|//.*)\s*$", "", unicodedata.normalize("NFKC", text))
    lines = text.splitlines()
    if file_suffix == ".json":
        yield from _in_json(json.loads(re.sub(r",(?=\s*[}\]])", "", text)))
    elif file_suffix in {".jsonl", ".ndjson"}:
        yield from _in_json([json.loads(line) for line in lines if line.strip()])
    elif file_suffix in {".csv", ".tsv"}:
        delimiter = max(";\t|,", key=lambda mark: sum(mark in line for line in lines[:20]))
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if any(row)]
        if delimiter == ";":  # Where commas are decimal marks.
            rows = [[re.sub(r"(?<=\d),(?=\d)", ".", cell) for cell in row] for row in rows]
        rows[1:] = [row for row in rows[1:] if not all(map(_A_UNIT.fullmatch, row))]
        # Titles and notes stand above the header, which is the last row of words before the numbers start.
        first = next((index for index, row in enumerate(rows) if len(row) == len(rows[-1]) and _is_a_record(row)), 1)
        yield from _in_table(rows[max(first - 1, 0) :])
    else:
        for table in re.findall(r"(?m)(?:^ *\|.*\| *\r?\n?){3,}", text):
            yield from _in_table([row.strip("| ").split("|") for row in table.splitlines() if row.strip("|-: ")])
        yield from _in_log("\n".join(line for line in lines if not line.lstrip().startswith("|")))


def _figure(key: str, value: object, owner: tuple[str, ...]) -> Iterator[Figure]:
    if isinstance(value, int | float) and not isinstance(value, bool) and not abs(value) > 1e300:
        yield Figure(key, float(value), owner=owner)
    elif isinstance(value, str) and (quantity := _QUANTITY.fullmatch(value.strip("* "))):
        yield Figure(key.strip(), float(quantity["number"].replace(",", "")), (quantity["unit"] or "").lower(), owner)
    elif value is None or (isinstance(value, str) and _NO_NUMBER.fullmatch(value)):
        yield Figure(key.strip(), math.nan, owner=owner)


def _in_json(value: object, keys: tuple[str, ...] = (), names: tuple[str, ...] = ()) -> Iterator[Figure]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _in_json(item, (*keys, key), names)
    elif isinstance(value, list):
        yield Figure(keys[-1] if keys else "rows", len(value), owner=(*keys[:-1], *names))
        for item in value:
            yield from _in_json(item, keys, names + (_identity(list(item.values())) if isinstance(item, dict) else ()))
    elif keys:
        yield from _figure(keys[-1], value, (*keys[:-1], *names))


def _is_a_record(row: list[str]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return len(cells) > len(row) / 2 and any(_QUANTITY.fullmatch(cell) or _NO_NUMBER.fullmatch(cell) for cell in cells)


def _in_table(rows: list[list[str]]) -> Iterator[Figure]:
    titles, *records = rows or [[]]
    yield Figure("rows", len(records))
    for record in records:
        owner = _identity(record)
        for title, cell in zip(titles, record, strict=False):
            # In a table of `metric,value`, the row holds the label.
            is_long = owner and title.strip().lower() in {"value", "score", "result"}
            yield from _figure(owner[-1], cell, owner[:-1]) if is_long else _figure(title, cell, owner)


def _identity(record: Sequence[object]) -> tuple[str, ...]:
    """What names a record: its words and, if it starts with numbers, those, which are usually its parameters."""
    cells = [str(cell).strip() for cell in record if isinstance(cell, str | int | float)]
    names = [cell for cell in cells if not (_QUANTITY.fullmatch(cell) or _NO_NUMBER.fullmatch(cell))]
    is_a_parameter = [bool(cells) and cells[0] not in names, len(cells) > 2 and cells[1].isdigit()]
    parameters = list(itertools.compress(cells, is_a_parameter))
    return (*parameters, *names[:3])


def _in_log(text: str) -> Iterator[Figure]:
    """As in `loss=0.31`, `Accuracy: 91%` and `skipped 17 rows`."""
    for line in (line[:2000] for line in text.splitlines()):
        numbers, names = list(_IN_A_LINE.finditer(line)), re.findall(r"[A-Za-z][\w-]*", line)
        for previous, number in zip([None, *numbers], numbers, strict=False):
            label = _LABEL.search(
                _FIELD_BREAK.split(line[previous.end() if previous else 0 : number.start()])[-1][-60:]
            )
            noun = re.match(r" ([A-Za-z]{3,})\b(?![:=])", line[number.end() :])
            unit = (number["unit"] or (label and label["unit"]) or "").strip().lower()
            step = [numbers[0]["number"]] if previous and numbers[0]["number"].isdigit() else []
            for key in filter(None, (label and " ".join(label["key"].split()[-2:]), noun and noun[1])):
                owner = (*step, *(name for name in names if name not in key))
                yield Figure(key, float(number["number"].replace(",", "")), unit, owner)
