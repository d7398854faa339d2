"""Any table, and any record in it. Every number on the other pages leads here."""

import json
import sqlite3
from collections.abc import Iterator

from hmas.harness.dashboard import Listing, Page, Section, Text, Visit, cell_of
from hmas.harness.errors import InputError, StoreError
from hmas.harness.pages.table import Cell, Column, Link, Table
from hmas.harness.store.database import quoted
from hmas.harness.store.store import Store
from hmas.harness.text import decode

_MOST_COLUMNS = 9
_LONGEST_CELL, _LONGEST_TEXT = 140, 200_000


def _tables(visit: Visit) -> list[str]:
    return [name for (name,) in visit.checkup.rows("SELECT name FROM chained_tables ORDER BY name")]


def _table(visit: Visit) -> str:
    if (table := visit.query.get("table")) not in _tables(visit):
        raise InputError("There is no such table.")
    return str(table)


def _records(visit: Visit) -> Iterator[Section]:
    if "table" not in visit.query:
        counts = {name: visit.checkup.rows(f"SELECT max(id) FROM {quoted(name)}")[0][0] for name in _tables(visit)}
        rows = [
            [Cell(text, link=Link.records(name)) for text in (name, f"{count:,}")]
            for name, count in counts.items()
            if count
        ]
        yield Listing("", Table([Column("Table", is_number=False), Column("Records")], rows))
        return
    table = _table(visit)
    columns = [row["name"] for row in visit.checkup.rows("SELECT name FROM pragma_table_info(?)", [table])]
    where = {
        key.removeprefix("where."): value or None for key, value in visit.query.items() if key.startswith("where.")
    }
    if not where.keys() <= set(columns):
        raise InputError("That table has no such column.")
    shown = [name for name in columns if name not in ("id", "at", "payload", *where)][:_MOST_COLUMNS]
    title = ", ".join([table, *(f"{name} = {value or 'none'}" for name, value in where.items())])
    yield visit.listing(title, table, shown, where=where)


def _record(visit: Visit) -> Iterator[Section]:
    table, id, store = _table(visit), visit.number("id"), visit.checkup.store
    if not store or not (row := visit.checkup.latest(table, id=id)):
        raise InputError("There is no such record.")
    link = visit.checkup.latest("chain", table_name=table, row_id=id)
    artifacts = set(link["artifacts"].split()) if link else set()
    long = {
        name: value
        for name, value in dict(row).items()
        if isinstance(value, str) and (len(value) > _LONGEST_CELL or "\n" in value)
    }
    cells = [
        [Cell(name), Cell(str(value)) if not isinstance(value, str) else cell_of(name, value, visit.link)]
        for name, value in dict(row).items()
        if name not in long and value is not None
    ]
    cells += [
        [Cell("table"), Cell(table, link=Link.records(table))],
        [Cell("hash in the chain"), Cell(link["hash"] if link else "none")],
    ]
    yield Listing(f"{table} #{id}", Table([Column("Column", is_number=False), Column("Value", is_number=False)], cells))
    yield from (Text(name, _laid_out(text)) for name, text in long.items())
    yield from (Text(name, _artifact(store, row, name)) for name, value in dict(row).items() if value in artifacts)


def _artifact(store: Store, row: sqlite3.Row, column: str) -> str:
    try:
        content = store.artifact(row[column])
    except StoreError as error:
        return str(error)
    if content is None:
        return "This artifact has been pruned or purged."
    return f"{len(content):,} bytes that are not text." if (text := decode(content)) is None else _laid_out(text)


def _laid_out(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        return f"{text[:_LONGEST_TEXT]}\n… and {len(text) - _LONGEST_TEXT:,} more characters, which the store has."
    try:
        return json.dumps(json.loads(text), indent=2, ensure_ascii=False) if text.startswith(("{", "[")) else text
    except (ValueError, RecursionError):
        return text


records = Page(
    sections=_records,
    empty="There are no such records. `hmas verify REPORT` and `hmas check` make the first.",
    rank=1000,
)
record = Page(sections=_record, empty="")
