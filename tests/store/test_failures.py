import contextlib
import resource
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from hmas.harness.errors import NewerStoreError, StoreError
from hmas.harness.store import failures
from hmas.harness.store.audit import audit
from hmas.harness.store.store import Store

both_ways = pytest.mark.parametrize("open_store", [Store.open, Store.open_for_reading])

# Root may write anything, so the child imports all that it needs and then becomes nobody.
UNPRIVILEGED = """
import os, pathlib, sys
from hmas.harness.errors import StoreError
from hmas.harness.store.audit import audit
from hmas.harness.store.store import Store

folder = pathlib.Path(sys.argv[1])
Store.open_for_reading(folder / "missing").close()
if os.getuid() == 0:
    os.setgroups([]), os.setgid(65534), os.setuid(65534)
with Store.open_for_reading(folder) as store:
    found = audit(store)
    print(found.records, found.problem)
try:
    Store.open(folder)
except StoreError as error:
    print(error)
"""
CRASH = """
import os, pathlib, sys
from hmas.harness.store.store import Store

store = Store.open(pathlib.Path(sys.argv[1]))
store.append("verifications", {})
os._exit(0)
"""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_locked_store_can_be_read_and_not_written(folder, filled, monkeypatch):
    monkeypatch.setattr(failures, "LOCK_WAIT_SECONDS", 0.05)
    with contextlib.closing(sqlite3.connect(folder / "hmas.db")) as other, Store.open(folder) as store:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match=r"hmas\.db: the store is locked .* try again"):
            store.append("verifications", {})
        with Store.open_for_reading(folder) as reader:
            assert audit(reader).records == 6
        other.rollback()
        assert store.append("verifications", {}).id == 4


@both_ways
@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"not a database" * 500,
        lambda data: b"",
        lambda data: data[:50],
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
    ids=["overwritten", "emptied", "cut in the header", "cut in half", "pages overwritten"],
)
def test_a_damaged_store_is_named_and_left_alone(folder, filled, open_store, spoil):
    file = folder / "hmas.db"
    file.write_bytes(spoil(file.read_bytes()))
    before = contents(folder)
    with pytest.raises(StoreError, match=r"hmas\.db: the store is damaged .* move the folder aside"):
        open_store(folder)
    assert contents(folder) == before


def test_a_damaged_index_is_found(folder, filled):
    with Store.open(folder) as store:
        ((page,),) = store.rows("SELECT rootpage FROM sqlite_master WHERE name = 'idx_suite_runs_key'")
        ((size,),) = store.rows("PRAGMA page_size")
    data = bytearray((folder / "hmas.db").read_bytes())
    data[data.index(b"k", (page - 1) * size)] = ord("j")
    (folder / "hmas.db").write_bytes(data)
    with Store.open_for_reading(folder) as store, pytest.raises(StoreError, match="damaged"):
        audit(store)


@both_ways
@pytest.mark.parametrize(
    "script", ["PRAGMA user_version = 2", "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('store', '99')"]
)
def test_a_newer_store_is_left_untouched(folder, filled, tamper, open_store, script):
    tamper(script)
    before = contents(folder)
    with pytest.raises(NewerStoreError, match=r"newer version .* Upgrade"):
        open_store(folder)
    assert contents(folder) == before


@pytest.mark.parametrize("folder_mode", [0o555, 0o777])
@pytest.mark.parametrize("left", [(), ("hmas.db-wal",), ("hmas.db-wal", "hmas.db-shm")])
def test_a_read_only_store_gives_every_row(left, folder_mode):
    # Not in tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Store.open(folder) as store:
            store.append("verifications", {}, artifacts={"payload": b"x"})
        subprocess.run([sys.executable, "-c", CRASH, folder], cwd=folder, check=True)
        if not left:
            Store.open(folder).close()
        if "hmas.db-shm" not in left:
            (folder / "hmas.db-shm").unlink(missing_ok=True)
        assert {path.name for path in folder.iterdir()} == {"hmas.db", "artifacts", *left}
        for path in folder.rglob("*"):
            path.chmod(0o555 if path.is_dir() else 0o444)
        folder.chmod(folder_mode)
        before = contents(folder)

        done = subprocess.run([sys.executable, "-c", UNPRIVILEGED, folder], cwd=folder, capture_output=True, text=True)

        assert done.stdout.startswith(f"2 None\n{folder}/hmas.db: the store is read-only"), done.stderr
        assert contents(folder) == before


def test_a_failed_write_leaves_nothing_behind(folder, filled):
    before = set(folder.glob("artifacts/*"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Store.open(folder) as store:
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
        try:
            with pytest.raises(StoreError, match="no room to grow"):
                store.append("verifications", {}, artifacts={"payload": bytes(1_000_000)})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert audit(store).records == 6
    assert set(folder.glob("artifacts/*")) == before


def test_a_full_database_is_named(folder, filled):
    with Store.open(folder) as store:
        store.rows("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="no room to grow"):
            store.append("verifications", {"task": "x" * 100_000})
        assert audit(store).problem is None


def test_a_file_in_the_folders_place_is_named(folder):
    folder.touch()
    with pytest.raises(StoreError, match="HMAS_HOME"):
        Store.open(folder)


def test_a_deleted_stores_log_is_not_replayed(folder, tmp_path):
    subprocess.run([sys.executable, "-c", CRASH, folder], cwd=tmp_path, check=True)
    (folder / "hmas.db").unlink()
    with Store.open(folder) as store:
        assert audit(store).records == 0
