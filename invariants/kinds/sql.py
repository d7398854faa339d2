"""`--sql`: a query whose rows are violations."""

import contextlib
import itertools
import re
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from hmas.harness.git.tree import Tree
from hmas.harness.process import INTERRUPTION
from hmas.harness.store.database import quoted
from hmas.harness.store.location import DATABASE
from hmas.harness.store.opening import connect_to_read
from hmas.harness.suites.layout import join
from hmas.harness.text import plural
from hmas.invariants.checks import Check, Observation, option
from hmas.invariants.digests import digest
from hmas.invariants.results import Violation
from hmas.invariants.subject import Subject

_SECONDS = 60.0
_MOST_ROWS = 100_000
_TOKEN = re.compile(r"""--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^]]*\]|\w+|\S""", re.S)
_LEAVING_THE_COPY = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA}


@dataclass(frozen=True, kw_only=True)
class Sql(Check):
    runs_code: ClassVar[bool] = False
    is_cacheable: ClassVar[bool] = False
    lists_violations: ClassVar[bool] = True
    takes_sql_faults: ClassVar[bool] = True

    query: str = field(metadata=option("--sql", "QUERY", "A query that must return no row."))
    database: str | None = field(default=None, metadata=option("--db", "FILE", "An SQLite file, instead of the store."))
    watches: tuple[str, ...] = field(
        default=(),
        metadata=option("--watches", "TABLE", "Must have rows; by default, the query's first.", repeatable=True),
    )

    def __post_init__(self) -> None:
        if _tokens(self.query)[:1] not in (["select"], ["with"]) or ";" in _tokens(self.query):
            raise ValueError("query: give one SELECT statement; an invariant only reads")

    def identity(self, tree: Tree) -> object:
        return self.keys() | {"query": _tokens(self.query)}

    def observe(self, subject: Subject) -> Observation:
        name = self.database or "the store"
        if self.database and not subject.is_trusted and not self._is_in(subject.project.repository.root):
            return Observation.undecided(f"{name} is outside the project, and is not read until this is in the base")
        deadline = time.monotonic() + (subject.timeout or _SECONDS)
        interruption = INTERRUPTION.get() or threading.Event()
        try:
            with self._connect(subject) as connection:
                if connection is None:
                    return Observation.undecided(
                        f"there is no {self.database}" if self.database else "the store is empty"
                    )
                connection.set_progress_handler(lambda: interruption.is_set() or time.monotonic() > deadline, 10_000)
                if subject.planted_sql:
                    connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY * (action in _LEAVING_THE_COPY))
                    connection.executescript(subject.planted_sql)
                    connection.set_authorizer(None)
                return self._ask(connection, name)
        except sqlite3.Error as error:
            is_late = time.monotonic() > deadline
            # SQLite swallows what a signal raises in its progress handler.
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT and not is_late:
                raise KeyboardInterrupt from None
            cause = f"timed out after {subject.timeout or _SECONDS:g} s" if is_late else error
            return Observation.undecided(f"the query failed on {name}: {cause}")

    def _is_in(self, root: Path) -> bool:
        return (root / Path(self.database or "").expanduser()).resolve().is_relative_to(root.resolve())

    def _ask(self, connection: sqlite3.Connection, name: str) -> Observation:
        listed = connection.execute("SELECT lower(name), type, sql FROM sqlite_master WHERE type IN ('table', 'view')")
        views = {table: sql if kind == "view" else None for table, kind, sql in listed}
        watched = self.watches or _first_table(self.query, views)
        connection.execute("PRAGMA query_only = ON")
        cursor = connection.execute(self.query)
        columns, rows = [column[0] for column in cursor.description or ()], cursor.fetchmany(_MOST_ROWS + 1)
        if len(rows) > _MOST_ROWS:  # A baseline of the first ones would excuse all the rest.
            return Observation.failed(f"more than {_MOST_ROWS:,} rows, which is too many to list")
        for table in watched:
            if not connection.execute(f"SELECT 1 FROM {quoted(table)} LIMIT 1").fetchall():
                return Observation.undecided(f"the table that it watches, {table}, is empty in {name}")
        if not watched and not rows:
            return Observation.undecided("the query watches no table")
        texts = (", ".join(f"{column}={value!r}" for column, value in zip(columns, row, strict=True)) for row in rows)
        violations = [Violation(text[:2000], fingerprint=digest(text)[:12]) for text in texts]
        return Observation.of(violations, otherwise=f"no row, in {plural(len(watched), 'watched table')} with data")

    @contextlib.contextmanager
    def _connect(self, subject: Subject) -> Iterator[sqlite3.Connection | None]:
        """The file as the tree has it, or as it is on disk if no tree holds it. A fault is planted in a copy."""
        project, tracked = subject.project, join("", self.database or "")
        file = project.repository.root / Path(self.database).expanduser() if self.database else project.store / DATABASE
        with contextlib.ExitStack() as stack:
            if tracked in project.tree and not (tracked in subject.tree and subject.tree[tracked].on_disk):
                file = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hmas-")), "copy.db")
                file.write_bytes(subject.tree.read(tracked))
            if not file.is_file():
                yield None
                return
            connection = stack.enter_context(contextlib.closing(connect_to_read(file)))
            connection.execute("PRAGMA busy_timeout = 10000")
            if subject.planted_sql:
                connection.backup(copy := stack.enter_context(contextlib.closing(sqlite3.connect(":memory:"))))
                connection = copy
            yield connection


def _tokens(sql: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(sql) if not token.startswith(("--", "/*"))]
    while tokens[-1:] == [";"]:
        tokens.pop()
    return [token if token[0] in "'\"" else token.lower() for token in tokens]


def _first_table(sql: str, tables: Mapping[str, str | None]) -> tuple[str, ...]:
    """The least nested table that rows are drawn from. Others may be empty, as `fills` is for "with no fills".

    `tables` has the definition of each that is a view. A view of violations is empty when all is well.
    """
    tokens = [token for token in _tokens(sql) if token not in {"main", "."}]
    depth, found = 0, []
    for previous, token in itertools.pairwise(tokens):
        depth += (token == "(") - (token == ")")
        if previous == "from" and (table := token.strip("\"`[]'").lower()) in tables:
            found.append((depth, table))
    if not found:
        return ()
    _, first = min(found, key=lambda each: each[0])
    others = {name: view for name, view in tables.items() if name != first}
    return _first_table(view, others) if (view := tables[first]) else (first,)
