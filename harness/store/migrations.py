"""Declare tables, and bring a store up to date.

A plugin registers a list of migrations, numbered by their places in it. So the list only ever grows at its end.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from hmas.harness.errors import NewerStoreError, PluginError
from hmas.harness.extras import hidden
from hmas.harness.plugins import registered
from hmas.harness.store.database import Database, quoted
from hmas.harness.store.failures import explained

if TYPE_CHECKING:
    import sqlite_utils

Migration = Callable[["sqlite_utils.Database"], None]
ColumnType = type[str] | type[int] | type[float]


def chained_table(name: str, columns: Mapping[str, ColumnType], *, indexed: Sequence[str] = ()) -> Migration:
    """A result table with `id`, `at` and these columns. One that holds an artifact's digest is a `str`."""

    def create(db: "sqlite_utils.Database") -> None:
        if {"id", "at"} & columns.keys():
            raise ValueError("id and at are the store's own columns")
        table = db.create_table(name, {"id": int, "at": str, **columns}, pk="id", not_null=["at"])
        for column in indexed:
            table.create_index([column])
        make_append_only(db, name)
        db.execute("INSERT INTO chained_tables (name) VALUES (?)", [name])

    return create


def added_column(table: str, name: str, kind: ColumnType) -> Migration:
    """Older rows hold NULL in it, which their hashes leave out."""

    def add(db: "sqlite_utils.Database") -> None:
        db.table(table).add_column(name, kind)

    return add


def added_index(table: str, *columns: str) -> Migration:
    def add(db: "sqlite_utils.Database") -> None:
        db.table(table).create_index(columns)

    return add


def make_append_only(db: "sqlite_utils.Database", table: str) -> None:
    # INSERT OR REPLACE deletes without firing DELETE triggers.
    replaces = f"WHEN EXISTS (SELECT 1 FROM {quoted(table)} WHERE id = NEW.id)"
    for event, condition in (("update", ""), ("delete", ""), ("insert", replaces)):
        db.execute(
            f"CREATE TRIGGER {quoted(f'{table}_guard_{event}')} BEFORE {event.upper()} ON {quoted(table)} {condition} "
            "BEGIN SELECT RAISE(ABORT, 'this table is append-only: a correction is a new record'); END"
        )


def is_up_to_date(database: Database) -> bool:
    """Raises NewerStoreError if an installed plugin is behind the store. An uninstalled one has no say."""
    applied = []
    if "_sqlite_migrations" in database.tables():
        applied = database.run("SELECT migration_set, name FROM _sqlite_migrations")
    current = True
    for name, entry in registered("migrations").items():
        known = _numbered(entry.load()).keys()
        done = {row["name"] for row in applied if row["migration_set"] == name}
        if done - known:
            raise NewerStoreError(
                f"{database.path}: the store is from a newer version ({len(done)} migrations of {name!r}; this one "
                f"knows {len(known)}), and was left untouched. Upgrade {entry.plugin}, or set HMAS_HOME to another "
                "folder."
            )
        current = current and done == known
    return current


def migrate(database: Database) -> None:
    """Apply all that is pending, or none of it. Under the write lock, no two processes apply the same step."""
    # sqlite-utils would import them where they are installed, which takes longer than all the rest.
    with hidden("numpy", "pandas"):
        import sqlite_utils

    db = sqlite_utils.Database(database.connection, execute_plugins=False)
    with explained(database.path), database.transaction(write=True):
        if is_up_to_date(database):
            return
        for entry in sorted(registered("migrations").values(), key=lambda entry: entry.name != "store"):
            steps = sqlite_utils.Migrations(entry.name)
            try:
                for number, migration in _numbered(entry.load()).items():
                    steps(name=number)(migration)
                steps.apply(db)
            except Exception as error:
                if entry.name == "store" or _is_the_disks_fault(error):
                    raise
                raise PluginError(
                    f"Plugin {entry.plugin}: a migration of {database.path} failed, and nothing was changed "
                    f"({type(error).__name__}: {error}). Mend or uninstall it."
                ) from error


def _numbered(migrations: Sequence[Migration]) -> dict[str, Migration]:
    return {str(number): migration for number, migration in enumerate(migrations, start=1)}


def _is_the_disks_fault(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CORRUPT}
