"""Append records, and read them back."""

import contextlib
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from hmas.harness.errors import StoreError
from hmas.harness.store import chain, opening
from hmas.harness.store.artifacts import Artifacts, digest_of
from hmas.harness.store.chain import Appended, Clock, utc_now
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.database import Database, Value
from hmas.harness.store.location import ARTIFACTS, DATABASE
from hmas.harness.text import MEGABYTE

__all__ = ["Appended", "Record", "Store"]

Record = tuple[str, Mapping[str, Value], Mapping[str, bytes]]
"""A table, a row and its artifacts, as `Store.append` takes them."""


class Store:
    """One connection, for one thread. Any failure of the file or the disk is a StoreError."""

    def __init__(self, database: Database, config: StoreConfig, clock: Clock = utc_now) -> None:
        self.database = database
        self.clock = clock
        self.artifacts = Artifacts(database.path.with_name(ARTIFACTS), database)
        self._cap = config.max_artifacts_mb * MEGABYTE

    @classmethod
    def open(cls, folder: Path, *, config: StoreConfig | None = None, clock: Clock = utc_now) -> Self:
        """Create and migrate the store, where that is needed. `clock` dates its records."""
        return cls(opening.for_writing(folder / DATABASE), config or StoreConfig(), clock)

    @classmethod
    def open_for_reading(cls, folder: Path) -> Self:
        """Create nothing. A missing store reads as empty, and the folder may be read-only."""
        return cls(opening.for_reading(folder / DATABASE), StoreConfig())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.connection.close()

    def append(self, table: str, row: Mapping[str, Value], *, artifacts: Mapping[str, bytes] = {}) -> Appended:
        """Add a record, durably. `artifacts` maps columns to contents; each column gets its content's SHA-256."""
        return self.append_all([(table, row, artifacts)])[0]

    def append_all(self, records: Iterable[Record]) -> list[Appended]:
        """Add all of the records or none, with one write to the disk. A generator runs under the write lock."""
        appended = []
        contents: dict[str, bytes] = {}
        with self.database.transaction(write=True):
            for table, row, artifacts in records:
                digests = {column: digest_of(content) for column, content in artifacts.items()}
                contents |= {digests[column]: content for column, content in artifacts.items()}
                values = {**row, **digests}
                appended.append(chain.extend(self.database, table, values, digests=digests.values(), clock=self.clock))
            if contents:
                self.artifacts.put(contents)
            sizes = {digest: len(content) for digest, content in contents.items()}
            removed = self.artifacts.make_room(sizes, cap=self._cap) if sizes else []
        if removed:
            # The record is safe by now. Files that cannot be deleted wait for the next prune.
            with contextlib.suppress(StoreError):
                self.artifacts.discard(removed)
        return appended

    def rows(self, sql: str, parameters: Sequence[Value] = ()) -> list[sqlite3.Row]:
        return self.database.run(sql, parameters)

    def hash_of(self, table: str, row_id: int) -> str | None:
        """The `head` that appending this row returned, or None if the chain has no such row."""
        links = self.rows("SELECT hash FROM chain WHERE table_name = ? AND row_id = ?", [table, row_id])
        return links[0]["hash"] if links else None

    def artifact(self, digest: str) -> bytes | None:
        """None once it is pruned or purged. One that was altered, or vanished without a record, is a StoreError."""
        return self.artifacts.get(digest)
