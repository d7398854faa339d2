"""The labelled numbers in a result file: JSON, JSON lines, CSV or a log."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hmas.harness.patterns import lazy
from hmas.harness.source.roles import suffix

MOST_FIGURES = 200_000

NUMBER = r"[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?"
_QUANTITY = lazy(rf"[$€£]?({NUMBER}) ?(%|[a-zµ]{{1,7}})?", re.I)
_IN_A_LINE = lazy(
    rf"(?<![\w.:/-])[$€£]?(?P<number>{NUMBER})(?![.:/-]?\d)(?P<unit> ?%| ?(?:[nuµm]?s|[kmg]i?b)\b)?(?![a-z])", re.I
)


@dataclass(frozen=True)
class Figure:
    """`key` is the number's own label. `owner` tells it from others with that label: its row, or the keys above it."""

    key: str
    value: float
    unit: str = ""
    owner: tuple[str, ...] = ()


def figures(path: str, text: str) -> list[Figure]:
    """Read as the suffix says, and as a log if that fails."""
    try:
        if suffix(path) == ".json":
            found = list(_in_json(json.loads(text), ()))
        elif suffix(path) in {".jsonl", ".ndjson"}:
            found = list(_in_json([json.loads(line) for line in text.splitlines() if line.strip()], ()))
        elif suffix(path) in {".csv", ".tsv"}:
            found = list(_in_table(text))
        else:
            found = list(_in_log(text))
    except (ValueError, csv.Error, RecursionError):
        found = list(_in_log(text))
    return found[-MOST_FIGURES:]


def _figure(key: str, value: object, owner: tuple[str, ...]) -> Iterator[Figure]:
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300:
        yield Figure(key, float(value), owner=owner)
    elif isinstance(value, str) and (quantity := _QUANTITY.fullmatch(value.strip())):
        yield Figure(key, float(quantity[1].replace(",", "")), (quantity[2] or "").lower(), owner)


def _in_json(value: Any, keys: tuple[str, ...], names: tuple[str, ...] = ()) -> Iterator[Figure]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _in_json(item, (*keys, key), names)
    elif isinstance(value, list):
        yield Figure(keys[-1] if keys else "rows", len(value), owner=(*keys[:-1], *names))
        for item in value:
            yield from _in_json(
                item, keys, (*names, *(_identity(list(item.values())) if isinstance(item, dict) else ()))
            )
    elif keys:
        yield from _figure(keys[-1], value, (*keys[:-1], *names))


def _in_table(text: str) -> Iterator[Figure]:
    first_line = text.partition("\n")[0]
    rows = [
        row for row in csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t|", key=first_line.count)) if row
    ]
    titles, records = (rows[0], rows[1:]) if rows else ([], [])
    yield Figure("rows", len(records))
    for record in records:
        owner = _identity(record)
        for title, cell in zip(titles, record, strict=False):
            # In a table of `metric,value`, the row holds the label.
            is_long = title.strip().lower() in {"value", "score", "result"} and owner
            yield from _figure(owner[-1], cell, owner[:-1]) if is_long else _figure(title, cell, owner)


def _identity(cells: list[Any]) -> tuple[str, ...]:
    """What names a record: its words, and its first numbers, which are usually its parameters."""
    scalars = [str(cell).strip() for cell in cells if isinstance(cell, str | int | float)]
    words = [cell for cell in scalars if cell and not _QUANTITY.fullmatch(cell)]
    parameters = [
        cell for index, cell in enumerate(scalars[:2]) if cell.isdigit() or (index == 0 and cell not in words)
    ]
    return (*(parameters if scalars[:1] != words[:1] else ()), *words[:3])


def _in_log(text: str) -> Iterator[Figure]:
    for line in text.splitlines():
        found = list(_IN_A_LINE.finditer(line[:2000]))
        words = tuple(re.findall(r"[A-Za-z][\w-]*", line[:2000]))
        for index, number in enumerate(found):
            ahead = line[found[index - 1].end() if index else 0 : number.start()]
            label = re.search(
                r"([A-Za-z][\w@ /-]{0,40}?)(?: ?\((\w+|%)\))?[\"']?\s*[:=|]?\s*$",
                re.split(r"[,;\]]|\s{2,}(?=\w)|: (?=\w)", ahead)[-1],
            )
            noun = re.match(r" ([A-Za-z]{3,})\b(?![:=])", line[number.end() :])
            value, unit = float(number["number"].replace(",", "")), (number["unit"] or "").strip().lower()
            first = (found[0]["number"],) if index and found[0]["number"].isdigit() else ()
            for key in filter(None, (label and " ".join(label[1].split()[-2:]), noun and noun[1])):
                yield Figure(
                    key,
                    value,
                    unit or (label and label[2]) or "",
                    (*first, *(word for word in words if word not in key)),
                )
