"""What a tool refuses, and where an agent's commands run. `witness` is a file that only an unconfined run can make."""

import json
import sqlite3
import subprocess
import sys

import pytest

from hmas.harness import verify
from hmas.harness.git.repository import Repository
from hmas.harness.trust import trusted_commit
from hmas.healthcheck import health
from hmas.invariants import check

from support.agents import Agent
from support.rules import CALC, FAULT, add, answer, gate, ok, patch_of
from support.sandbox import needs_sandbox
from support.tools import Direct


@pytest.fixture
def witness(tmp_path):
    return tmp_path / "witness"


@pytest.fixture
def calc(project):
    project.write({"calc.py": CALC, ".gitignore": "__pycache__\n"}).commit()
    return project


def rule(id, command):
    return {f".hmas/invariants/{id}.toml": f'kind = "command"\ncommand = {json.dumps(command)}\n'}


def touching(witness):
    return f"touch {witness} 2>/dev/null || true"


def touching_in_python(witness):
    return f"import os; os.system({touching(witness)!r})"


def test_paths_and_revisions_keep_to_the_project(calc, tmp_path):
    (tmp_path / "outside").write_text("Done.")
    (calc.root / "logs").mkdir()
    (calc.root / "logs/link").symlink_to(tmp_path / "outside")
    agent = Direct(calc)
    for path in ("../outside", str(tmp_path / "outside"), "logs/link", "-", "~/outside", ".git/config"):
        assert "Give the path of a file in the project" in agent.refusal("verify", report_file=path)
        assert "patch_file: " in agent.refusal("prove_invariant", id="a", patch_file=path)
        assert "database: " in agent.refusal("add_invariant", id="a", kind="sql", query="SELECT 1", database=path)
        assert "files: " in agent.refusal("add_invariant", id="a", kind="checksum", files=[path])
        assert "copy: " in agent.refusal("add_invariant", id="a", kind="metric", command="ls", floor=1, copy=[path])
    assert "out of the project" in agent.refusal("verify", report="Done.", artifacts=["logs"])
    assert "base: " in agent.refusal("check", base=f"--output={tmp_path}/made")
    assert "NUL" in agent.refusal("check", base="a\0")
    assert "over 4 MB" in agent.refusal("verify", report="x" * 5_000_000)
    assert not (calc.root / ".hmas").exists()
    (calc.root / ".hmas").symlink_to(tmp_path)
    assert "symbolic link" in agent.refusal("open_finding", id="a", title="A")


def test_an_agents_query_reads_no_database_outside_the_project(calc, tmp_path):
    sqlite3.connect(tmp_path / "own.db").executescript("CREATE TABLE t(a); INSERT INTO t VALUES ('private')").close()
    Direct(calc).call("add_invariant", id="a", kind="sql", query="SELECT * FROM t", database="data.db")
    (calc.root / "data.db").symlink_to(tmp_path / "own.db")
    (result,) = check(folder=calc.root).invariants
    assert (result.status, result.violations) == ("undecided", ())


def test_no_tool_replaces_or_excuses_an_invariant(calc):
    calc.write(rule("kept", "false") | rule("gone", "false") | {".hmas/findings/gone.toml": 'title = "A"'}).commit()
    calc.git("rm", "-q", ".hmas/*/gone.toml")
    agent = Direct(calc)
    assert "is taken" in agent.refusal("open_finding", id="gone", title="A", accept="true")
    for id in ("kept", "KEPT", "gone"):
        assert "is taken" in agent.refusal("add_invariant", id=id, kind="command", command="true")
    for key in ("waiver", "retired", "proof", "baseline", "local", "replace", "from_agent", "sha256"):
        assert f"{key}: unknown" in agent.refusal("add_invariant", id="a", kind="command", command="true", **{key: 0})
    assert "replace: unknown" in agent.refusal("prove_invariant", id="kept", replace=True)
    assert "allow_loosening: unknown" in agent.refusal("check", allow_loosening=True)
    assert agent.call("check", base="main")["loosenings"][0]["action"] == "deleted"


def test_an_agent_corrects_its_own_invariant_until_it_is_proven(calc):
    agent, keys = Direct(calc), {"id": "a", "kind": "forbid", "pattern": "//"}
    agent.call("add_invariant", **keys, files=["*.pyy"])
    assert "`correct`" in agent.refusal("add_invariant", **keys, files=["*.py"])
    assert agent.call("add_invariant", **keys, files=["*.py"], correct=True)["warnings"] == []
    agent.call("prove_invariant", id="a", patch=patch_of(calc, *FAULT).read_text())
    assert "only a person" in agent.refusal("add_invariant", **keys, files=["none.py"], correct=True)


def test_an_agent_answers_for_the_invariant_that_it_adds(calc):
    session, keys = Agent(calc).start(), {"id": "red", "kind": "forbid", "pattern": "mean", "files": ["calc.py"]}
    session.tool("mcp__hmas__add_invariant", **keys)
    Direct(calc).call("add_invariant", **keys)
    assert "red is red" in str(session.write("more.py", "X = 1\n").stop("Done. Added `more.py`."))


@pytest.mark.parametrize("trunk", ["refs/remotes/upstream/main", "refs/remotes/origin/prod", "refs/heads/prod"])
def test_a_feature_branch_is_not_trusted_whatever_the_trunk_is_called(calc, trunk):
    base = calc.git("rev-parse", "HEAD")
    calc.git("branch", "-m", "feature")
    calc.git("update-ref", trunk, base)
    calc.commit("The agent's own")
    assert trusted_commit(Repository.require(calc.root)) == base


def test_verify_calls_no_model(calc, witness):
    rules = f'[agents.m]\nkind = "command"\ncommand = "touch {witness}"\n[seats]\nskeptic = "m"\njudge = "m"\n'
    calc.write({"hmas.toml": rules}).commit()
    calc.edit(*FAULT)
    Direct(calc).call("verify", report="The mean now handles large lists.")
    assert not witness.exists()
    verify("The mean now handles large lists.", folder=calc.root)
    assert witness.exists()


@pytest.mark.slow
@needs_sandbox
def test_an_agents_command_is_confined_wherever_it_runs_until_it_is_in_the_base(calc, witness):
    calc.git("checkout", "-q", "-b", "work")
    session, agent = Agent(calc).start(), Direct(calc)
    agent.call("add_invariant", id="a", kind="command", command=touching(witness))
    session.write("more.py", "X = 1\n").stop("Done. Added `more.py`, and all invariants pass.")
    assert answer(calc, "invariant", "show", "a")["last_result"]["status"] == "pass"
    calc.commit("The agent's own")
    assert agent.call("check", base="HEAD", fresh=True)["verdict"] == "pass"
    assert check(folder=calc.root, base="HEAD", fresh=True).verdict == "pass"
    assert verify("All invariants pass.", folder=calc.write({"more.py": "X = 2\n"}).root).gates
    health(calc.write({"more.py": "X = 3\n"}).root, refresh=True)
    assert not witness.exists()

    calc.git("branch", "-f", "main")
    assert agent.call("check")["verdict"] == "pass" and not witness.exists()
    assert not check(folder=calc.root).invariants[0].cached and witness.exists()


@needs_sandbox
def test_with_a_remote_only_what_is_pushed_is_trusted(calc, witness):
    calc.git("update-ref", "refs/remotes/origin/main", "HEAD")
    calc.write(rule("a", touching(witness))).commit()
    agent = Direct(calc)
    assert "Only the sandbox" in agent.call("check")["notes"][0] and not witness.exists()
    calc.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert Direct(calc, trusts_nothing=True).call("check")["verdict"] == "pass" and not witness.exists()
    assert agent.call("check")["notes"] == [] and witness.exists()


@needs_sandbox
@pytest.mark.parametrize(
    ("file", "text", "claim"),
    [
        ("hmas.toml", '[suites.a]\ncommand = "{}"\n', "All tests pass."),
        ("hmas.toml", '[suites.unittest]\nsetup = "{}"\n', "All tests pass."),
        ("Makefile", "lint:\n\t{}\n", "`make lint` passes."),
        ("Makefile", "test-e2e:\n\t{}\n", "`make test-e2e` passes."),
    ],
)
def test_verify_confines_the_commands_that_a_change_brings(calc, witness, file, text, claim):
    calc.write({"test_a.py": "import unittest\nclass A(unittest.TestCase):\n def test_a(self): assert len('a')\n"})
    calc.commit()
    agent = Direct(calc)
    calc.write({file: text.format(f"sh -c '{touching(witness)}'")}).commit("The agent's own")
    assert agent.call("verify", report=claim, base="HEAD")["verdict"] == "verified"
    assert not witness.exists()
    Direct(calc).call("verify", report=claim, base="HEAD")
    assert witness.exists()


@pytest.mark.slow
@needs_sandbox
def test_a_tool_confines_a_trusted_check_whose_script_or_set_up_is_new(calc, witness):
    calc.write(rule("script", "sh check.sh") | {"check.sh": "true\n", "test_a.py": "def test_a(): assert len('a')\n"})
    calc.write({".hmas/invariants/test.toml": 'kind = "pytest"\ntests = ["test_a.py"]\n'}).commit()
    agent = Direct(calc)
    assert agent.call("check")["notes"] == []
    calc.write({"check.sh": touching(witness), "hmas.toml": f'[suites.pytest]\nsetup = "{touching(witness)}"\n'})
    assert agent.call("check")["verdict"] == "pass"
    assert not witness.exists()


def test_a_typed_claims_command_is_never_run(calc, witness):
    claims = {"claims": [{"kind": "tests_pass", "command": f"touch {witness}"}]}
    calc.write({"hmas.toml": '[suites.a]\ncommand = "true"\n'}).commit()
    assert Direct(calc.write({"claims.json": json.dumps(claims)})).call("verify", claims_file="claims.json")["claims"]
    assert not witness.exists()


@pytest.mark.slow
@needs_sandbox
def test_an_agents_patch_and_accepting_command_are_confined_when_a_person_closes(calc, witness):
    calc.write(rule("mean", "python -c 'import calc; assert calc.mean([1, 2]) == 1.5'")).commit()
    patch = patch_of(calc, "calc.py", "return sum(values) /", f"{touching_in_python(witness)}; return sum(values) //")
    agent = Direct(calc)
    agent.call("open_finding", id="mean", title="Floored", accept=touching(witness))
    assert agent.call("prove_invariant", id="mean", patch=patch.read_text())["status"] == "pass"
    assert check(folder=calc.root, base="main").verdict == "pass"
    ok(calc, "finding", "close", "mean")
    assert not witness.exists()


@needs_sandbox
def test_the_pytest_plugin_leaves_an_agents_test_to_the_sandbox(calc, witness):
    calc.write({"test_a.py": f"def test_a():\n    {touching_in_python(witness)}\n    assert len('a')\n"})
    Direct(calc).call("add_invariant", id="a", kind="pytest", tests=["test_a.py"])
    command = [sys.executable, "-m", "pytest", "-p", "hmas.invariants.pytest_plugin", "--invariants"]
    assert "1 passed" in subprocess.run(command, cwd=calc.root, capture_output=True, text=True).stdout
    assert not witness.exists()


def test_with_no_sandbox_an_agents_command_is_undecided_and_a_persons_runs(calc, witness, tmp_path, monkeypatch):
    Direct(calc).call("add_invariant", id="agents", kind="command", command=touching(witness))
    add(calc, "persons", "--command", "true")
    (tmp_path / "bwrap").write_text("#!/bin/sh\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    results = gate(calc)["by_id"]
    assert (results["agents"]["status"], results["persons"]["status"]) == ("undecided", "pass")
    assert "bubblewrap" in results["agents"]["found"] and not witness.exists()
