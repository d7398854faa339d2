import os
import signal
import subprocess
import time

import pytest

from hmas.invariants import check

from support import HMAS
from support.rules import FAULT, add, answer, branch, gate, guarded, ok, statuses
from support.sample import claims_of


def test_with_no_invariants_nothing_was_checked(project):
    assert (gate(project)["exit"], answer(project, "invariant", "list")["invariants"]) == (3, [])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('kind = "forbid"\npatern = "x"\nfiles = ["*"]', "patern: unknown key"),
        ('kind = "forbid"\npattern = "("\nfiles = ["*"]', "pattern: ( is not a regular expression"),
        ('kind = "forbid"\npattern = "x"\nfiles = []', "files: give at least one glob"),
        ('kind = "magic"', "kind: no installed plugin provides 'magic'"),
        ("", "kind: missing"),
        ('kind = "command"\ncommand = "true"\ntimeout = "soon"', "timeout: "),
        ('kind = "command"\ncommand = "true"\n[waiver]\nreason = "x"', "waiver.until: "),
        ('kind = "command"\ncommand = "true"\n[baseline]', "baseline: "),
        ('kind = "metric"\ncommand = "true"\nfloor = nan', "floor: "),
        ('kind = "pytest"\ntests = ["../test_a.py"]', "tests: "),
        ('kind = "command', "not valid TOML"),
    ],
)
def test_a_malformed_invariant_is_an_error_that_names_file_and_key(project, text, said):
    project.write({".hmas/invariants/bad.toml": text, ".hmas/invariants/other.yaml": ""})
    done = project.hmas("check")
    assert (done.returncode, done.stdout) == (2, "")
    assert f".hmas/invariants/bad.toml: {said}" in done.stderr
    assert ".hmas/invariants/other.yaml: " in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["x"],
        ["x", "--forbid", "a"],
        ["x", "--forbid", "(", "--in", "*"],
        ["x", "--command", "true", "--pytest", "a.py"],
        ["x", "--command", "true", "--in", "*"],
        ["x", "--command", "true", "--baseline"],
        ["x", "--command", "true", "--finding", "none"],
        ["x", "--metric", "true"],
        ["x", "--lint", "exit 2", "--baseline"],
        ["../x", "--command", "true"],
        ["TAKEN", "--command", "true"],
    ],
)
def test_a_bad_addition_writes_nothing(project, arguments):
    project.write({".hmas/invariants/taken.toml": 'kind = "command"\ncommand = "false"\n'})
    assert project.hmas("invariant", "add", *arguments).returncode == 2
    assert [file.name for file in project.root.glob(".hmas/**/*.*")] == ["taken.toml"]


def test_a_pass_is_cached_by_content_and_a_failure_never(project, tmp_path):
    runs = tmp_path / "runs"
    add(project.write({"a.txt": "good\n"}), "good", "--command", f"printf x >> {runs}; grep -q good a.txt")

    def count(*arguments):
        runs.write_text("")
        gate(project, *arguments)
        return len(runs.read_text())

    assert [count(), count(), count("--fresh")] == [1, 0, 1]
    project.write({"a.txt": "bad!\n"})
    assert [count(), count()] == [1, 1]
    project.write({"a.txt": "good\n"}).commit()
    assert count() == 0
    project.edit(".hmas/invariants/good.toml", "kind", "cache = false\nkind")
    assert count() == 1


def test_checks_run_at_once(project, tmp_path):
    for one, other in ("ab", "ba"):
        meet = f"touch {tmp_path}/{one}; until [ -e {tmp_path}/{other} ]; do sleep 0.05; done"
        add(project, one, "--command", meet, "--timeout", "20")
    assert check(folder=project.root).verdict == "pass"


def test_an_interrupt_stops_every_command(project, tmp_path):
    for name in "ab":
        add(
            project,
            name,
            "--command",
            f"echo $$ > {tmp_path}/.{name}; mv {tmp_path}/.{name} {tmp_path}/{name}; sleep 600",
        )
    with subprocess.Popen([HMAS, "check"], cwd=project.root) as running:
        while not all((tmp_path / name).exists() for name in "ab"):
            time.sleep(0.05)
        running.send_signal(signal.SIGTERM)
        assert running.wait(60) == 128 + signal.SIGTERM
    for name in "ab":
        with pytest.raises(ProcessLookupError):
            os.kill(int((tmp_path / name).read_text()), 0)


def test_a_damaged_store_costs_no_answer(project):
    add(project.write({"a.py": "eval\n"}), "no-eval", "--forbid", "eval", "--in", "*.py")
    (project.root / ".git/hmas/hmas.db").write_text("not a database")
    report = gate(project)
    assert (report["exit"], report["head"], "Nothing was recorded" in report["notes"][0]) == (1, None, True)


def test_rules_that_git_ignores_still_run_with_a_warning(project):
    project.write({".gitignore": ".hmas\n", "a.py": "eval\n"})
    add(project, "no-eval", "--forbid", "eval", "--in", "*.py")
    assert (statuses(project), "git ignores" in gate(project)["notes"][0]) == ({"no-eval": "fail"}, True)


def test_every_format_gives_the_same_exit_status(project, tmp_path, monkeypatch):
    add(project.write({"a.py": "::error::eval\n"}), "no-eval", "--forbid", "eval", "--in", "*.py")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    for form in ("text", "json", "junit", "sarif", "github", "markdown"):
        done = project.hmas("check", "--format", form, "--junit", tmp_path / "j.xml", "--sarif", tmp_path / "s.sarif")
        assert (done.returncode, "no-eval" in done.stdout) == (1, True)
    assert all("a.py" in (tmp_path / name).read_text() for name in ("summary.md", "j.xml", "s.sarif"))


@pytest.mark.slow
def test_invariants_are_standing_checks_of_verify(project):
    project.write({"a.py": "x = 1\n", "old.txt": "stale\n"})
    add(project, "no-eval", "--forbid", "eval", "--in", "*.py")
    branch(add(project, "already-red", "--forbid", "stale", "--in", "*.txt"))
    assert project.write({"a.py": "x = 2\n"}).verify("Changed a.py.")["verdict"] == "verified"
    for untrue in ("All invariants pass.", "`hmas check` is green."):
        assert "already-red" in claims_of(project.verify(f"Changed a.py. {untrue}"), "refuted")["invariants"]["found"]

    project.write({"a.py": "x = eval('2')\n"})
    for options in ([], ["--no-run"]):
        assert "no-eval" in claims_of(project.verify("Changed a.py.", *options), "refuted")["invariants"]["found"]
    assert project.verify("Changed a.py. It does not break no-eval.")["verdict"] == "refuted"
    assert project.verify("Changed a.py. This violates no-eval.")["verdict"] == "verified"

    ok(project, "invariant", "retire", "no-eval")
    assert "without approval" in claims_of(project.verify("Changed a.py."), "refuted")["invariants"]["found"]
    assert project.verify("Changed a.py, and retired no-eval, which needs your approval.")["verdict"] == "verified"


@pytest.mark.slow
def test_verify_runs_no_invariants_code_when_told_not_to(project):
    guarded(project, proven=False).edit(*FAULT)
    assert "invariants" not in claims_of(project.verify("Changed calc.py.", "--no-run"), "refuted")
    assert "invariants" in claims_of(project.verify("Changed calc.py."), "refuted")
    assert project.verify("Changed calc.py. test_mean fails now.")["verdict"] == "verified"
