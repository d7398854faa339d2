import contextlib
import hashlib
import json
import sqlite3
import subprocess
import sys
from datetime import datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hmas.harness.config import parse_config
from hmas.harness.errors import ConfigError, StoreError
from hmas.harness.git.repository import Repository
from hmas.harness.store.audit import audit
from hmas.harness.store.chain import link_hash
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.store.store import Store
from hmas.harness.text import MEGABYTE


def test_a_record_reads_back(folder):
    with Store.open(folder) as store:
        appended = store.append("verifications", {"verdict": "verified"}, artifacts={"payload": b"{}"})
    with Store.open_for_reading(folder) as store:
        (row,) = store.rows("SELECT * FROM verifications WHERE id = ?", [appended.id])
        assert (row["id"], row["at"], row["verdict"]) == (1, appended.at, "verified")
        assert row["payload"] == hashlib.sha256(b"{}").hexdigest()
        assert store.artifact(row["payload"]) == b"{}"
        assert store.hash_of("verifications", 1) == appended.head
        assert store.hash_of("verifications", 2) is None
        assert store.artifact("../hmas.db") is None
    assert datetime.fromisoformat(appended.at).utcoffset() == timedelta(0)


def test_ids_are_per_table(filled):
    assert [appended.id for appended in filled] == [1, 1, 2, 2, 3, 3]


def test_the_hash_is_as_documented(folder, filled):
    previous = "0" * 64
    with contextlib.closing(sqlite3.connect(folder / "hmas.db")) as db:
        db.row_factory = sqlite3.Row
        for link in db.execute("SELECT * FROM chain ORDER BY id"):
            row = db.execute(f"SELECT * FROM {link['table_name']} WHERE id = ?", [link["row_id"]]).fetchone()
            values = {column: value for column, value in dict(row).items() if value is not None}
            text = json.dumps(
                [previous, link["table_name"], values, link["artifacts"]], sort_keys=True, separators=(",", ":")
            )
            previous = hashlib.sha256(text.encode()).hexdigest()
    assert previous == filled[-1].head


def test_the_hashed_text_never_changes():
    row = {"id": 1, "task": 'é"\n', "confidence": 1e-07, "base": None}
    text = rb'["00","t",{"confidence":1e-07,"id":1,"task":"\u00e9\"\n"},"aa bb"]'
    assert link_hash("00", "t", row, "aa bb") == hashlib.sha256(text).hexdigest()


values = st.one_of(
    st.none(),
    st.text(st.characters()),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from(["1", "1.50", "\0", "caf\udce9", -0.0, True]),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(task=values, confidence=values)
def test_any_value_in_any_column_verifies(folder, task, confidence):
    with Store.open(folder) as store:
        store.append("verifications", {"task": task, "confidence": confidence})
        assert audit(store).problem is None


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("chain", {}),
        ("nothing; --", {}),
        ("verifications", {"id": 7}),
        ("verifications", {"task": b"bytes"}),
        ("verifications", {"confidence": float("nan")}),
    ],
)
def test_a_callers_mistake_is_refused_and_leaves_nothing(folder, table, row):
    with Store.open(folder) as store:
        with pytest.raises(ValueError):
            store.append(table, row, artifacts={"payload": b"x"})
        assert store.append("verifications", {}).id == 1
    assert not list(folder.glob("artifacts/*"))


@pytest.mark.parametrize("table", ["verifications", "suite_runs", "chain", "chained_tables"])
@pytest.mark.parametrize(
    "sql", ["UPDATE {0} SET id = id + 100", "DELETE FROM {0}", "INSERT OR REPLACE INTO {0} SELECT * FROM {0} LIMIT 1"]
)
def test_tables_refuse_changes_from_any_client(folder, filled, table, sql):
    with contextlib.closing(sqlite3.connect(folder / "hmas.db")) as db, pytest.raises(sqlite3.Error, match="append"):
        db.execute(sql.format(table))


def test_files_are_private(folder, filled):
    assert {path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")]} == {0}


def test_reading_creates_nothing(folder):
    with Store.open_for_reading(folder) as store:
        assert store.rows("SELECT * FROM verifications") == []
        with pytest.raises(StoreError):
            store.append("verifications", {}, artifacts={"payload": b"x"})
    assert not folder.exists()
    Store.open(folder).close()
    with Store.open_for_reading(folder) as store, pytest.raises(StoreError):
        store.append("verifications", {}, artifacts={"payload": b"x"})
    assert [path.name for path in folder.iterdir()] == ["hmas.db"]


def test_a_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "a b?mode=ro#%41é"
    Store.open(folder).close()
    assert (folder / "hmas.db").exists()


def test_a_current_store_needs_no_heavy_import(folder, filled):
    script = """
import os, pathlib, sys
from hmas.harness.store.store import Store
Store.open(pathlib.Path(os.environ["HMAS_HOME"])).append("verifications", {})
assert not {"sqlite_utils", "pydantic"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)


@pytest.mark.parametrize(("content", "message"), [(b"other", "was altered"), (None, "no removal is recorded")])
def test_a_spoilt_artifact_is_an_error(folder, filled, content, message):
    file = folder / "artifacts" / hashlib.sha256(b"report 1").hexdigest()
    file.write_bytes(content) if content else file.unlink()
    with Store.open(folder) as store, pytest.raises(StoreError, match=message):
        store.artifact(file.name)


def test_the_cap_removes_what_was_stored_longest_ago(folder):
    a, b, c, huge = b"a" * 400_000, b"b" * 400_000, b"c" * 400_000, b"h" * (MEGABYTE + 1)
    with Store.open(folder, config=StoreConfig(max_artifacts_mb=1)) as store:
        for content in (a, b, a, c, huge):
            store.append("suite_runs", {}, artifacts={"payload": content})
        kept = [store.artifact(digest) for (digest,) in store.rows("SELECT payload FROM suite_runs")]
        assert kept == [a, None, a, c, None]
        assert [reason for (reason,) in store.rows("SELECT reason FROM removals")] == ["cap", "cap"]
        assert audit(store).problem is None
    assert sum(path.stat().st_size for path in folder.glob("artifacts/*")) == 800_000


def test_the_cap_is_configured():
    assert parse_config({"hmas.toml": "[store]\nmax_artifacts_mb = 5"}) == {"store": StoreConfig(5)}
    for line, message in (("max_artifacts_mb = 0", "at least 1"), ("cap = 5", "store.cap: unknown key")):
        with pytest.raises(ConfigError, match=message):
            parse_config({"hmas.toml": f"[store]\n{line}"})


def test_where_the_store_is(project, tmp_path, monkeypatch):
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "other"))
    assert store_folder(Repository.find(tmp_path / "other")) == project.root / ".git" / "hmas"
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert store_folder(None) == tmp_path / "data" / "hmas"
    monkeypatch.setenv("HMAS_HOME", str(tmp_path / "home"))
    assert store_folder(Repository.find(project.root)) == tmp_path / "home"
