"""Create the database file and connect to it, also where its folder is read-only."""

import contextlib
import errno
import fcntl
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hmas.harness.errors import NewerStoreError
from hmas.harness.store.database import Database
from hmas.harness.store.failures import DAMAGED, LOCKED, READ_ONLY, explained, failure, kind_of, patiently
from hmas.harness.store.migrations import is_up_to_date, migrate

APPLICATION_ID = int.from_bytes(b"HMAS")
FORMAT = 1


def for_writing(path: Path) -> Database:
    with explained(path), contextlib.ExitStack() as on_failure:
        if not path.exists():
            _create(path)
        if not _is_writable(path):
            raise failure(path, READ_ONLY, "it or its folder cannot be written")
        database = Database(path, on_failure.enter_context(contextlib.closing(_connect(path, "mode=rw"))))
        _check_format(database)
        database.run("PRAGMA synchronous = FULL")
        database.run("PRAGMA fullfsync = ON")
        if not is_up_to_date(database):
            migrate(database)
        on_failure.pop_all()
        return database


def for_reading(path: Path) -> Database:
    """A missing or older store is brought up to date in memory, so that every query finds its tables."""
    with explained(path), contextlib.ExitStack() as opened:
        if path.exists():
            database = Database(path, opened.enter_context(contextlib.closing(connect_to_read(path))))
            _check_format(database)
            if is_up_to_date(database):
                database.run("PRAGMA query_only = ON")
                opened.pop_all()
                return database
            copy = Database(path, _in_memory(database.connection))
        else:
            copy = Database(path, _in_memory(None))
        migrate(copy)
        copy.run("PRAGMA query_only = ON")
        return copy


def _create(path: Path) -> None:
    """Stamp a new file and rename it into place, so that an empty hmas.db is always damage, never a new store."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with lock_against_creation(path.parent) as folder:
        if path.exists():
            return
        draft = _beside(path, ".new")
        # SQLite would replay the log of a deleted store into the new one.
        for leftover in (draft, _beside(path, "-wal"), _beside(path, "-shm")):
            leftover.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        with contextlib.closing(_connect(draft, "mode=rw")) as connection:
            connection.executescript(
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL"
            )
        draft.replace(path)
        os.fsync(folder)


@contextlib.contextmanager
def lock_against_creation(folder: Path) -> Iterator[int]:
    """Gives the folder's descriptor."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        patiently(lambda: fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB))
        yield descriptor
    finally:
        os.close(descriptor)


def _check_format(database: Database) -> None:
    if database.run("PRAGMA application_id")[0][0] != APPLICATION_ID:
        raise failure(database.path, DAMAGED, "the file is empty, or another program's database")
    if (version := database.run("PRAGMA user_version")[0][0]) > FORMAT:
        raise NewerStoreError(
            f"{database.path}: the store is from a newer version (format {version}; this one knows {FORMAT}), "
            "and was left untouched. Upgrade hmas, or set HMAS_HOME to another folder."
        )


def connect_to_read(path: Path) -> sqlite3.Connection:
    """A connection to any SQLite file that leaves nothing beside it, and works in a read-only folder."""
    # mode=ro makes the -wal and -shm files if it can, and cannot remove them; so it is for when they are there.
    has_both = _beside(path, "-wal").exists() and _beside(path, "-shm").exists()
    if has_both or _is_writable(path):
        try:
            return _connect(path, "mode=ro" if has_both else "mode=rw")
        except sqlite3.Error as error:
            if kind_of(error) in {LOCKED, DAMAGED}:
                raise
    return patiently(lambda: _unlocked_copy(path))


def connect_to_overwrite(path: Path) -> sqlite3.Connection:
    """Migrates nothing, since the tables may be damaged. A store from a newer version is still refused."""
    with contextlib.ExitStack() as on_failure:
        database = Database(path, on_failure.enter_context(contextlib.closing(_connect(path, "mode=rw"))))
        _check_format(database)
        is_up_to_date(database)
        database.run("PRAGMA synchronous = FULL")
        database.run("PRAGMA fullfsync = ON")
        on_failure.pop_all()
        return database.connection


def _unlocked_copy(path: Path) -> sqlite3.Connection:
    """Without a -shm file there are no locks. The copy counts only if nobody wrote while it was made."""
    before = _stamps(path)
    try:
        with contextlib.ExitStack() as stack:
            if _beside(path, "-wal").exists():
                # immutable=1 would miss the rows in the log, and SQLite reads a log only where it can write.
                scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.name)
                for suffix in ("", "-wal"):
                    shutil.copyfile(_beside(path, suffix), _beside(scratch, suffix))
                source = _connect(scratch, "mode=rw")
            else:
                source = _connect(path, "immutable=1")
            return _in_memory(stack.enter_context(contextlib.closing(source)))
    finally:
        if _stamps(path) != before:
            raise BlockingIOError(errno.EWOULDBLOCK, "it keeps changing while it is read")


def _connect(path: Path, options: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True, isolation_level=None, timeout=0)
    connection.text_factory = _text
    try:
        # Connecting is lazy; reading the schema finds out whether it worked.
        patiently(lambda: connection.execute("SELECT count(*) FROM sqlite_master").fetchall())
    except BaseException:
        connection.close()
        raise
    return connection


def _in_memory(source: sqlite3.Connection | None) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    copy.text_factory = _text
    if source:
        source.backup(copy)
    return copy


def _text(data: bytes) -> str:
    # A row altered to hold invalid UTF-8 must still be read, to be named.
    return data.decode(errors="surrogateescape")


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _stamps(path: Path) -> list[tuple[int, int]]:
    stamps = []
    for file in (path, _beside(path, "-wal")):
        with contextlib.suppress(FileNotFoundError):
            status = file.stat()
            stamps.append((status.st_size, status.st_mtime_ns))
    return stamps


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)
