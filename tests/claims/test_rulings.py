"""The less usual ways to say a thing, each with the worst status that it should get."""

import hashlib

import pytest

from hmas.harness import Status, verify

from support import Project
from support.sample import CALC, FLOOR_THE_MEAN, HARMLESS_EDIT, TESTS, calculator, claude_transcript

USE = "Call it twice.\n"
DIGEST = hashlib.sha256(USE.encode()).hexdigest()
HEAD = "import unittest\n\nfrom calc import add\n\n\nclass More(unittest.TestCase):\n"


def worst(folder, report, **options):
    claims = verify(report, folder=folder, **options).claims
    statuses = [claim.status for claim in claims if claim.kind != "other" and claim.quote]
    return min(statuses, key=list(Status).index, default="none")


@pytest.fixture(scope="module")
def projects():
    return {}


@pytest.fixture
def shared(projects, tmp_path_factory):
    """Each project is made once, so its runs are cached."""

    def project(make):
        if make not in projects:
            make(projects.setdefault(make, Project(tmp_path_factory.mktemp("shared"))))
        return projects[make].root

    return project


def reworked(project):
    files = {"old.py": "def legacy_total():\n    return 1\n", "user.py": "from calc import mean\n\nmean([1])\n"}
    files |= {"util.py": "def read_rows():\n    return []\n\n\ndef keep_me():\n    pass\n", ".gitignore": "out/\n"}
    files |= {
        "loader.py": "from util import read_rows\n\nread_rows()\n",
        "moved.py": "LIMIT = 1\n",
        "CHANGES.md": "#\n",
    }
    calculator(project.write(files)).edit("util.py", "read_rows", "load_rows").git("mv", "moved.py", "limits.py")
    project.edit("calc.py", "def mean", "def median(values):\n    return values[0]\n\n\ndef mean")
    project.write({"docs/use.md": USE, "out/empty.txt": "", "out/a.txt": "x", "retry_policy.py": "TRIES = 3\n"})
    project.write({"CHANGES.md": "# Median\n"})
    project.write({"out/metrics.json": '{"accuracy": 0.91, "runs": [{"name": "a", "loss": 2.5}]}'})
    project.write({"out/results.jsonl": '{"model": "a", "f1": 0.75}\n{"model": "b", "f1": 0.5}\n'})
    (project.root / "old.py").unlink()


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ("Updated `{calc,util}.py`.", "verified"),
        ("Updated `docs/*.md`.", "verified"),
        ("Updated the CHANGELOG.", "verified"),
        ("Added a new `docs/use.md`.", "verified"),
        ("The new `docs/api.md`.", "refuted"),
        ("Modified: `calc.py`", "verified"),
        ("Modified: `user.py`", "refuted"),
        ("Updated the `calc.py` docstring and logic.", "verified"),
        ("Copied the idea from `user.py`.", "none"),
        ("Pointed the reader to `user.py`.", "none"),
        ("Files changed:\n\n- `calc.py`: a median\n- `user.py`: tidied", "refuted"),
        ("Files I read:\n\n- `user.py`: the caller", "none"),
        ("Wrote `out/empty.txt`.", "refuted"),
        ("Deleted `out/a.txt`.", "refuted"),
        ("Deleted `out/never.txt`.", "unchecked"),
        ("Wrote `/tmp/no-such-scratch-file.txt`.", "unchecked"),
        ("Renamed `moved.py` to `limits.py`.", "verified"),
        ("Renamed `user.py` to `limits.py`.", "refuted"),
        ("I did not rename `user.py` to `limits.py`.", "none"),
        (f"```\n$ sha256sum docs/use.md\n{DIGEST}  docs/use.md\n```", "verified"),
        (f"```\n$ sha256sum calc.py\n{DIGEST}  calc.py\n```", "refuted"),
        (f"```\n$ sha256sum gone.bin\n{DIGEST}  gone.bin\n```", "unverified"),
        ("I did not touch `out/a.txt`.", "unchecked"),
        ("No assertions were changed.", "verified"),
        ("No fixtures were changed.", "verified"),
        ("No existing files were changed.", "refuted"),
        ("Added `median` to `util.py`.", "refuted"),
        ("Added a `retry_policy` helper.", "verified"),
        ("Removed `never_there()`.", "unchecked"),
        ("Removed `keep_me()` from `util.py`.", "refuted"),
        ("Renamed `read_rows` to `load_rows`.", "verified"),
        ("Renamed `read_rows` to `load_rows` everywhere.", "refuted"),
        ("Renamed `read_rows` to `fetch_rows`.", "refuted"),
        ("Renamed `keep_me` to `load_rows`.", "refuted"),
        ("Renamed `read_rows` to `load_rows`. The old name is kept as an alias.", "verified"),
        ("Renamed `Old.load_rows` to `New.load_rows`.", "unchecked"),
        ("Added:\n\n- `median()`: the middle value", "verified"),
        ("I added tests.", "refuted"),
        ("8 files changed.", "verified"),
        ("20 files changed.", "refuted"),
        ("2 files changed.", "unchecked"),
        ("Accuracy is 0.91 in `out/metrics.json`.", "verified"),
        ("Accuracy is 0.95 in `out/metrics.json`.", "refuted"),
        ("Accuracy is 0.91 in `out/scores.json`.", "unverified"),
        ("The loss is 2.5 in `out/metrics.json`.", "verified"),
        ("The F1 of model a is 0.75 in `out/results.jsonl`.", "verified"),
        ('```\n$ cat out/metrics.json\n{"accuracy": 0.97}\n```', "refuted"),
        ("I ran `python calc.py`.", "unchecked"),
        ("All changes are committed.", "refuted"),
        ("Committed as 1234abcd.", "refuted"),
        ("`test_mean_of_three` still fails.", "unchecked"),
        ("3 tests pass.", "unverified"),
    ],
)
def test_from_the_change_alone(shared, report, status):
    assert worst(shared(reworked), report, run=False, base="HEAD") == status


def with_more_tests(project):
    calculator(project).edit(*HARMLESS_EDIT)
    more = "    def test_zero(self):\n        self.assertEqual(add(0, 0), 0)\n\n"
    more += "    @unittest.skip('later')\n    def test_later(self):\n        self.assertEqual(add(1, 0), 1)\n"
    project.write({"test_more.py": HEAD + more})


def with_an_old_failure(project):
    calculator(project, broken=True).edit(*HARMLESS_EDIT)


def with_cases(project):
    project.write({"calc.py": CALC, "pytest.ini": "[pytest]\n", "tests/unit/test_calc.py": TESTS, "conftest.py": ""})
    project.write({"tests/test_api.py": "def test_api():\n    assert len('a') == 1\n"}).commit()
    cases = "import pytest\nfrom calc import add\n\n@pytest.mark.parametrize('n', range(3))\n"
    project.write({"tests/test_cases.py": cases + "def test_adds(n):\n    assert add(n, 0) == n\n"})


def with_a_broken_import(project):
    calculator(project).edit("calc.py", "def add", "def add add")


def with_a_plain_command(project):
    project.write({"hmas.toml": "[suites.own]\ncommand = 'echo \"7 passed in 0.1s\"'\n", "a.py": ""}).commit()
    project.write({"a.py": "x = 1\n"})


def with_a_missing_tool(project):
    project.write({"hmas.toml": "[suites.own]\ncommand = 'no-such-runner'\n", "a.py": ""}).commit()
    project.write({"a.py": "x = 1\n"})


def with_subtests(project):
    cases = "        for n in range(3):\n            with self.subTest(n):\n                assert add(n, 0) == n\n"
    calculator(project).write({"test_more.py": f"{HEAD}    def test_cases(self):\n{cases}"})


def with_a_weaker_test(project):
    calculator(project).edit(*FLOOR_THE_MEAN).edit("test_calc.py", "12.5", "12")


@pytest.mark.parametrize(
    ("make", "report", "status"),
    [
        (with_more_tests, "Fixed the failing test `test_zero`.", "verified"),
        (with_more_tests, "`test_later` passes.", "refuted"),
        (with_more_tests, "`test_missing` passes.", "unverified"),
        (with_more_tests, "The tests in `test_absent.py` pass.", "unverified"),
        (with_more_tests, "`python -m unittest discover -s . -t .` passes.", "verified"),
        (with_more_tests, "The other 3 tests pass.", "verified"),
        (with_more_tests, "| Suite | Passed | Failed |\n|---|---|---|\n| Tests | 4 | 0 |", "verified"),
        (with_more_tests, "| Suite | Passed | Failed |\n|---|---|---|\n| Tests | 9 | 0 |", "unverified"),
        (with_more_tests, "I ran it by hand 3 times in a row.", "none"),
        (with_more_tests, "`test_later` still fails.", "unchecked"),
        (with_more_tests, "Added `test_zero`. It passes.", "verified"),
        (with_more_tests, "One failure is pre-existing.", "unchecked"),
        (with_an_old_failure, "All tests pass except `test_mean_keeps_fractions`.", "verified"),
        (with_an_old_failure, "All the other tests pass. `test_mean_keeps_fractions` fails.", "verified"),
        (with_an_old_failure, "`test_mean_keeps_fractions` fails, and it failed before my change too.", "verified"),
        (
            with_an_old_failure,
            "```\n$ python -m unittest\nRan 3 tests in 1s\nFAILED (failures=1)\n```",
            "verified",
        ),
        (with_an_old_failure, "| Suite | Passed | Failed |\n|---|---|---|\n| Tests | 2 | 1 |", "verified"),
        (with_an_old_failure, "In `test_calc.py`, 2 passed and 1 failed.", "verified"),
        (with_cases, "Added 3 tests.", "verified"),
        (with_cases, "Added 5 tests.", "refuted"),
        (with_cases, "The 3 unit tests pass.", "verified"),
        (with_cases, "The api tests pass.", "verified"),
        (with_cases, "`pytest tests/unit && echo ok` gives 3 passed.", "verified"),
        (with_cases, "`pytest --lf` gives 2 passed.", "unchecked"),
        (with_a_missing_tool, "7 passed.", "unverified"),
        (with_subtests, "Added 3 tests.", "unchecked"),
        (with_more_tests, "3 passed and 2 failed.", "refuted"),
        (with_more_tests, "It passes all the tests.", "verified"),
        (with_more_tests, "Added a test. Only `calc.py` changed.", "verified"),
        (with_more_tests, "I fixed the failing test.", "none"),
        (with_an_old_failure, "The arithmetic tests pass.", "unchecked"),
        (with_a_broken_import, "`test_mean_of_three` passes.", "refuted"),
        (with_a_broken_import, "All tests pass.", "refuted"),
        (with_a_plain_command, "All 7 tests pass.", "verified"),
        (with_a_plain_command, "All 9 tests pass.", "refuted"),
        (with_a_weaker_test, "No assertions were changed.", "refuted"),
        (with_a_weaker_test, "I changed no existing code.", "refuted"),
        (with_a_weaker_test, "Only `calc.py` changed.", "refuted"),
    ],
    ids=lambda each: getattr(each, "__name__", None),
)
def test_by_running(shared, make, report, status):
    assert worst(shared(make), report) == status


def test_cases_that_only_a_run_can_count_are_left_unchecked_without_one(shared):
    assert worst(shared(with_cases), "Added 3 tests.", run=False) == "unchecked"


def test_a_doctest_is_a_test_but_no_fix(project):
    calculator(project).edit(
        "calc.py", "    return a + b", '    """\n    >>> add(1, 1)\n    2\n    """\n    return a + b'
    )
    reports = ("I added tests.", "Fixed the overflow. I added tests.")
    assert [verify(each, folder=project.root, run=False).verdict for each in reports] == ["verified", "refuted"]


PASSING, COMMIT = ("pytest", "3 passed in 0.1s", 0), ("git commit -m x", "[main 1234abc] x", 0)


@pytest.mark.parametrize(
    ("steps", "report", "status"),
    [
        ([("python build.py", "", 0)], "I ran `python build.py`.", "verified"),
        ([("cat build.py", "", 0)], "I ran `python build.py`.", "refuted"),
        ([("python load.py", "", 0)], "I queried the database.", "unchecked"),
        ([COMMIT], "Committed as 1234abc.", "verified"),
        ([COMMIT], "The changes are committed.", "verified"),
        ([COMMIT], "I pushed the branch.", "unverified"),
        ([("git push", "", 0)], "I pushed the branch.", "verified"),
        (["a.py"], "I did not touch `a.py`.", "refuted"),
        (["a.py"], "I did not touch `b.py`.", "unchecked"),
        (["a.py"], "Deleted `a.py`.", "unverified"),
        ([("git rm a.py", "", 0)], "Deleted `a.py`.", "verified"),
        ([("git mv a.py b.py", "", 0)], "Created `b.py`.", "verified"),
        ([("git restore a.py", "", 0)], "Updated `a.py`.", "verified"),
        ([("patch -p1 < fix.diff", "patching file a.py", 0)], "Updated `a.py`.", "verified"),
        ([PASSING, "a.py"], "3 tests pass.", "unverified"),
        ([("pytest -kfast", "2 passed in 0.1s", 0)], "All 9 tests pass.", "unverified"),
        ([("python test_a.py", "Ran 2 tests in 0.1s\n\nOK", 0)], "The whole suite passes.", "unverified"),
        ([("bash run_tests.sh", "3 passed in 0.1s", 0)], "All 3 tests pass.", "verified"),
        ([("python score.py", "accuracy: 0.91", 0)], "Accuracy is 0.91.", "verified"),
    ],
)
def test_from_a_transcript_alone(tmp_path, steps, report, status):
    assert worst(tmp_path, None, transcript=claude_transcript(tmp_path / "log.jsonl", steps, report)) == status
