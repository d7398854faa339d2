import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.harness.git.tree import Entry, Tree
from hmas.harness.suites.checks import find_checks
from hmas.harness.suites.discovery import find_suites

PLAIN = "def test_a(): pass\n"
CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"


def package(**scripts):
    return json.dumps({"scripts": {name.replace("_", ":"): line for name, line in scripts.items()}})


@pytest.fixture
def commands(tree):
    return lambda files: {suite.name: suite.command for suite in find_suites(tree(files))}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"tests/test_a.py": PLAIN}, "python3 -m pytest"),
        ({"test_a.py": CASE}, "python3 -m unittest discover"),
        ({"tests/test_a.py": CASE}, "python3 -m unittest discover -s tests"),
        ({"tests/test_a.py": CASE, "tests/__init__.py": ""}, "python3 -m unittest discover"),
        ({"a_test.py": CASE}, "python3 -m unittest discover -p '*_test.py'"),
        ({"test_a.py": CASE, "pytest.ini": ""}, "python3 -m pytest"),
        ({"test_a.py": CASE, "README.md": "Run `pytest`."}, "python3 -m pytest"),
        ({"test_a.py": CASE, "README.md": "No pytest needed: python -m unittest"}, "python3 -m unittest discover"),
        ({"test_a.py": CASE, "test_b.py": PLAIN}, "python3 -m pytest"),
        ({"app/tests.py": CASE, "manage.py": "import django"}, "python3 manage.py test"),
    ],
)
def test_python_runner_is_the_one_the_project_uses(commands, files, command):
    assert list(commands(files).values()) == [command]


@pytest.mark.parametrize(
    ("makefile", "command"),
    [
        ("PYTHON ?= python3\ntest:\n\t@$(PYTHON) -m pytest -m 'not slow'", "python3 -m pytest -m 'not slow'"),
        ("PY := $(shell command -v python3)\ntest:\n\t$(PY) -m pytest", "python3 -m pytest"),
        ("export PYTHONPATH := src\ntest:\n\tpytest", "PYTHONPATH=src pytest"),
        ("test: export A = b c\ntest:\n\tpytest", 'A="b c" pytest'),
        ("test:\n\tPYTHONPATH=$(CURDIR)/src pytest", "PYTHONPATH=${PWD}/src pytest"),
        ("test:\n\t-pytest -q 2>&1 | tee log || true", "pytest -q"),
        ("test:\n\tpytest \\\n\t  -q $(ARGS) # quietly", "pytest -q"),
        ("test: .venv\n\t. .venv/bin/activate && pip install -e . && pytest\n.venv:\n\tpython -m venv $@", "pytest"),
        ("test:\n\tuv run --with x pytest -q", "uv run --with x pytest -q"),
        ("test:\n\tcoverage run -m pytest\n\tcoverage report", "coverage run -m pytest"),
        ("ifeq ($(OS),Windows_NT)\nP = py\nelse\nP = python3\nendif\ntest:\n\t$(P) -m pytest", "python3 -m pytest"),
        ("test:\n\t$(MAKE) unit K=a\nunit:\n\tpytest -k $(K)", "K=a pytest -k a"),
        ("test: dev\n\tpytest\ndev: $(addprefix a/,b)", "pytest"),
        ("A = b\nexport A\n\n.PHONY: test\ntest:\n\tpytest", "A=b pytest"),
        ("O = -q\nO += -x\nO ?= -v\nifdef O\nO += -s\nendif\ntest:\n\tpytest $(O)", "pytest -q -x -s"),
        ("-include absent.mk Makefile\ntest:\n\tset -e; export A=b; (pytest -q)", "A=b pytest -q"),
        ("check:\n\tpytest -q", "pytest -q"),
        ("test:\n\tpytest\ntest-fast:\n\tpytest -m fast\ntest-watch:\n\tptw\ntest-deploy:\n\t./ship", "pytest"),
    ],
)
def test_make_recipe_is_honoured(commands, makefile, command):
    assert commands({"Makefile": makefile, "tests/test_a.py": PLAIN}) == {"pytest": command}


def test_each_step_of_a_target_runs_once_and_knows_its_aliases(tree):
    makefile = "test: test-py test-js\n\t./smoke.sh\ntest-py:\n\tcd api && pytest -q\ntest-js:\n\tnpm test --prefix web"
    files = {
        "Makefile": f"{makefile}\nci: test\nquick:\n\tcd api && pytest -k a",
        "api/tests/test_a.py": PLAIN,
        "web/package.json": package(test="node --test"),
    }
    assert {suite.name: (suite.folder, suite.aliases) for suite in find_suites(tree(files))} == {
        "pytest:api": ("api", ("make test", "make test-py", "make ci")),
        "npm:web": ("web", ("make test", "make test-js", "make ci", "npm test", "npm run test")),
        "make:test": ("", ("make test", "make ci")),
    }


def test_disjoint_targets_are_separate_suites(commands):
    makefile = "test:\n\tpytest tests/unit\ntest-integration:\n\tpytest tests/integration"
    files = {"Makefile": makefile, "tests/unit/test_a.py": PLAIN, "tests/integration/test_b.py": PLAIN}
    assert commands(files) == {"pytest": "pytest tests/unit", "pytest:test-integration": "pytest tests/integration"}


def test_a_build_is_preparation_and_a_linter_is_not(tree):
    scripts = package(pretest="npm run build", build="tsc", test="eslint . && node --test dist")
    native, rest = find_suites(tree({"package.json": scripts}))
    assert (native.name, native.command, native.options["prepare"]) == ("npm", "node --test dist", "tsc")
    assert rest.command == "eslint ."


@pytest.mark.parametrize(
    "line", ["npm test --workspaces", "pnpm -r test", "turbo run test", "pnpm --filter './p/*' test"]
)
def test_workspace_members_are_suites(commands, line):
    files = {"package.json": package(test=line), "p/a/package.json": package(test="jest")}
    files["p/b/package.json"] = package(test="cross-env TZ=UTC vitest run")
    assert commands(files) == {"npm:p/a": "npx jest", "npm:p/b": "TZ=UTC npx vitest run"}


def test_several_projects_but_not_fixtures(commands):
    files = {
        "api/pyproject.toml": "",
        "api/tests/test_a.py": PLAIN,
        "core/Cargo.toml": "[workspace]\nmembers = ['a']",
        "core/a/Cargo.toml": "",
        "svc/go.mod": "",
        "svc/a_test.go": "",
        "examples/x/Cargo.toml": "",
        "api/tests/fixtures/test_b.py": PLAIN,
        "api/tests/broken/package.json": package(test="false"),
        "vendor/y/package.json": package(test="jest"),
        "package.json": package(test='echo "Error: no test specified" && exit 1'),
    }
    assert list(commands(files)) == ["pytest:api", "cargo:core", "go:svc"]


def test_scripts_that_run_themselves_are_not_handed_to_pytest(commands):
    assert commands({"Makefile": "test:\n\tpython3 test_a.py", "test_a.py": PLAIN}) == {
        "make:test": "python3 test_a.py"
    }


def test_discovery_runs_nothing(project, judged, tmp_path):
    project.write({"Makefile": f"X := $(shell touch {tmp_path}/ran)\ntest lint:\n\t./run $(X)"}).commit()
    bench = judged(project).bench
    assert bench.suites and bench.checks
    assert not (tmp_path / "ran").exists()


_PIECES = ["test", "lint", ":", "=", "\n", "\n\t", " ", "$", "(", ")", "'", '"', "&&", "||", "|", ";", "cd ", "-", "\\"]
_PIECES += ["pytest", "make ", "npm ", "run ", "ifeq ", "else", "endif", "export ", "env ", "python -m", ">", "{", "}"]


@given(st.lists(st.sampled_from(_PIECES), max_size=14).map("".join))
def test_no_recipe_crashes_discovery(text):
    files = {"Makefile": f"test lint:\n\t{text}", "package.json": package(test=text, lint=text)}
    tree = Tree({path: Entry.holding(content.encode()) for path, content in files.items()})
    find_suites(tree)
    find_checks(tree)


LAYERS = "".join(f"l{depth}{name}: l{depth + 1}a l{depth + 1}b l{depth + 1}c\n" for depth in range(8) for name in "abc")


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "X := a\n" + "X := $(X) $(X)\n" * 60 + "test:\n\t./run $(X)"},
        {"Makefile": "".join(f"X{n} = {f'$(X{n + 1})' * 10}\n" for n in range(12)) + "test:\n\t./run $(X0)"},
        {"Makefile": f"test: l0a\n\t./run\n{LAYERS}"},
    ],
    ids=["doubling", "nested", "tangled"],
)
def test_a_makefile_that_stands_for_too_much_is_left_to_make(commands, files):
    assert commands(files) == {"make:test": "make test"}


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": "[" * 5000},
        {"package.json": package(test="npm test && " * 9 + "./run")},
        {"package.json": package(test="( " * 1500 + "./run" + " )" * 1500)},
        {"pyproject.toml": "a = " + "[" * 5000},
        {"pyproject.toml": "tool = 1"},
        {"pyproject.toml": "tool.mypy = 1"},
        {"Cargo.toml": "workspace.exclude = 1", "a/Cargo.toml": ""},
    ],
    ids=range(7),
)
def test_an_odd_manifest_hides_no_other_suite(commands, tree, files):
    assert "pytest" in commands(files | {"test_a.py": PLAIN})
    assert find_checks(tree(files | {"a.py": ""}))


def test_importing_the_bench_loads_nothing_heavy(monkeypatch):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)
    code = "import sys, hmas.harness.suites.bench; print({'junitparser', 'pydantic', 'xml'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": package(test="npm run unit -- --ci", unit="jest")}, "jest --ci"),
        ({"package.json": package(test="npm run unit src", unit="jest")}, "jest src"),
        ({"package.json": package(test="yarn unit --ci", unit="jest")}, "jest --ci"),
        ({"package.json": package(test="pnpm vitest run")}, "vitest run"),
        ({"package.json": package(test="run-s spec:*", spec_a="jest")}, "jest"),
        ({"package.json": package(test="npm --prefix web run unit"), "web/package.json": package(unit="jest")}, "jest"),
    ],
)
def test_a_script_is_followed_through_its_package_manager(commands, files, command):
    assert list(commands(files).values()) == [f"npx {command}"]
