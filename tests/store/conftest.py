import contextlib
import sqlite3

import pytest

from hmas.harness.store.store import Store


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Where the store is, or will be."""
    monkeypatch.setenv("HMAS_HOME", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def filled(folder):
    """Three verifications, each followed by a suite run. Gives the six results of appending."""
    appended = []
    with Store.open(folder) as store:
        for number in (1, 2, 3):
            row = {"verdict": "refuted", "task": f"task {number}", "confidence": 0.9}
            appended.append(store.append("verifications", row, artifacts={"payload": b"report %d" % number}))
            appended.append(store.append("suite_runs", {"key": "k"}, artifacts={"payload": b"run %d" % number}))
    return appended


@pytest.fixture
def tamper(folder):
    """Run SQL as someone would who first drops the guards."""

    def run(script):
        with contextlib.closing(sqlite3.connect(folder / "hmas.db")) as connection:
            for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE name LIKE '%guard%'").fetchall():
                connection.execute(f"DROP TRIGGER {name}")
            connection.executescript(script)

    return run
