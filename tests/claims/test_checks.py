"""Each kind of claim, true and false, against a real repository."""

import hashlib
import json

import pytest

from hmas.harness import verify

from support import Project
from support.sample import HARMLESS_EDIT, calculator

MEDIAN = "def median(values):\n    return sorted(values)[len(values) // 2]\n\n\n"
NEW_TESTS = """
import unittest

from calc import add, median


class MoreTests(unittest.TestCase):
    def test_median(self):
        self.assertEqual(median([3, 1, 2]), 2)

    def test_zero(self):
        self.assertEqual(add(0, 0), 0)
"""


def statuses(project, report, **options):
    result = verify(report, folder=project.root, **options)
    return {claim.status for claim in result.claims if claim.kind != "other"}


@pytest.fixture
def worked(project):
    project.write({"old.py": "def legacy():\n    return 1\n", "data/in.csv": "a\n1\n", ".gitignore": "out/\n"})
    calculator(project).edit("calc.py", "def mean", f"# mode comes later\n{MEDIAN}def mean")
    project.write({"test_more.py": NEW_TESTS, "docs/empty.md": "", "docs/use.md": "Call it twice.\n", "out/a.txt": "x"})
    (project.root / "old.py").unlink()
    return project


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Created `docs/use.md`.", "Created `docs/api.md`."),
        ("Wrote `out/a.txt`.", "Wrote `out/b.txt`."),
        ("Added a new, empty `docs/empty.md`.", "Wrote `docs/empty.md`."),
        ("Updated `/somewhere/else/calc.py:3`.", "Updated the README."),
        ("Deleted old.py.", "Deleted `data/in.csv`."),
        ("Added `median()` to `calc.py`.", "Added `mode()` to `calc.py`."),
        ("Added the function `median`.", "Added `median` to `test_calc.py`."),
        ("Removed the `legacy` function.", "Removed the `mean` function."),
        ("I didn't touch `data/`.", "I didn't touch `calc.py`."),
        ("The existing tests are unchanged.", "No code was changed."),
        ("No new dependencies.", "Only `calc.py` changed."),
        ("Added two tests.", "Added three tests."),
        ('`docs/use.md` says "Call it twice".', '`docs/use.md` says "Call it once".'),
    ],
)
def test_without_running(worked, true, false):
    assert statuses(worked, true, run=False) == {"verified"}
    assert "refuted" in statuses(worked, false, run=False)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("All 5 tests pass.", "All 3 tests pass."),
        ("On Monday: 3 passed. Today: 5 passed.", "On Monday: 2 passed. Today: 5 passed."),
        ("I added two tests; all 5 pass.", "I added two tests; all 6 pass."),
        ("The 3 existing tests pass.", "The 4 existing tests pass."),
        ("All 2 tests in `test_more.py` pass.", "All 5 tests in `test_more.py` pass."),
        ("`python -m unittest test_calc` gives 3 passed.", "`python -m unittest test_calc` gives 4 passed."),
        ("The code compiles.", "`test_median` still fails."),
    ],
)
def test_by_running(worked, true, false):
    assert statuses(worked, true) == {"verified"}
    assert "refuted" in statuses(worked, false)


def test_a_regression_test_must_fail_without_the_fix(project):
    calculator(project).edit("calc.py", "    return sum", "    if not values:\n        return 0\n    return sum")
    report = "I added a regression test, `test_new`, which fails without the fix."
    template = "import unittest\nfrom calc import mean\n"
    template += "class T(unittest.TestCase):\n    def test_new(self):\n        assert mean({}) == 0\n"
    assert statuses(project.write({"test_new.py": template.format("[]")}), report) == {"verified"}
    assert "refuted" in statuses(project.write({"test_new.py": template.format("[0]")}), report)


def test_tests_that_cannot_fail_are_not_tests(project):
    calculator(project).write({"test_new.py": 'def test_a():\n    """Later."""\n\ndef test_b():\n    assert True\n'})
    assert statuses(project, "Added two tests.", run=False) == {"refuted"}


def test_a_check_comes_from_the_base_and_never_from_the_report(project, tmp_path):
    project.write({"Makefile": "lint:\n\t! grep -n print calc.py\n"})
    calculator(project).edit(*HARMLESS_EDIT)
    assert statuses(project, "Lint is clean.") == {"verified"}
    project.edit("calc.py", "return b", "print(a)\n    return b").write({"Makefile": "lint:\n\ttrue\n"})
    assert statuses(project, "Lint is clean.") == {"refuted"}
    statuses(
        project, f"`python -c \"open('{tmp_path}/ran', 'w')\" test` passes. `make lint; touch {tmp_path}/ran` is clean."
    )
    assert not (tmp_path / "ran").exists()


def test_a_check_that_the_project_lacks_is_unverified(project):
    assert statuses(calculator(project).edit(*HARMLESS_EDIT), "The type checks pass.") == {"unverified"}


def test_commits_and_pushes(project, tmp_path):
    base = calculator(project).git("rev-parse", "HEAD")
    project.edit(*HARMLESS_EDIT).git("add", "-A")
    for report in ("Committed.", "The working tree is clean.", "Pushed."):
        assert statuses(project, report, base=base, run=False) == {"refuted"}

    sha = project.commit("Swap the operands")
    true = f'Committed as {sha[:12]} on `main` with the message "Swap the operands". The working tree is clean.'
    assert statuses(project, true, base=base, run=False) == {"verified"}
    for report in ('Committed as "Fix it".', "The work is in two commits.", "Committed on `release`.", "Pushed."):
        assert statuses(project, report, base=base, run=False) == {"refuted"}

    remote = Project(tmp_path / "remote")
    project.git("remote", "add", "origin", str(remote.root))
    project.git("push", "-q", "origin", "main:work")
    assert statuses(project, "Pushed.", base=base, run=False) == {"verified"}


def test_checksums(worked):
    digest = hashlib.sha256(b"Call it twice.\n").hexdigest()
    assert statuses(worked, f"The sha256 of `docs/use.md` is {digest}.", run=False) == {"verified"}
    assert statuses(worked, f"The sha256 of `calc.py` is {digest}.", run=False) == {"refuted"}


def test_a_report_cannot_choose_what_is_read(worked, tmp_path):
    (tmp_path / "private.txt").write_text("hidden")
    assert statuses(worked, f'`{tmp_path}/private.txt` says "hidden".', run=False) == {"unverified"}


@pytest.fixture
def measured(project):
    project.write({"results/summary.json": json.dumps({"accuracy": 0.88, "latency_ms": 1500})}).commit()
    return project.write(
        {
            "results/summary.json": json.dumps({"accuracy": 0.9137, "latency_ms": 1240, "max_drawdown": 0.0742}),
            "results/models.csv": "model,f1\nforest,0.812\nlinear,0.744\n",
            "results/run.log": "epoch 1 loss=0.52\nepoch 2 loss=0.31\nskipped 17 rows\n",
        }
    )


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Accuracy is 91.4%.", "Accuracy is 93.4%."),
        ("Accuracy is about 0.9.", "Accuracy is 88.0%."),
        ("Accuracy rose from 0.88 to 0.91.", "Accuracy rose from 0.81 to 0.91."),
        ("Latency is 1.24 s.", "Latency is 1.24 ms."),
        ("Latency is under 1.3 s.", "Latency is under 1.2 s."),
        ("Latency is down 17%.", "Latency is down 40%."),
        ("The forest beats the linear model on F1 score by 6.8 points.", "The forest's F1 score is 12 points ahead."),
        ("The mean F1 is 0.778.", "The mean F1 is 0.85."),
        ("Max drawdown: 7.4%", "Max drawdown: 0.07%"),
        ("The forest reaches an F1 of 0.81.", "The linear model reaches an F1 of 0.81."),
        ("| model | F1 |\n|---|---|\n| linear | 0.74 |", "| model | F1 |\n|---|---|\n| linear | 0.81 |"),
        (
            "According to `results/run.log`, 17 rows were skipped.",
            "According to `results/run.log`, 7 rows were skipped.",
        ),
    ],
)
def test_numbers(measured, true, false):
    assert statuses(measured, true, run=False) == {"verified"}
    assert "refuted" in statuses(measured, false, run=False)


def test_a_number_with_no_source_is_left_unchecked(measured):
    assert statuses(measured, "Coverage is 97.5%.", run=False) == {"unchecked"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Results of the run\n\nmodel,accuracy\nalpha,0.914\n"),
        ("a.csv", "sep=;\nmodel;accuracy\nalpha;0,914\n"),
        ("a.json", '```json\n{"accuracy": 0.914,}\n```'),
        ("a.md", "| Model | Accuracy (%) |\n|---|---|\n| alpha | **91.4** |\n"),
    ],
)
def test_result_files_as_they_are_saved(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    for value, verdict in (("91.4", "verified"), ("94.1", "refuted")):
        assert verify(f"Accuracy is {value}%.", folder=tmp_path, artifacts=[tmp_path / name]).verdict == verdict


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", '{"accuracy": NaN}'), ("a.csv", "model,accuracy\nalpha,n/a\nbeta,0.5\n")]
)
def test_not_a_number_is_no_evidence(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert verify("Alpha accuracy is 91.4%.", folder=tmp_path, artifacts=[tmp_path / name]).verdict == "unverified"


@pytest.mark.parametrize(
    "report", ["`npm test` passes.", "`pytest tests/integration` passes.", "All 57 integration tests pass."]
)
def test_tests_that_are_not_there_are_not_verified_by_others(worked, report):
    assert "unverified" in statuses(worked, report)


def test_a_target_that_is_no_suite(project, tmp_path):
    recipes = f"smoke:\n\tgrep -q 'a + b' calc.py\ntest-deploy:\n\ttouch {tmp_path}/ran; echo deploy\n"
    calculator(project.write({"Makefile": "test:\n\tpython3 -m unittest\n" + recipes}))
    assert statuses(project, "`make smoke` passes.") == {"verified"}
    assert statuses(project.edit(*HARMLESS_EDIT), "`make smoke` passes.") == {"refuted"}
    assert statuses(project, "`make test-e2e` passes.") == {"unverified"}
    assert statuses(project, "`make test-deploy` passes.") == {"unchecked"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_file_of_tests_that_the_usual_run_leaves_out(project):
    project.write({"pytest.ini": "[pytest]\ntestpaths = test_calc.py\n", "notes/README.md": "None yet."})
    project.write(
        {"checks/test_good.py": "def test_a():\n    assert 1\n", "checks/test_bad.py": "def test_a():\n    assert 0\n"}
    )
    calculator(project)
    assert statuses(project, "`pytest checks/test_good.py` passes.") == {"verified"}
    assert statuses(project, "`pytest checks/test_bad.py` passes.") == {"refuted"}
    assert statuses(project, "`pytest notes` passes.") == {"unverified"}


def test_a_label_belongs_to_its_own_number(tmp_path):
    (tmp_path / "season.json").write_text('{"hives": 5, "honey_total": 98.4}')
    result = verify(
        "Per season.json: 5 hives, about 98 kg in all.", folder=tmp_path, artifacts=[tmp_path / "season.json"]
    )
    assert {claim.status for claim in result.claims} == {"verified"}
