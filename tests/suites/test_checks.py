import json

import pytest

from hmas.harness.suites.checks import find_checks
from hmas.harness.suites.model import CheckKind, RunStatus


def test_only_recipes_that_check_are_listed(tree):
    makefile = """
        lint:
        \truff check .
        \tpython tools/lint.py
        fmt-check:
        \tcargo fmt --check
        check: lint test
        \tmypy
        test:
        \tpytest
        build:
        \tdocker build .
        deploy install clean lint-fix:
        \t./ship
    """
    scripts = {"typecheck": "tsc --noEmit", "build": "vite build", "build:watch": "x", "publish": "x"}
    checks = find_checks(tree({"Makefile": makefile, "package.json": json.dumps({"scripts": scripts})}))
    assert [(check.kind, check.tools) for check in checks] == [
        (CheckKind.LINT, ("make lint", "ruff check", "ruff", "lint.py")),
        (CheckKind.FORMAT, ("make fmt-check", "cargo fmt", "rustfmt")),
        (CheckKind.LINT, ("make check", "ruff check", "ruff", "lint.py", "mypy")),
        (CheckKind.TYPES, ("make check", "ruff check", "ruff", "lint.py", "mypy")),
        (CheckKind.TYPES, ("npm run typecheck", "tsc")),
        (CheckKind.BUILD, ("npm run build", "vite")),
    ]


def test_the_projects_own_come_first_and_unused_tools_last(project, judged):
    project.write({"a.py": "", "pyproject.toml": "[tool.mypy]"}).commit()
    checks = judged(project.write({"Makefile": "lint:\n\t./lint"})).bench.checks
    assert [(check.tools[0], check.configured) for check in checks] == [
        ("make lint", True),
        ("mypy", True),
        ("compileall", True),
        ("ruff check", False),
        ("ruff format", False),
    ]


@pytest.mark.parametrize(
    ("tool", "source", "status"),
    [
        ("ruff check", "x = 1\n", RunStatus.PASSED),
        ("ruff check", "import os  # sh: x: not found\n", RunStatus.FAILED),
        ("ruff format", "x=1\n", RunStatus.FAILED),
        ("mypy", "x: int = ''\n", RunStatus.FAILED),
        ("mypy", "import some_library_nobody_has\n", RunStatus.UNDECIDED),
        ("py_compile", "x = 1\n", RunStatus.PASSED),
        ("py_compile", "x = (\n", RunStatus.FAILED),
    ],
)
def test_python(project, judged, tool, source, status):
    project.write({"a.py": source}).commit()
    assert judged(project).check(tool).status is status


@pytest.mark.parametrize(("source", "status"), [("export const a = await 1;", "passed"), ("function (", "failed")])
def test_javascript_syntax(project, judged, needs, source, status):
    needs("node")
    project.write({"package.json": "{}", "a.js": source, "b.js": "#!/usr/bin/env node\nreturn;"}).commit()
    assert judged(project).check("node --check").status == status


def test_cargo_counts_warnings(project, judged, needs):
    needs("cargo", "cargo-clippy", "rustfmt")
    manifest = '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"'
    project.write({"Cargo.toml": manifest, "src/lib.rs": "fn unused(){}"}).commit()
    bench = judged(project)
    assert (bench.check("clippy").status, bench.check("clippy").warnings) == (RunStatus.PASSED, 1)
    assert bench.check("cargo fmt").status is RunStatus.FAILED


@pytest.mark.parametrize(
    ("target", "recipe", "status"),
    [
        ("build", "false | tail -20", RunStatus.FAILED),
        ("lint", "a-tool-nobody-has .", RunStatus.UNDECIDED),
        ("format", "ruff format messy.py", RunStatus.FAILED),
        ("format", "ruff format tidy.py && touch tidy.py", RunStatus.PASSED),
    ],
)
def test_own_target(project, judged, target, recipe, status):
    project.write({"Makefile": f"{target}:\n\t{recipe}", "messy.py": "x=1\n", "tidy.py": "x = 1\n"}).commit()
    assert judged(project).check(f"make {target}").status is status
    assert (project.root / "messy.py").read_text() == "x=1\n"


def test_the_bases_target_is_what_runs(project, judged):
    project.write({"Makefile": "lint:\n\ttest ! -e bad"}).commit()
    project.write({"Makefile": "lint:\n\ttest -e bad", "bad": ""})
    assert judged(project).check("make lint").status is RunStatus.FAILED


@pytest.mark.parametrize(("script", "is_followed"), [("node --check b.js", True), ("true", False)])
def test_a_check_may_follow_a_renamed_file_and_no_more(project, judged, script, is_followed):
    project.write({"a.js": "1\n", "package.json": json.dumps({"scripts": {"lint": "node --check a.js"}})}).commit()
    project.git("mv", "a.js", "b.js")
    lint = judged(project.edit("package.json", "node --check a.js", script)).bench.checks[0]
    assert lint.options["script"] == (script if is_followed else "node --check a.js")
