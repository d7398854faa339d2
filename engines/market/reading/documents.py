"""The tables in a JSON document, however they are laid out and wrapped."""

import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hmas.engines.market.reading.dates import DATE_TEXT
from hmas.engines.market.reading.frames import cells_of, frame_table, grid_tables, text_of
from hmas.engines.market.reading.limits import check_size
from hmas.engines.market.reading.table import Table, matches
from hmas.harness.tables.json_stream import JsonStream

_DEEPEST = 8
_CAPITAL = ("starting_balance", "initial_capital", "starting_capital", "initial_balance", "init_cash")
_NAMES = ("columns", "column_names", "fields")


def json_tables(source: str, text: str) -> list[Table]:
    stream, documents = JsonStream(Path(source), io.StringIO(), text), []
    decoder = json.JSONDecoder(object_pairs_hook=_without_loss)
    while stream.peek():
        documents.append(stream.value(decoder))
    whole = documents[0] if len(documents) == 1 else documents
    return list(_tables(source, whole, ())) or list(_tables(source, [whole], ()) if _is_flat(whole) else [])


def _without_loss(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs) and (key := next((key for key, value in pairs if values[key] != value), None)):
        raise ValueError(f"the key {key!r} is given twice, with different values. Keep one")
    return values


def _tables(source: str, node: Any, path: tuple[str, ...]) -> Iterator[Table]:
    if not isinstance(node, dict | list) or not node or len(path) > _DEEPEST:
        return
    if isinstance(node, list) and all(isinstance(row, list) for row in node) and _is_header(node[0]):
        yield from grid_tables(source, [[text_of(cell) for cell in row] for row in node], ".".join(path))
        return
    if (frame := _frame(source, node, path)) is not None:
        check_size(source, *frame.shape)
        yield replace(frame_table(source, frame.rename(columns=_levels)), title=".".join(path), line_word="record")
        return
    capital = next((node[key] for key in _CAPITAL if key in node), None) if isinstance(node, dict) else None
    for key, child in node.items() if isinstance(node, dict) else [("", child) for child in node[:20]]:
        for table in _tables(source, child, (*path, key)):
            yield replace(table, capital=capital) if isinstance(capital, int | float) and capital > 0 else table


def _is_header(row: list[Any]) -> bool:
    return bool(row) and all(isinstance(cell, str) and not re.search(r"\d{2}", cell) for cell in row)


def _frame(source: str, node: Any, path: tuple[str, ...]) -> pd.DataFrame | None:
    name = path[-1] if path else ""
    if isinstance(node, list):
        if _is_flat(node):
            return pd.DataFrame({name: node})
        if all(isinstance(row, list) and _is_flat(row) for row in node):
            check_size(source, len(node), max(map(len, node)))
            frame = pd.DataFrame(dict(enumerate(itertools.zip_longest(*node))))
            return frame.set_axis(["", name] if frame.shape[1] == 2 else [""] * frame.shape[1], axis=1)
        if all(isinstance(row, dict) for row in node) and not (len(node) == 1 and not _is_flat(node[0])):
            is_nested = any(isinstance(each, dict) for each in node[0].values())
            inner = (each for row in node if is_nested for each in row.items() if isinstance(each[1], dict))
            check_size(source, len(node), _key_count(node) + len({(key, k) for key, keys in inner for k in keys}))
            return pd.json_normalize(node, max_level=1) if is_nested else pd.DataFrame(node)
        return None
    if isinstance(node.get("data"), list) and (split := _split(node)) is not None:
        return split
    if "timestamp" in node and isinstance(node.get("indicators"), dict):
        # Yahoo's chart.
        quotes = [each[0] for each in node["indicators"].values() if isinstance(each, list) and each]
        node = {"timestamp": node["timestamp"]} | {
            key: each[key] for each in quotes if isinstance(each, dict) for key in each
        }
    if _are_rows(node):
        if _is_flat(node):
            return pd.DataFrame({name: list(node.values())}, index=list(node))
        if all(isinstance(row, dict) and _is_flat(row) for row in node.values()) and not _are_dates(
            next(iter(node.values()))
        ):
            check_size(source, len(node), _key_count(node.values()))
            return pd.DataFrame(list(node.values()), index=list(node))
    if all(isinstance(column, dict) and _is_flat(column) and _are_rows(column) for column in node.values()):
        check_size(source, _key_count(node.values()), len(node))
        return pd.DataFrame(node)
    lists = {key: column for key, column in node.items() if isinstance(column, list) and _is_flat(column) and column}
    if lists and len({len(column) for column in lists.values()}) == 1:
        is_alone = not any(isinstance(child, list) and not _is_flat(child) for child in node.values())
        return pd.DataFrame(lists) if is_alone and (len(lists) > 1 or len(node) == 1) else None
    return None


def _key_count(records: Iterable[dict[str, Any]]) -> int:
    """Records that share no keys make a table far larger than their file."""
    return len(set[str]().union(*records))


def _split(node: dict[str, Any]) -> pd.DataFrame | None:
    """The rows apart from their headings, as in pandas's `split`."""
    rows, index = node["data"], node.get("index")
    names = next((node[key] for key in _NAMES if isinstance(node.get(key), list)), None)
    if not isinstance(index, list) or len(index) != len(rows):
        index = None
    if names is None:
        return pd.DataFrame({text_of(node.get("name")): rows}, index=index) if index and _is_flat(rows) else None
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return None
    headings = [each.get("name") if isinstance(each, dict) else each for each in names]
    return pd.DataFrame(
        rows, index=index, columns=[str(tuple(each) if isinstance(each, list) else each) for each in headings]
    )


def _levels(heading: Any) -> Any:
    """pandas writes a heading of several levels as the text of a tuple."""
    found = re.fullmatch(r"\('([^']*)', '([^']*)'\)", heading) if isinstance(heading, str) else None
    return found.groups() if found else heading


def _is_flat(node: Any) -> bool:
    if not isinstance(node, dict | list):
        return False
    return not any(isinstance(child, dict | list) for child in (node.values() if isinstance(node, dict) else node))


def _keys_match(node: dict[str, Any], pattern: str) -> bool:
    return bool(node) and bool(matches(cells_of(pd.Series(list(node)[:20])), pattern).all())


def _are_dates(node: dict[str, Any]) -> bool:
    return _keys_match(node, rf"{DATE_TEXT}|^-?\d{{6,}}$")


def _are_rows(node: dict[str, Any]) -> bool:
    """Whether the keys are dates or row numbers."""
    return _keys_match(node, rf"{DATE_TEXT}|^-?\d+$")
