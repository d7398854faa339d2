"""What the commands print for a person."""

import pytest

from support.rules import add, ok, patch_of


@pytest.fixture
def guarded(project):
    project.write({"a.py": "x = 1\n"}).commit()
    ok(project, "finding", "open", "F1", "--title", "Eval is used", "--details", "One\nTwo")
    add(project, "no-eval", "--forbid", "eval", "--in", "*.py", "--reason", "It runs text")
    ok(project, "invariant", "prove", "no-eval", "--bad-patch", patch_of(project, "a.py", "1", "eval('1')"))
    return project


def test_empty_lists_say_what_to_run(project):
    for noun, verb in (("invariant", "add"), ("finding", "open")):
        assert f"hmas {noun} {verb}" in ok(project, noun, "list").stdout


def test_an_invariant_is_listed_and_shown_with_its_fault_and_results(guarded):
    assert "no-eval  forbid  proven" in ok(guarded, "invariant", "list").stdout
    ok(guarded, "check")
    shown = ok(guarded, "invariant", "show", "no-eval").stdout
    assert [word for word in ("It runs text", "fault", "+x = eval('1')", "pass") if word not in shown] == []
    assert '"retired"' in ok(guarded, "invariant", "retire", "no-eval", "--json").stdout
    assert "retired" in ok(guarded, "invariant", "list").stdout
    assert '"invariants"' in ok(guarded, "invariant", "tighten", "--json").stdout


def test_a_finding_is_listed_and_shown_with_its_details(guarded):
    ok(guarded, "finding", "close", "F1", "--invariant", "no-eval")
    assert "Eval is used" in ok(guarded, "finding", "list").stdout
    shown = ok(guarded, "finding", "show", "F1").stdout
    assert [word for word in ("closed", "no-eval", "One\n", "Two\n") if word not in shown] == []


def test_each_dead_end_names_a_way_out(project):
    project.write({"a.py": "x = 1\n"}).commit()
    done = ok(project, "init", "--ci", "github")
    assert ("no invariants yet" in done.stdout, ".hmas/," in done.stdout) == (True, False)
    assert "| hmas verify -" in project.hmas("verify", "Done, all tests pass").stderr
    project.verify("Committed as 1234abcd.")
    assert "delete .hmas/findings/F1.toml" in ok(project, "finding", "open", "F1", "--from", "#1").stdout
    assert "withdraw" in project.hmas("finding", "close", "F1").stderr
    ok(project, "dashboard", "--export", "site")
    assert "site" not in project.git("status", "--short")


def test_a_finding_is_closed_once_and_a_check_without_a_base_says_what_it_leaves_out(guarded):
    said = [ok(guarded, "finding", "close", "F1", "--invariant", "no-eval").stdout for _ in range(2)]
    assert ["closed already" in each for each in said] == [False, True]
    assert "--base" not in ok(guarded, "check").stdout
    guarded.edit(".hmas/invariants/no-eval.toml", '"eval"', '"evaluate"')
    assert "Only with --base" in ok(guarded, "check").stdout
