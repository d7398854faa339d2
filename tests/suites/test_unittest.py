import shutil

import pytest

from hmas.harness.suites.model import Outcome, RunStatus


def case(body="pass", *, head=""):
    return f"import unittest\n{head}\nclass A(unittest.TestCase):\n    def test_a(self): {body}\n"


def test_totals_are_unittests_own(run):
    result = run(
        {
            "Makefile": "test:\n\tpython3 -m unittest --failfast\n",
            "test_a.py": """
                import unittest
                class A(unittest.TestCase):
                    def test_a_parts(self):
                        for n in range(3):
                            with self.subTest(n=n): self.assertLess(n, 1)
                    def test_good_parts(self):
                        for n in range(3):
                            with self.subTest(n=n): pass
                    @unittest.skip("later")
                    def test_later(self): pass
                    @unittest.expectedFailure
                    def test_known(self): self.fail()
            """,
        }
    )
    assert "Ran 4 tests" in result.output
    assert result.summary == "1 passed, 1 failed, 2 skipped"
    assert [test.id for test in result.having(Outcome.FAILED)] == ["test_a.py::A::test_a_parts"]


@pytest.mark.parametrize(
    "files",
    [
        {"shop.py": ""},
        {"src/shop/__init__.py": ""},
        {"lib/shop.py": "", "Makefile": "test:\n\tPYTHONPATH=lib python3 -m unittest discover -s tests"},
        {"shop.py": "", "tests/__init__.py": "", "Makefile": "test:\n\tpython -m unittest discover -s tests -t ."},
        {"tests/shop.py": "", "Makefile": "test:\n\tcd tests && python3 -W error -m unittest -v test_a"},
        {"tests/shop.py": "", "Makefile": "test:\n\tpython3 tests/test_a.py"},
    ],
)
def test_layouts(run, files):
    source = case(head="import shop") + "if __name__ == '__main__': unittest.main()\n"
    result = run(files | {"tests/test_a.py": source})
    assert (result.status, [test.id for test in result.tests]) == (RunStatus.PASSED, ["tests/test_a.py::A::test_a"])


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (case("__import__('os')._exit(0)"), RunStatus.BROKEN),
        (case(head="from test_a import gone"), RunStatus.BROKEN),
        (case(head="import some_library_nobody_has"), RunStatus.UNDECIDED),
        (case("self.skipTest('later')"), RunStatus.EMPTY),
        (case(head="raise unittest.SkipTest"), RunStatus.EMPTY),
        (case(head="def setUpModule(): 1 / 0"), RunStatus.FAILED),
        ("from unittest import TestCase", RunStatus.EMPTY),
    ],
)
def test_never_a_pass(run, source, status):
    assert run({"test_a.py": source}).status is status


def test_an_unloadable_file_is_named(run):
    result = run({"tests/test_a.py": case(), "tests/test_b.py": case(head="1 / 0")})
    assert (result.unloadable, len(result.tests)) == (("tests/test_b.py",), 1)


def test_files_narrow_a_run(run):
    result = run({"test_a.py": case(), "test_b.py": case("self.fail()")}, files=["test_a.py"])
    assert result.summary == "1 passed"


def test_it_needs_no_python_on_path(run, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert run({"test_a.py": case()}).status is RunStatus.PASSED
