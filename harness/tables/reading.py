"""Tell a table's format by its content, and read it."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hmas.harness.errors import InputError
from hmas.harness.tables.delimited import delimited_rows
from hmas.harness.tables.json_stream import JsonStream
from hmas.harness.tables.model import MissingColumnError, Row, key_for, quoted, repeated
from hmas.harness.tables.source import open_text
from hmas.harness.text import MEGABYTE, shortened

LARGEST_TABLE = 512 * MEGABYTE

_HEAD = 4096


def read_rows(path: Path, *, what: str, required: Sequence[str] = (), limit: int = LARGEST_TABLE) -> Iterator[Row]:
    """The rows of a CSV, TSV, JSON Lines or JSON file, plain or packed by gzip. Keys are trimmed and in lower case.

    `what` names the file in errors. Titles above the header are passed over; `required` columns help to find it.
    """
    with open_text(path, what=what, limit=limit) as file:
        head = file.read(_HEAD)
        if len(head) < _HEAD and not head.strip():
            raise InputError(f"{path}: the {what} is empty. Is it the right file?")
        if is_json(path, head):
            yield from _json_rows(JsonStream(path, file, head), required)
        else:
            yield from delimited_rows(path, file, head, required)


def is_json(path: Path, head: str) -> bool:
    """The name decides only where the first line is damaged, so that the message is about JSON."""
    return bool(re.match(r"\s*(?:\{|\[\s*[\[\]{])", head)) or (
        path.suffix.lower() in {".json", ".jsonl", ".ndjson"} and bool(re.search(r'(?m)^\s*[\[{]|":', head))
    )


def _json_rows(stream: JsonStream, required: Sequence[str]) -> Iterator[Row]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_loss)
    for _ in stream.items() if stream.peek() == "[" else ():
        yield _row(stream.place, stream.value(decoder), required)
    while stream.peek():
        yield _row(stream.place, stream.value(decoder), required)


def _without_loss(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError(f"the key {quoted(repeated(key for key, _ in pairs))} is given twice. Keep one")
    return values


def _row(place: str, record: object, required: Sequence[str]) -> Row:
    if not isinstance(record, dict):
        found = shortened(json.dumps(record), 60)
        raise InputError(f'{place}: found {found}, which is not an object. Write each row as {{"key": value, ...}}.')
    values = {key_for(key): value for key, value in record.items()}
    if len(values) < len(record):
        twice = quoted(repeated(map(key_for, record)))
        raise InputError(f"{place}: the key {twice} is given twice, apart from capitals and spaces. Keep one.")
    if missing := [key for key in required if key not in values]:
        raise MissingColumnError(
            f"{place}: the row has no key {quoted(missing)}; it has {quoted(values) or 'none'}. "
            f"Give every row {', '.join(required)}."
        )
    return Row(place, values)
