import sqlite3

import pytest

from support import Project
from support.rules import FAULT, NODE, answer, gate, mended, ok


@pytest.mark.slow
def test_from_a_fault_to_a_red_gate_in_a_fresh_clone(project, tmp_path):
    mended(project)
    ok(project, "finding", "open", "F1", "--title", "The mean is floored")
    ok(project, "invariant", "add", "mean", "--pytest", NODE, "--finding", "F1")
    assert answer(project, "invariant", "show", "mean")["reason"] == "The mean is floored"
    assert project.hmas("finding", "close", "F1", "--invariant", "mean").returncode == 1
    ok(project, "invariant", "prove", "mean", "--bad", "HEAD~1")
    ok(project, "finding", "close", "F1", "--invariant", "mean")
    project.commit("Guard the mean")

    project.git("clone", "-q", "--depth=1", f"file://{project.root}", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    assert gate(clone)["by_id"]["mean"]["proof"] == "proven"
    assert answer(clone, "finding", "show", "F1")["status"] == "closed"
    assert answer(clone, "invariant", "prove", "mean")["status"] == "pass"
    clone.git("checkout", "-q", "--", ".")

    clone.edit(*FAULT)
    report = gate(clone, "--base", "HEAD")
    assert (report["exit"], report["by_id"]["mean"]["findings"]) == (1, ["F1"])
    assert [finding["status"] for finding in answer(clone, "finding", "list")["findings"]] == ["regressed"]
    assert "12 == 12.5" in clone.hmas("check").stdout
    assert clone.git("status", "--short") == "M calc.py"

    with sqlite3.connect(project.root / ".git/hmas/hmas.db") as store:
        assert store.execute("SELECT count(DISTINCT version) FROM invariant_versions").fetchone() == (2,)
        assert store.execute("SELECT event FROM finding_events").fetchall() == [("opened",), ("closed",)]
    ok(project, "store", "verify")
    ok(clone, "store", "verify")
