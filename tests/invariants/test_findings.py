import json
import sys

import pytest

from hmas.harness import verify

from support.agents import Agent
from support.rules import CALC, FAULT, NODE, TEST_FILE, add, answer, guarded, mended, ok, patch_of
from support.sample import FLOOR_THE_MEAN, calculator


def close(project, id="F1"):
    return answer(project, "finding", "close", id, "--invariant", "mean")


def close_by_default(project):
    return answer(project, "finding", "close", "F1")


@pytest.mark.slow
def test_a_finding_closes_only_on_a_proven_green_invariant_and_its_own_command(project):
    ok(guarded(project), "finding", "open", "F1", "--title", "Floored", "--accept", "grep -q Mended README.md")
    assert "accepting command" in close(project)["found"]
    project.write({"README.md": "Mended\n"})
    assert "not green" in close(project.edit(*FAULT))["found"]
    assert "stale" in close(project.write({"calc.py": CALC}).edit(TEST_FILE, "[1, 2, 6]", "[3]"))["found"]
    ok(project, "invariant", "prove", "mean")
    project.edit(".hmas/invariants/mean.toml", "revision = ", "# ").edit(".hmas/invariants/mean.toml", ") //", ") /1/")
    assert close(project) | {"command": 0} == {
        "id": "F1",
        "closed": False,
        "exit": 1,
        "evidence": [],
        "command": 0,
        "found": "the proof of mean does not hold",
    }
    assert close(project.edit(".hmas/invariants/mean.toml", ") /1/", ") //"))["exit"] == 0
    assert answer(project, "invariant", "show", "mean")["reason"] == "Floored"

    assert answer(project.edit(*FAULT), "finding", "show", "F1", "--no-run")["status"] == "closed"
    assert answer(project, "finding", "show", "F1")["status"] == "regressed"
    assert answer(project, "finding", "show", "F1", "--no-run")["status"] == "regressed"
    (project.root / ".hmas/invariants/mean.toml").unlink()
    assert answer(project, "finding", "show", "F1")["status"] == "open"


@pytest.mark.slow
def test_a_model_free_finding_closes_only_on_an_invariant_that_holds_without_a_model(project):
    guarded(project).write({"hmas.toml": '[agents.echo]\nkind = "command"\ncommand = "cat"\n'})
    add(project, "asks", "--command", "hmas agent ask echo Hello && ! grep -F // calc.py")
    ok(project, "invariant", "prove", "asks", "--bad-patch", patch_of(project, *FAULT))
    ok(project, "check")
    ok(project, "finding", "open", "F1", "--title", "Floored", "--model-free")

    refusal = answer(project, "finding", "close", "F1", "--invariant", "asks")
    assert not refusal["closed"] and "uses no model" in refusal["found"]
    assert "HMAS_NO_MODELS" in "".join(refusal["evidence"])
    assert answer(project, "invariant", "show", "asks")["last_result"]["status"] == "pass"
    assert close(project)["closed"]


def test_bad_input_writes_nothing(project):
    ok(project, "finding", "open", "F1", "--title", "Quotes \" ' and\nlines")
    for arguments in (
        ["f1", "--title", "x"],
        ["../up", "--title", "x"],
        ["F2", "--title", " "],
        ["F2"],
        ["--from", "9"],
    ):
        assert project.hmas("finding", "open", *arguments).returncode == 2
    assert project.hmas("finding", "close", "F1", "--invariant", "none").returncode == 2
    assert [each["title"] for each in answer(project, "finding", "list")["findings"]] == ["Quotes \" ' and\nlines"]


@pytest.mark.slow
def test_a_refuted_verification_drafts_an_invariant_that_can_be_proven(project, tmp_path):
    receipt = mended(project).edit(*FAULT).verify("Done, all tests pass.")
    (tmp_path / "receipt.json").write_text(json.dumps(receipt))
    for id, name in (
        ("a", receipt["receipt"]["id"]),
        ("b", receipt["receipt"]["head"][:16]),
        ("c", tmp_path / "receipt.json"),
    ):
        finding = answer(project, "finding", "open", id, "--from", name)
        assert (finding["title"], finding["details"].count(NODE)) == ("test_mean fails: assert 12 == 12.5", 1)
        assert answer(project, "invariant", "show", id)["check"] == {"tests": [NODE]}
    project.commit()
    ok(project.write({"calc.py": CALC}), "invariant", "prove", "a", "--bad", "HEAD")
    ok(project, "finding", "close", "a")
    true = project.verify("Changed calc.py.", "--base", "HEAD")["receipt"]["id"]
    assert "not refuted" in project.hmas("finding", "open", "--from", true).stderr


@pytest.mark.slow
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_refuted_fault_is_proven_with_no_word_of_where_it_is(project, is_committed):
    key = "ghp_" + "k3Y" * 12
    mended(project).edit(*FAULT).write({"notes.txt": f"{key}\n", "data.bin": "x" * 3_000_000})
    project.verify("Done, all tests pass.")
    if is_committed:
        project.commit()
        project.write({"calc.py": CALC})
    assert ok(project, "finding", "open", "F1", "--from", 1).stderr == ""
    assert not any(key in file.read_text() for file in (project.root / ".git/hmas/artifacts").iterdir())
    project.write({"calc.py": CALC})
    assert close_by_default(project)["command"] == "hmas invariant prove F1"
    assert {"hmas show 1", "hmas invariant prove F1"} <= {
        each["command"] for each in answer(project, "health")["facts"]
    }
    assert (
        "from report 1"
        in project.hmas("invariant", "prove", "F1", "--bad", "HEAD~1" if is_committed else "HEAD").stdout
    )
    assert "+    return sum(values) // len" in answer(project, "invariant", "prove", "F1")["patch"]
    assert close_by_default(project)["closed"]
    assert answer(project, "health")["facts"] == []


@pytest.mark.slow
def test_a_fault_that_the_agent_has_already_mended_is_still_proven(project):
    agent = Agent(calculator(project)).start()
    agent.edit(*FLOOR_THE_MEAN).sent_back("Done, all tests pass.")
    project.git("checkout", "--", ".")
    ok(project, "finding", "open", "F1", "--from", 1)
    ok(project, "invariant", "prove", "F1")


@pytest.mark.slow
def test_so_is_one_that_was_mended_after_verify(project):
    mended(project).edit(*FAULT).verify("Done, all tests pass.")
    assert ok(project.write({"calc.py": CALC}), "finding", "open", "F1", "--from", 1).stderr == ""
    ok(project, "invariant", "prove", "F1")


@pytest.mark.slow
def test_a_handlers_crash_costs_no_verdict_and_a_fault_that_was_not_kept_proves_nothing(project, monkeypatch):
    monkeypatch.setattr("hmas.invariants.refutations.keep_the_work", lambda *_: sys.exit(0))
    found = verify("Done, all tests pass.", folder=mended(project).edit(*FAULT).root)
    assert (found.verdict, "handler invariants failed" in found.notes[-1]) == ("refuted", True)
    assert "--bad-patch" in ok(project.write({"calc.py": CALC}), "finding", "open", "F1", "--from", 1).stderr
    assert answer(project, "invariant", "prove", "F1")["status"] == "fail"


@pytest.mark.slow
def test_other_refutations_draft_what_they_can(project):
    calculator(project).edit(*FLOOR_THE_MEAN).verify("All tests pass.")
    project.git("checkout", "--", ".")
    project.edit("calc.py", "a + b", "b + a")
    project.verify("Created `docs/guide.md`.")
    project.verify("Pushed as abc1234.")
    drafts = [answer(project, "finding", "open", "--from", number) for number in (1, 2, 3)]
    checks = [draft["drafted"] and answer(project, "invariant", "show", draft["id"])["check"] for draft in drafts]
    assert checks == [{"command": "python3 -m unittest discover"}, {"command": "test -s docs/guide.md"}, None]
    assert drafts[1]["title"] == 'Reported "Created `docs/guide.md`", but there is no docs/guide.md'


def test_importing_twice_opens_nothing_more(project):
    project.write({"review.md": "- [ ] Handle empty input\n- [x] Done already\n", "a.py": "import os\n"})
    add(project, "x", "--forbid", "x", "--in", "*.py")
    (first,) = answer(project, "finding", "import", "review.md")["opened"]
    assert answer(project, "finding", "import", "review.md") == {"opened": [], "known": [first], "exit": 0}
    result = {"ruleId": "F401", "message": {"text": "os is unused"}}
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": [result]}]}
    ok(project, "finding", "import", "-", stdin=json.dumps(log))
    assert len(answer(project, "finding", "list")["findings"]) == 2
