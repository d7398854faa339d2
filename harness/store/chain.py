"""The one hash chain over all result tables."""

import hashlib
import json
import math
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from hmas.harness.store.database import Database, Value

GENESIS = "0" * 64

_BEFORE_A_LINK = (
    "SELECT EXISTS (SELECT 1 FROM chained_tables WHERE name = ?), (SELECT hash FROM chain ORDER BY id DESC LIMIT 1)"
)
_LINK = "INSERT INTO chain (table_name, row_id, artifacts, hash) VALUES (?, ?, ?, ?)"

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Appended:
    id: int
    """In its own table."""
    at: str
    head: str
    """The chain's hash with this record at its end."""


def extend(
    database: Database, table: str, row: Mapping[str, Value], *, digests: Iterable[str] = (), clock: Clock = utc_now
) -> Appended:
    """Insert a row and its link. The caller holds the write lock."""
    is_chained, last = database.run(_BEFORE_A_LINK, [table])[0]
    if not is_chained:
        raise ValueError(f"{table!r} is not a chained table")
    for column, value in row.items():
        # SQLite would store NaN as NULL without a word.
        if (
            column in {"id", "at"}
            or isinstance(value, bytes)
            or (isinstance(value, float) and not math.isfinite(value))
        ):
            raise ValueError(f"{table}.{column} cannot be set to {value!r}")
    stored = database.insert(table, {"at": timestamp(clock()), **row})
    artifacts = " ".join(sorted(set(digests)))
    head = link_hash(GENESIS if last is None else last, table, stored, artifacts)
    database.run(_LINK, [table, stored["id"], artifacts, head])
    return Appended(stored["id"], stored["at"], head)


def link_hash(previous: str, table: str, row: sqlite3.Row, artifacts: str) -> str:
    """Every stored hash depends on this function: it can never change."""
    # Without the NULLs, a column added later leaves older hashes as they were.
    values = {column: value for column, value in dict(row).items() if value is not None}
    text = json.dumps([previous, table, values, artifacts], sort_keys=True, separators=(",", ":"), default=list)
    return hashlib.sha256(text.encode()).hexdigest()


def chained_tables(database: Database) -> list[str]:
    return [name for (name,) in database.run("SELECT name FROM chained_tables ORDER BY id")]


def timestamp(moment: datetime) -> str:
    """Of one width, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")
