import socket

import pytest

from hmas.harness.suites.model import Outcome, RunStatus

GOOD = "def test_good(): pass\n"


def test_totals_are_pytests_own(run):
    result = run(
        {
            "tests/test_a.py": """
                import pytest
                @pytest.mark.parametrize("n", [1, "a::b"])
                def test_each(n): pass
                class TestGroup:
                    def test_bad(self): assert 1 == 2
                    @pytest.mark.xfail
                    def test_known(self): assert False
                    @pytest.mark.skip
                    def test_later(self): pass
                def test_parts(subtests):
                    for n in range(3):
                        with subtests.test(n=n): pass
            """
        },
        confirm=False,
    )
    assert "1 failed, 3 passed, 1 skipped, 1 xfailed" in result.output
    assert (result.status, result.summary) == (RunStatus.FAILED, "3 passed, 1 failed, 2 skipped")
    assert (result.tests[1].id, result.tests[1].name) == ("tests/test_a.py::test_each[a::b]", "test_each")
    (bad,) = result.having(Outcome.FAILED)
    assert (bad.id, bad.file, bad.message) == (
        "tests/test_a.py::TestGroup::test_bad",
        "tests/test_a.py",
        "assert 1 == 2",
    )


def test_neither_a_mask_nor_an_early_stop_hides_results(run):
    files = {"Makefile": "test:\n\tpytest -x | tee log || true\n", "pytest.ini": "[pytest]\naddopts = --maxfail=1\n"}
    result = run(files | {"test_a.py": "def test_a(): assert 0\ndef test_b(): assert 0\n" + GOOD}, confirm=False)
    assert (result.status, result.summary) == (RunStatus.FAILED, "1 passed, 2 failed")


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("from shop import gone", RunStatus.BROKEN),
        ("import shop.gone", RunStatus.BROKEN),
        ("def test_a(:", RunStatus.BROKEN),
        ("import some_library_nobody_has", RunStatus.UNDECIDED),
    ],
)
def test_one_unloadable_file_leaves_the_others(run, source, status):
    result = run({"shop/__init__.py": "", "test_a.py": source, "test_b.py": GOOD})
    assert (result.status, result.unloadable, len(result.tests)) == (status, ("test_a.py",), 1)


def test_a_module_that_the_change_deleted_is_the_projects_fault(project, judged):
    project.write({"shop.py": "", "conftest.py": "import shop", "test_a.py": GOOD}).commit()
    (project.root / "shop.py").unlink()
    result = judged(project).now()
    assert (result.status, result.unloadable) == (RunStatus.BROKEN, ("conftest.py",))


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("import pytest", RunStatus.EMPTY),
        ("import pytest\ndef test_a(): pytest.skip()", RunStatus.EMPTY),
        (f"import os\n{GOOD}def test_b(): os._exit(0)", RunStatus.BROKEN),
        (f"import pytest\n{GOOD}def test_b(): pytest.exit('enough', 0)", RunStatus.BROKEN),
    ],
)
def test_never_a_pass(run, source, status):
    assert run({"pytest.ini": "", "test_a.py": source}).status is status


def test_a_service_that_is_down_is_undecided(run):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = run({"test_a.py": f"import socket\ndef test_a(): socket.create_connection({unheard.getsockname()})"})
    assert result.status is RunStatus.UNDECIDED


def test_an_assertion_about_a_refused_connection_is_a_failure(run):
    result = run({"test_a.py": "def test_a(): assert 'Connection refused' == 'ok'"}, confirm=False)
    assert result.status is RunStatus.FAILED


def test_files_narrow_a_run_in_a_subfolder(run):
    files = {"api/pytest.ini": "", "api/test_a.py": GOOD, "api/test_b.py": "import broken("}
    result = run(files, files=["api/test_a.py"])
    assert (result.status, [test.id for test in result.tests]) == (RunStatus.PASSED, ["api/test_a.py::test_good"])
    assert result.command == "cd api && python3 -m pytest"


def test_parallel_workers(run):
    result = run({"pytest.ini": "[pytest]\naddopts = -p xdist -n 2\n", "test_a.py": f"{GOOD}def test_b(): pass"})
    assert (result.status, result.summary) == (RunStatus.PASSED, "2 passed")
