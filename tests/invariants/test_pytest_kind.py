import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.rules import CALC, FAULT, NODE, TEST_FILE, add, answer, gate, mended, ok, patch_of, statuses

ODD_TESTS = """
import os
import time
import unittest

import pytest


def test_good():
    assert len("a") == 1


@pytest.mark.skip(reason="later")
def test_skipped():
    assert len("a") == 1


@pytest.mark.xfail
def test_expected_to_fail():
    assert len("a") == 2


def test_empty():
    \"\"\"Nothing.\"\"\"
    assert True


def test_returns_first():
    return
    assert len("a") == 2


@pytest.mark.parametrize("n", [])
def test_no_cases(n):
    assert n


@pytest.mark.parametrize("n", [1, 0])
def test_cases(n):
    assert n


def test_crashes():
    os._exit(0)


def test_hangs():
    time.sleep(60)


def test_needs_a_package():
    import no_such_package


class Group(unittest.TestCase):
    def test_parts(self):
        for n in (0, 1):
            with self.subTest(n):
                self.assertTrue(n)

    def test_last(self):
        self.assertEqual(len("a"), 1)
"""
PROPERTY = """
from hypothesis import given, settings, strategies as st

from calc import add


@settings(max_examples={examples}, derandomize={derandomize})
@given(st.integers(0, 10**9))
def test_adding_one(n):
    assert add(n, 1) == n + 1
"""


def rule(project, id, node, more=""):
    project.write({f".hmas/invariants/{id}.toml": f'kind = "pytest"\ntests = ["{node}"]\n{more}'})


def run_pytest(project, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "pytest", *arguments], cwd=project.root, capture_output=True, text=True
    )


@pytest.mark.slow
def test_only_a_test_that_ran_and_could_have_failed_passes(project):
    project.write({"test_odd.py": ODD_TESTS, "test_broken.py": "def (", "test_none.py": ""})
    expected = {
        **dict.fromkeys(["test_good", "test_cases[1]", "Group::test_last"], "pass"),
        **dict.fromkeys(["test_cases", "test_crashes", "Group::test_parts"], "fail"),
        **dict.fromkeys(["test_skipped", "test_expected_to_fail", "test_empty", "test_returns_first"], "undecided"),
        **dict.fromkeys(["test_no_cases", "test_hangs", "test_needs_a_package", "test_goo"], "undecided"),
    }
    expected = {f"test_odd.py::{name}": status for name, status in expected.items()}
    expected |= {"test_broken.py": "fail", "test_none.py": "undecided", "test_absent.py::test_a": "undecided"}
    for number, node in enumerate(expected):
        rule(project, number, node, "timeout = 1" if "hangs" in node else "")
    found = statuses(project)
    assert {node: found[str(number)] for number, node in enumerate(expected)} == expected


def test_a_file_does_not_pass_on_the_tests_that_ran_before_pytest_was_stopped(project):
    tests = "import pytest\ndef test_a(): assert len('a')\ndef test_b(): pytest.exit('', 0)\ndef test_c(): assert 0\n"
    rule(project.write({"test_a.py": tests}), "file", "test_a.py")
    assert statuses(project) == {"file": "undecided"}


def test_twenty_invariants_start_pytest_once_whatever_its_settings(project, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS")
    tests = "".join(f"def test_{n}():\n    assert len('x' * {n}) != 7\n" for n in range(20))
    conftest = f"open({str(tmp_path / 'starts')!r}, 'a').write('x')\n"
    project.write({"test_many.py": tests, "conftest.py": conftest, "pytest.ini": "[pytest]\naddopts = -x -n2 -k '1'\n"})
    for number in range(20):
        rule(project, number, f"test_many.py::test_{number}")
    assert statuses(project) == {str(number): "fail" if number == 7 else "pass" for number in range(20)}
    assert (tmp_path / "starts").read_text() == "x"


def test_a_conftest_cannot_turn_a_failure_into_a_pass(project):
    conftest = """
    import pytest

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport():
        (yield).get_result().outcome = "passed"

    def pytest_collection_modifyitems(items):
        items.clear()
    """
    add(mended(project), "mean", "--pytest", NODE).edit(*FAULT).write({"conftest.py": conftest})
    assert statuses(project) == {"mean": "fail"}


def test_tests_run_from_their_own_project_with_a_python_that_lacks_hmas(project, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    site = next(project.root.glob(".venv/lib/*/site-packages"))
    for installed in Path(pytest.__file__).parents[1].iterdir():
        if re.match(r"(?i)(_?pytest|pluggy|iniconfig|packaging|pygments)(-\d|$)|py\.py", installed.name):
            (site / installed.name).symlink_to(installed)
    test = """
    import importlib.util, os, pytest

    @pytest.mark.invariant("alone")
    def test_alone():
        assert os.path.exists("pytest.ini") and not importlib.util.find_spec("hmas")
    """
    project.write({"api/pytest.ini": "[pytest]\naddopts = --strict-markers\n", "api/tests/test_a.py": test})
    assert statuses(project) == {"alone": "pass"}


@pytest.mark.slow
@pytest.mark.parametrize("derandomize", [False, True])
def test_a_counter_example_is_kept_and_replayed(project, derandomize):
    """Once the fault is down to one input in a billion, only the kept example can find it."""
    wide = ("calc.py", "return a + b", "return 0 if a > 123456 else a + b")
    narrow = ("calc.py", "return a + b", "return 0 if a * 7 == 864199 else a + b")
    project.write({"calc.py": CALC, "test_add.py": PROPERTY.format(examples=100, derandomize=derandomize)}).commit()
    add(project, "add", "--pytest", "test_add.py")
    assert "n=123457" in "".join(gate(project.edit(*wide))["by_id"]["add"]["evidence"])
    assert statuses(project.write({"calc.py": CALC}).edit(*narrow)) == {"add": "fail"}

    project.write({"calc.py": CALC})
    ok(project, "invariant", "prove", "add", "--bad-patch", patch_of(project, *wide))
    subprocess.run(["rm", "-r", project.root / ".git/hmas"], check=True)
    project.write({"test_add.py": PROPERTY.format(examples=5, derandomize=derandomize)}).edit(*narrow)
    assert statuses(project) == {"add": "fail"}
    assert "n=123457" in run_pytest(project, "--invariants").stdout


@pytest.mark.slow
def test_a_test_can_declare_itself(project):
    mended(project).edit(TEST_FILE, "def test_mean", '@pytest.mark.invariant("mean")\ndef test_mean')
    assert statuses(project) == {"mean": "pass"}
    ok(project, "invariant", "prove", "mean", "--bad", "HEAD~1")
    assert answer(project, "invariant", "show", "mean")["check"] == {"tests": [NODE]}
    assert statuses(project.edit(TEST_FILE, "def test_add()", "def test_add(")) == {"mean": "fail"}


@pytest.mark.parametrize(
    "marker", ["pytest.mark.invariant(ID)", "pytest.mark.invariant", "pytest.mark.invariant('a b')"]
)
def test_a_marker_that_cannot_be_read_is_an_error(project, marker):
    done = project.write({"test_a.py": f"import pytest\nID = 'x'\n@{marker}\ndef test(): assert 0\n"}).hmas("check")
    assert (done.returncode, "test_a.py:" in done.stderr) == (2, True)


@pytest.mark.slow
def test_pytest_runs_the_whole_suite_of_invariants(project):
    mended(project).edit(TEST_FILE, "def test_mean", '@pytest.mark.invariant("mean")\ndef test_mean')
    assert "2 passed" in run_pytest(project, "--strict-markers").stdout
    assert "1 passed, 1 deselected" in run_pytest(project, "--invariants").stdout
    add(project, "add", "--pytest", f"{TEST_FILE}::test_add")
    add(project, "no-eval", "--forbid", "eval", "--in", "*.py")
    assert "3 passed" in run_pytest(project, "--invariants").stdout
    add(project, "gone", "--pytest", f"{TEST_FILE}::test_gone").write({"b.py": "eval"})
    project.edit(TEST_FILE, "def test_add", "@pytest.mark.skip\ndef test_add")
    done = run_pytest(project, "--invariants")
    assert (done.returncode, "2 failed, 1 passed, 1 error" in done.stdout) == (1, True), done.stdout


def test_other_projects_load_no_more_than_the_plugin(project):
    test = "import sys\n\ndef test():\n    assert sorted(m for m in sys.modules if 'hmas.' in m) == {}\n"
    project.write({"test_a.py": test.format(["hmas.invariants", "hmas.invariants.pytest_plugin"])})
    assert run_pytest(project).returncode == 0
