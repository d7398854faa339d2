import pytest

from hmas.harness import verify
from hmas.invariants.gate import check

RULE = ".hmas/invariants/quiet.toml"
QUIET = 'kind = "forbid"\npattern = "print"\nfiles = "*.py"\n'
FINDING = ".hmas/findings/noise.toml"
OPEN = 'title = "It is noisy"\n'
REPORT = "Created b.py."


def passes(report=REPORT, **options):
    assert verify(report, **options).verdict == "verified"


@pytest.fixture
def local(project):
    """An invariant that `hmas verify` does not run."""
    return project.write({RULE: QUIET + "local = true\n", "a.py": "a = 1\n"}).commit()


@pytest.fixture
def closed(books, project):
    project.write({RULE: QUIET, FINDING: OPEN, "a.py": "print(1)\n"}).commit()
    project.write({FINDING: OPEN + '[closed]\ninvariant = "quiet"\n', "a.py": "a = 1\n"})
    passes("Modified a.py.")
    return project.commit()


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_failing_check_blames_the_report_that_passed(books, project, local, is_committed):
    check(local=True)
    project.write({"b.py": "print(2)\n"})
    passes()
    if is_committed:
        project.commit()
    done = books.run("check", "--local")
    assert (done.exit_code, "receipt:1 failed: quiet fails on the change" in done.stderr) == (1, True)
    assert books.collected() == [("receipt:1", "failed")]


@pytest.mark.parametrize("doubt", ["never run before", "tightened", "edited since", "owned up to"])
def test_nobody_is_blamed_in_doubt(books, project, local, doubt):
    if doubt != "never run before":
        check(local=True)
    project.write({"b.py": "print(2)\n"})
    if doubt == "tightened":
        project.edit(RULE, "print", "print|input")
    passes(REPORT + " That breaks the invariant quiet." * (doubt == "owned up to"))
    if doubt == "edited since":
        project.write({"b.py": "print(3)\n"})
    assert check(local=True).verdict == "fail"
    assert books.collected() == []


def test_blame_is_withdrawn_if_the_same_code_passes_later(books, project, tmp_path):
    (service := tmp_path / "up").touch()
    project.write({RULE: f'kind = "command"\ncommand = "test -e {service}"\nlocal = true\n'}).commit()
    check(local=True)
    project.write({"b.py": "b = 2\n"})
    passes()
    service.unlink()
    books.run("check", "--local")
    service.touch()
    check(local=True)
    assert books.collected() == [("receipt:1", "failed"), ("receipt:1", "withdrawn")]


def test_a_closed_finding_that_comes_back_in_a_commit(books, project, closed):
    project.write({"b.py": "print(2)\n"})
    check()
    assert books.collected() == []
    project.commit()
    assert books.collected() == [("receipt:1", "failed")]


def test_whoever_closed_a_finding_is_not_blamed_for_anothers_report(books, project, closed):
    project.write({"b.py": "print(2)\n"})
    assert verify("Done. " + REPORT, base=closed).verdict == "refuted"
    project.commit()
    assert books.collected() == []
