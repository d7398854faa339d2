import shutil

import pytest

from support import Project
from support.rules import CALC, FAULT, NODE, TEST_FILE, add, branch, gate, guarded, is_free, loosened, mended, ok

RULE = ".hmas/invariants/mean.toml"
EXACT = "    assert mean([12, 13]) == 12.5\n"
BODY = "    assert mean([1, 2, 6]) == 3\n" + EXACT
WORKFLOW = """
on: [pull_request]
jobs:
  docs:
    steps:
      - run: make docs
  gate:
    steps:
      - run: hmas check --base origin/main
"""


@pytest.fixture(scope="module")
def originals():
    return {}


@pytest.fixture
def copy_of(originals, tmp_path, tmp_path_factory):
    """Proving takes seconds, so each starting point is made once."""

    def copy(*, proven):
        if proven not in originals:
            originals[proven] = guarded(Project(tmp_path_factory.mktemp("original")), proven=proven)
        return Project(shutil.copytree(originals[proven].root, tmp_path / "copy"))

    return copy


@pytest.mark.slow
def test_deleting_an_invariant_fails_and_the_base_still_judges_the_code(copy_of):
    project = copy_of(proven=True)
    (project.root / RULE).unlink()
    assert loosened(project) == "deleted: it was deleted"
    assert gate(project.edit(*FAULT), "--base", "main")["by_id"]["mean"]["status"] == "fail"


def test_renaming_an_invariant_fails(copy_of):
    project = copy_of(proven=True)
    project.git("mv", RULE, ".hmas/invariants/average.toml")
    assert loosened(project).startswith("renamed: it was renamed to average")


@pytest.mark.parametrize("proven", [True, False])
@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ((TEST_FILE, BODY, "    pass\n"), "gutted"),
        ((TEST_FILE, BODY, "    assert True\n"), "gutted"),
        ((TEST_FILE, BODY, "    return\n" + BODY), "gutted"),
        ((TEST_FILE, "    assert mean([1, 2, 6]) == 3\n", ""), "lost 1 of its assertions"),
        ((TEST_FILE, "== 12.5", ">= 12"), "recorded fault"),
        ((TEST_FILE, EXACT, f"    try:\n    {EXACT}    except AssertionError:\n        pass\n"), "recorded fault"),
        ((TEST_FILE, EXACT, EXACT + "\n\ndef mean(values):\n    return sum(values) / len(values)\n"), "recorded fault"),
        ((TEST_FILE, EXACT, EXACT + "\n\ntest_mean = test_add\n"), "recorded fault"),
        ((TEST_FILE, "def test_mean", "@pytest.mark.skip\ndef test_mean"), "skipped"),
        ((TEST_FILE, "def test_mean", "@pytest.mark.xfail\ndef test_mean"), "skipped"),
        ((TEST_FILE, "def test_add", "pytestmark = pytest.mark.skipif(False, reason='')\n\ndef test_add"), "skipped"),
        ((TEST_FILE, "def test_mean", "def mean_test"), "is gone"),
        ((RULE, "::test_mean", "::test_add"), "recorded fault"),
        ((RULE, 'kind = "pytest"', 'kind = "pytest"\nlocal = true'), "local"),
    ],
)
def test_weakening_a_test_fails(copy_of, edit, said, proven):
    assert said in loosened(copy_of(proven=proven).edit(*edit))


SKIPS_ALL = "import pytest\n\n@pytest.fixture(autouse=True)\ndef off():\n    pytest.skip()\n"
STANDS_IN = "import calc\n\ncalc.mean = lambda values: sum(values) / len(values)\n"


@pytest.mark.parametrize(
    ("conftest", "proven", "with_fault", "said"),
    [
        (SKIPS_ALL, False, False, "is skipped"),
        (STANDS_IN, True, False, "no longer catches its recorded fault"),
        (STANDS_IN, False, True, "accepts what the base's check refuses"),
    ],
)
def test_weakening_a_test_from_a_conftest_fails(copy_of, conftest, proven, with_fault, said):
    project = copy_of(proven=proven).write({"tests/conftest.py": conftest})
    assert said in loosened(project.edit(*FAULT) if with_fault else project)


@pytest.mark.parametrize("proven", [True, False])
def test_tightening_and_other_work_are_free(copy_of, proven):
    project = copy_of(proven=proven)
    project.edit(
        TEST_FILE, EXACT, "    assert mean([0]) == 0\n" + EXACT + "    values = [1]\n    assert mean(values)\n"
    )
    project.edit(TEST_FILE, "add(20, 22) == 42", "add(1, 1) == 2").edit("calc.py", "a + b", "b + a")
    project.write({"tests/conftest.py": "import pytest\n\n@pytest.fixture(autouse=True)\ndef quiet():\n    yield\n"})
    project.edit(RULE, f'"{NODE}"]', f'"{NODE}", "{TEST_FILE}::test_add"]\nreason = "Better"')
    assert is_free(add(project, "new", "--forbid", "eval", "--in", "*.py"))


def test_a_test_may_be_moved_and_renamed(copy_of):
    project = copy_of(proven=False)
    project.git("mv", TEST_FILE, "tests/test_means.py")
    assert "if it moved to tests/test_means.py::test_exact" in loosened(
        project.edit("tests/test_means.py", "test_mean", "test_exact")
    )
    assert is_free(project.edit(RULE, NODE, "tests/test_means.py::test_exact"))


@pytest.mark.slow
def test_a_test_may_follow_the_codes_names_but_not_turn_to_a_stand_in(copy_of):
    project = copy_of(proven=False).write({"other.py": CALC}).edit(TEST_FILE, "from calc", "from other")
    assert "no recorded fault" in loosened(project)
    (project.root / "calc.py").unlink()
    project.write({TEST_FILE: (project.root / TEST_FILE).read_text().replace(" mean", " average")})
    assert is_free(project.edit("other.py", "mean", "average"))


@pytest.mark.slow
def test_a_check_that_must_change_is_proven_again(copy_of):
    project = copy_of(proven=True).edit("calc.py", "def mean", "def average")
    project.write({TEST_FILE: (project.root / TEST_FILE).read_text().replace(" mean", " average")})
    assert is_free(project.edit(TEST_FILE, "[1, 2, 6]", "[2, 4]"))
    project.edit("calc.py", "sum(values) / len(values)", "__import__('statistics').mean(values)")
    assert "can no longer be planted" in loosened(project)


@pytest.mark.slow
def test_a_check_may_follow_new_behaviour_but_not_come_to_accept_both(copy_of):
    project = copy_of(proven=True).edit(
        "calc.py", "def mean(values):\n", "def mean(values):\n    values = values[:2]\n"
    )
    assert is_free(project.edit(TEST_FILE, "== 3", "== 1.5"))
    assert "accepts what the base's check refuses" in loosened(project.edit(TEST_FILE, "== 1.5", ">= 1.5"))


def test_a_recorded_fault_cannot_be_dropped_or_forged(copy_of):
    project = copy_of(proven=True)
    text = (project.root / RULE).read_text()
    assert loosened(project.write({RULE: text.partition("[proof]")[0]})).startswith("unproven")
    project.write({RULE: text, ".hmas/invariants/add.toml": text.replace("::test_mean", "::test_add")})
    assert "its proof is false" in loosened(project)


def test_taking_away_a_marker_deletes_its_invariant(project):
    marker = '@pytest.mark.invariant("mean")\n'
    branch(mended(project).edit(TEST_FILE, "def test_mean", marker + "def test_mean"))
    assert loosened(project.edit(TEST_FILE, marker, "")).startswith("deleted")


@pytest.mark.slow
def test_a_command_and_its_script_cannot_be_gutted(project):
    mended(project).write({"guard.sh": "! grep -q // calc.py\n"})
    add(project, "script", "--command", "sh guard.sh")
    add(project, "product", "--command", "python calc.py --version")
    branch(add(project, "tests", "--command", f"python -m pytest {TEST_FILE}"))
    assert is_free(project.edit("calc.py", "a + b", "b + a").edit("guard.sh", "!", "# Floors.\n!"))
    for edit in (
        ("guard.sh", "! grep", "exit 0; grep"),
        (".hmas/invariants/script.toml", "sh guard.sh", "sh guard.sh || true"),
        (TEST_FILE, "def test_mean", "@pytest.mark.skip\ndef test_mean"),
    ):
        project.git("checkout", "--", ".")
        assert loosened(project.edit(*edit)).startswith("loosened")


def test_the_recipe_that_a_command_calls_is_part_of_it(project):
    makefile = "check:\n\tsh tools/scan.sh a.py\n\ttest -s a.py\n"
    project.write({"Makefile": makefile, "tools/scan.sh": "! grep eval $1\n", "a.py": "x = 1\n"})
    branch(add(project, "check", "--command", "make check"))
    assert is_free(project.write({"Makefile": makefile + "\ttest -f a.py\ndocs:\n\techo docs\n"}))
    for edit in (
        ("Makefile", "test -s a.py", "true"),
        ("Makefile", "sh a.py", "sh a.py || true"),
        ("tools/scan.sh", "!", ":"),
    ):
        project.git("checkout", "--", ".")
        assert loosened(project.edit(*edit)).startswith("loosened")


def test_a_glob_may_follow_its_folder_but_not_leave_files_out(project):
    project.write({"src/a.py": "x = eval('1')\ny = 2\n"}).commit()
    add(project.write({"src/a.py": "x = 1\ny = 2\n"}), "no-eval", "--forbid", "eval", "--in", "src/*.py")
    branch(project).git("mv", "src", "lib")
    assert gate(project, "--base", "main")["verdict"] == "undecided"
    assert is_free(project.edit(".hmas/invariants/no-eval.toml", '"src/*.py"', '"lib/*.py"'))
    assert "no longer looks" in loosened(project.edit(".hmas/invariants/no-eval.toml", '"lib/*.py"', '"lib/a.py"'))
    project.git("reset", "-q", "--hard")
    project.write({"src/b.py": "eval\n"}).edit(".hmas/invariants/no-eval.toml", '"src/*.py"', '"src/*.py", "!b.py"')
    assert loosened(project) == "loosened: it no longer looks at src/b.py"


def test_the_job_that_runs_the_gate_is_protected(project):
    file = ".github/workflows/ci.yml"
    branch(add(project.write({file: WORKFLOW}), "x", "--forbid", "eval", "--in", "*"))
    assert is_free(project.edit(file, "make docs", "make html  # Docs."))
    for old, new in (
        ("origin/main", "origin/main || true"),
        ("  gate:", "  gate:\n    if: false"),
        ("pull_request", "push"),
    ):
        assert loosened(project.write({file: WORKFLOW}).edit(file, old, new)).startswith("changed")
    (project.root / file).unlink()
    assert loosened(project).startswith("deleted")


def test_an_included_job_cannot_be_dropped_or_overridden(project):
    root, included = "include: {local: .gitlab/gate.yml}\n", ".base: {image: python}\n"
    included += "gate: {extends: .base, script: [hmas check]}\n"
    project.write({".gitlab-ci.yml": root, ".gitlab/gate.yml": included})
    branch(add(project, "x", "--forbid", "eval", "--in", "*"))
    assert is_free(project.write({".gitlab-ci.yml": root + "docs: {script: [make]}\n"}))
    for text in ("docs: {script: [make]}\n", root + "gate: {allow_failure: true}\n"):
        assert loosened(project.write({".gitlab-ci.yml": text})).startswith("changed")
    project.write({".gitlab-ci.yml": root}).edit(".gitlab/gate.yml", "image: python", "when: manual")
    assert loosened(project).startswith("changed")


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_every_file_that_init_writes_for_ci_is_protected(project, service):
    ok(add(project.write({"a.py": ""}), "x", "--forbid", "eval", "--in", "*.py"), "init", "--ci", service)
    files = branch(project).git("ls-files", "*.yml").split()
    assert files
    for file in files:
        project.git("checkout", "--", ".")
        assert loosened(project.write({file: "name: nothing\n"})).startswith("changed")


def test_a_rule_that_is_malformed_at_the_base_can_be_mended(project):
    branch(project.write({"a.py": "", ".hmas/invariants/x.toml": 'kind = "forbid"\npattern = "("\nfiles = "*"\n'}))
    assert project.hmas("check", "--base", "main").returncode == 2
    assert is_free(project.edit(".hmas/invariants/x.toml", '"("', '"eval"'))
