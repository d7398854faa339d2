import hashlib

import pytest

from hmas.harness.store import trim
from hmas.harness.store.audit import audit
from hmas.harness.store.store import Store

REPORT_2 = hashlib.sha256(b"report 2").hexdigest()


def first_problem(folder, **options):
    with Store.open_for_reading(folder) as store:
        problem = audit(store, **options).problem
    return problem and (problem.kind, problem.table, problem.id)


def test_a_whole_store(folder, filled):
    with Store.open_for_reading(folder) as store:
        found = audit(store, head=filled[2].head[:8])
    assert (found.records, found.artifacts, found.head, found.problem) == (6, 6, filled[-1].head, None)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("UPDATE verifications SET verdict = 'verified' WHERE id >= 2", ("altered", "verifications", 2)),
        ("UPDATE verifications SET confidence = NULL WHERE id = 3", ("altered", "verifications", 3)),
        ("UPDATE verifications SET author = '' WHERE id = 1", ("altered", "verifications", 1)),
        ("UPDATE verifications SET task = CAST(task AS BLOB)", ("altered", "verifications", 1)),
        ("UPDATE verifications SET task = CAST(x'ff' AS TEXT)", ("altered", "verifications", 1)),
        ("UPDATE suite_runs SET at = '2000' WHERE id = 3", ("altered", "suite_runs", 3)),
        ("ALTER TABLE verifications DROP COLUMN task", ("altered", "verifications", 1)),
        ("UPDATE chain SET artifacts = NULL WHERE id = 3", ("altered", "verifications", 2)),
        ("UPDATE chain SET table_name = NULL WHERE id = 3", ("altered", "chain", 3)),
        ("DELETE FROM verifications WHERE id = 2", ("removed", "verifications", 2)),
        ("DELETE FROM verifications WHERE id = 2; DELETE FROM chain WHERE id = 3", ("removed", "verifications", 2)),
        ("DELETE FROM verifications WHERE id = 3; DELETE FROM chain WHERE id = 5", ("removed", "chain", 5)),
        ("DELETE FROM chain WHERE id = 6", ("unchained", "suite_runs", 3)),
        ("INSERT INTO verifications (at) VALUES ('now')", ("unchained", "verifications", 4)),
        ("INSERT INTO removals (at) VALUES ('now')", ("unchained", "removals", 1)),
        ("DROP TABLE suite_runs", ("dropped-table", "suite_runs", None)),
        ("DROP TABLE removals", ("dropped-table", "removals", None)),
        ("DROP TABLE chain", ("dropped-table", "chain", None)),
        (f"DELETE FROM artifacts WHERE digest = '{REPORT_2}'", ("missing-artifact", "verifications", 2)),
        ("CREATE TABLE notes (id, at); INSERT INTO notes VALUES (1, 2); VACUUM", None),
    ],
)
def test_the_first_problem_is_named(folder, filled, tamper, script, expected):
    tamper(script)
    assert first_problem(folder) == expected


def test_only_a_kept_head_shows_a_cut_off_tail(folder, filled, tamper):
    tamper("DELETE FROM suite_runs WHERE id = 3; DELETE FROM chain WHERE id = 6")
    assert first_problem(folder) is None
    assert first_problem(folder, head=filled[-2].head) is None
    assert first_problem(folder, head=filled[-1].head) == ("cut-off", None, None)


def test_a_spoilt_artifact_is_named_until_it_is_given_up(folder, filled):
    (folder / "artifacts" / REPORT_2).write_bytes(b"all tests pass")
    assert first_problem(folder) == ("altered-artifact", "verifications", 2)
    (folder / "artifacts" / REPORT_2).unlink()
    assert first_problem(folder) == ("missing-artifact", "verifications", 2)
    with Store.open(folder) as store:
        trim.purge(store, [REPORT_2])
    assert first_problem(folder) is None


def test_an_old_removal_does_not_excuse_a_later_loss(folder, filled):
    with Store.open(folder) as store:
        trim.purge(store, ["2"])
        store.append("verifications", {}, artifacts={"payload": b"report 2"})
    assert first_problem(folder) is None
    (folder / "artifacts" / REPORT_2).unlink()
    assert first_problem(folder) == ("missing-artifact", "verifications", 4)
