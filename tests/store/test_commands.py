import hashlib
import json

import pytest

from hmas.harness.store.store import Store

from support import hmas


@pytest.fixture
def store(tmp_path, folder):
    """`hmas store`, outside any repository."""
    return lambda *arguments, stdin=None: hmas("store", *arguments, cwd=tmp_path, stdin=stdin)


def kept(folder):
    return sorted(path.read_bytes() for path in folder.glob("artifacts/*"))


def test_path(project):
    folder = project.root / ".git" / "hmas"
    assert project.hmas("store", "path").stdout == f"{folder}/hmas.db\n"
    assert json.loads(project.hmas("store", "path", "--json").stdout) == {
        "folder": str(folder),
        "database": f"{folder}/hmas.db",
        "artifacts": f"{folder}/artifacts",
    }


@pytest.mark.parametrize("command", ["path", "verify", "prune --max-size 0", "purge --containing x"])
def test_every_command_works_without_a_store_and_makes_none(store, folder, command):
    done = store(*command.split(), "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)
    assert not folder.exists()
    assert "Example:" in store(command.split()[0], "--help").stdout


def test_verify(store, filled, tamper):
    assert store("verify", "--head", filled[0].head).stdout == (
        f"The chain is whole: 6 records, 6 artifacts.\nHead: {filled[-1].head}\n"
    )
    assert store("verify", "--head", "f" * 64).returncode == 1
    tamper("UPDATE verifications SET verdict = 'verified' WHERE id = 2")
    done = store("verify")
    assert done.returncode == 1
    assert "Record 2 of verifications was altered" in done.stdout


def test_a_damaged_store_gets_one_message(store, folder, filled):
    (folder / "hmas.db").write_text("junk" * 100)
    done = store("verify", "--json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_prune_by_size(store, folder, filled):
    assert store("prune", "--max-size", "13B", "--dry-run").stdout == "Would remove 4 artifacts (26 B), leaving 13 B.\n"
    assert len(kept(folder)) == 6
    assert store("prune", "--max-size", "13B").stdout == "Removed 4 artifacts (26 B), leaving 13 B.\n"
    assert kept(folder) == [b"report 3", b"run 3"]
    assert store("verify", "--head", filled[-1].head).returncode == 0


def test_prune_by_age(store, folder, filled, tamper):
    tamper("UPDATE artifacts SET stored_at = '2001-01-01' WHERE size = 5")
    assert json.loads(store("prune", "--older-than", "999999999999w", "--json").stdout)["removed"] == []
    store("prune", "--older-than", "30d")
    assert kept(folder) == [b"report 1", b"report 2", b"report 3"]


def test_purge_by_id(store, folder, filled):
    refused = store("purge", "1", "9")
    assert (refused.returncode, len(kept(folder))) == (2, 6)
    assert "no verification 9" in refused.stderr
    digest = hashlib.sha256(b"report 2").hexdigest()
    assert json.loads(store("purge", "2", "--json").stdout)["removed"] == [digest]
    assert json.loads(store("purge", "2", digest, "--json").stdout)["removed"] == []
    assert b"report 2" not in kept(folder)
    assert store("verify").returncode == 0
    with Store.open_for_reading(folder) as opened:
        assert opened.artifact(digest) is None
        assert [tuple(row) for row in opened.rows("SELECT digest, reason FROM removals")] == [(digest, "purge")]


def test_purge_by_text_leaves_no_copy(store, folder, filled):
    secret = 'hunter2"é\\'
    with Store.open(folder) as opened:
        for text in (secret, json.dumps([secret]), json.dumps([secret], ensure_ascii=False)):
            opened.append("suite_runs", {}, artifacts={"payload": text.encode()})
    for left_by_a_crash in (".incoming", "0" * 64):
        (folder / "artifacts" / left_by_a_crash).write_text(secret)
    done = store("purge", "--containing", "-", stdin=secret + "\n")
    assert done.stdout.startswith("Removed 3 artifacts")
    assert "hunter2" not in done.stdout + done.stderr
    assert not any(b"hunter2" in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert len(kept(folder)) == 6
    assert store("verify").returncode == 0


def test_purge_says_where_it_cannot_reach(store, filled):
    done = store("purge", "--containing", "task 2", "--json")
    assert json.loads(done.stdout)["still_in"] == ["verifications 2"]
    assert "verifications 2" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "verify --head abc",
        "prune",
        "prune --older-than 30",
        "prune --max-size -1MB",
        "purge",
        "purge --containing -",
        "purge ../hmas.db",
        "purge 99999999999999999999999",
    ],
)
def test_bad_usage_removes_nothing(store, folder, filled, command):
    assert store(*command.split()).returncode == 2
    assert len(kept(folder)) == 6
