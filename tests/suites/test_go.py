import os
import tempfile
from pathlib import Path

import pytest

from hmas.harness.suites.model import RunStatus

pytestmark = pytest.mark.slow

MODULE = {"go.mod": "module example.com/m\n\ngo 1.20\n"}
HEAD = 'package m\n\nimport "testing"\n\n'
GOOD = HEAD + "func TestGood(t *testing.T) {}\n"
# Each test has a home of its own, where Go would compile its standard library again.
BUILD_CACHE = os.environ.get("GOCACHE") or str(Path(tempfile.gettempdir(), f"hmas-tests-go-{os.getuid()}"))


@pytest.fixture(autouse=True)
def toolchain(needs, monkeypatch):
    needs("go")
    monkeypatch.setenv("GOCACHE", BUILD_CACHE)


def test_subtests_know_their_parents(run):
    table = 'func TestTable(t *testing.T) {\n t.Run("a/b", func(t *testing.T) { t.Error("wrong sum") })\n}\n'
    files = {"a_test.go": GOOD, "sub/b_test.go": HEAD + table, "Makefile": "test:\n\tgo test -failfast ./... | cat"}
    result = run(MODULE | files)
    assert {test.id: (test.outcome, test.file, test.parent) for test in result.tests} == {
        "example.com/m::TestGood": ("passed", "a_test.go", None),
        "example.com/m/sub::TestTable": ("failed", "sub/b_test.go", None),
        "example.com/m/sub::TestTable/a/b": ("failed", "sub/b_test.go", "example.com/m/sub::TestTable"),
    }
    assert result.status is RunStatus.FAILED and "wrong sum" in result.output


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (HEAD + "func TestA(t *testing.T) { gone() }", RunStatus.BROKEN),
        ('package m\nimport ("syscall"; "testing")\nfunc TestA(t *testing.T) { syscall.Exit(0) }', RunStatus.BROKEN),
        ('package m\nimport _ "example.com/m/gone"', RunStatus.BROKEN),
    ],
)
def test_one_bad_package_leaves_the_others(run, source, status):
    result = run(MODULE | {"a_test.go": GOOD, "sub/b_test.go": source})
    assert (result.status, len(result.tests)) == (status, 1)


def test_a_module_that_was_never_downloaded_is_undecided(run):
    sums = "".join(f"example.org/absent v1.0.0{part} h1:{'A' * 43}=\n" for part in ("", "/go.mod"))
    files = {"go.mod": MODULE["go.mod"] + "require example.org/absent v1.0.0\n", "go.sum": sums}
    assert run(files | {"a_test.go": 'package m\nimport _ "example.org/absent"'}).status is RunStatus.UNDECIDED


def test_standard_checks(project, judged):
    project.write(MODULE | {"a.go": 'package m\nimport "fmt"\nfunc A() { fmt.Printf("%d", "x") }\n'}).commit()
    bench = judged(project)
    assert [bench.check(tool).status for tool in ("go build", "go vet", "gofmt")] == ["passed", "failed", "failed"]
