"""Find a project's lint, format, type and build checks, without running any of its code."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import (
    FOREIGN_FOLDERS,
    document,
    folders_with,
    holds,
    is_under,
    join,
    manifest_text,
    own_files,
)
from hmas.harness.suites.model import Check, CheckKind
from hmas.harness.suites.recipes import roles
from hmas.harness.suites.recipes.book import Recipe, RecipeBook
from hmas.harness.suites.recipes.shell import Step, script
from hmas.harness.suites.runner import runners
from hmas.harness.suites.runners.cargo import workspace_roots

_REACHES_OUT = re.compile(r"\b(?:deploy|publish|upload|push|sudo|ssh|scp|rsync|docker|podman|kubectl|terraform)\b")
_NAMED_LIKE_A_TEST = re.compile(
    r"^(?!.*(?:prod|live|stag|update|clean|deploy|publish|release|upload|install|watch))"
    r".*(?:test|spec|smoke|e2e|integration|check)"
)
_PYTHON_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "Makefile", ".pre-commit-config.yaml")
_NEEDS_COMPILING = re.compile(r'"(?:typescript|react|preact|vue|svelte|solid-js|flow-bin|@babel/[\w-]+)"')


def find_checks(tree: Tree) -> list[Check]:
    """The project's own recipes, then the standard checks of its toolchains."""
    return [*_own(tree), *_cargo(tree), *_go(tree), *_python(tree), *_javascript(tree)]


def has_target(tree: Tree, command: str) -> bool:
    return any(command in recipe.spellings for recipe in RecipeBook(tree))


def find_test_target(tree: Tree, command: str) -> Check | None:
    """The make target or npm script with this spelling, if it is named like a test and keeps to the project."""
    book = RecipeBook(tree)
    for recipe in (recipe for recipe in book if command in recipe.spellings and _NAMED_LIKE_A_TEST.search(recipe.name)):
        steps = book.steps(recipe)
        if not any(_REACHES_OUT.search(step.text) or "watch" in step.text for step in steps):
            return Check(None, recipe.command, recipe.spellings, recipe.folder, options=_options(recipe, steps))
    return None


def _options(recipe: Recipe, steps: list[Step]) -> dict[str, str]:
    makefile = next((step.makefile for step in steps if step.makefile), "")
    return {"recipe": recipe.name, "script": script(steps, recipe.folder), "makefile": makefile}


def _own(tree: Tree) -> Iterator[Check]:
    book = RecipeBook(tree)
    for recipe in book:
        named = roles.check_kind(recipe.name)
        steps = [step for step in book.steps(recipe) if not _is_test(step, tree)] if named else []
        if not named or all(map(roles.is_housekeeping, steps)) or any(_REACHES_OUT.search(s.text) for s in steps):
            continue
        known = [tool for tool in map(roles.known_tool, steps) if tool]
        # `check` and `all` mean whatever their steps do.
        kinds = [kind for kind, _ in known] if recipe.name == "check" and known else [named]
        if recipe.name == "check" and not known and not any("lint" in step.text for step in steps):
            continue
        programs = (name for step in steps if not roles.is_housekeeping(step) for name in _names(step))
        tools = tuple(dict.fromkeys((*recipe.spellings, *programs)))
        for kind in dict.fromkeys(kinds):
            yield Check(kind, recipe.command, tools, recipe.folder, options=_options(recipe, steps))


def _is_test(step: Step, tree: Tree) -> bool:
    from_test_recipe = any(roles.is_test_name(via.rpartition(" ")[2]) for via in step.via)
    return from_test_recipe or any(runner.adopts(step, tree) for runner in runners().values())


def _names(step: Step) -> Iterator[str]:
    if tool := roles.known_tool(step):
        yield tool[1]
        if tool[1].startswith(("cargo ", "go ")):
            yield from {"cargo clippy": ["clippy"], "cargo fmt": ["rustfmt"], "go vet": ["vet"]}.get(tool[1], [])
            return
    if step.program in {"python", "node", "sh", "bash"}:
        yield from (posixpath.basename(word) for word in step.arguments[:1] if not word.startswith("-"))
    elif step.program not in {"", "make", "cargo", "go"}:
        yield step.program


def _cargo(tree: Tree) -> Iterator[Check]:
    for folder in workspace_roots(tree):
        yield Check(CheckKind.BUILD, "cargo build --workspace", ("cargo build",), folder)
        yield Check(CheckKind.TYPES, "cargo check --workspace", ("cargo check",), folder)
        yield Check(CheckKind.LINT, "cargo clippy --workspace", ("cargo clippy", "clippy"), folder)
        yield Check(CheckKind.FORMAT, "cargo fmt --all --check", ("cargo fmt", "rustfmt"), folder)


def _go(tree: Tree) -> Iterator[Check]:
    for folder in folders_with(tree, r"go\.mod"):
        yield Check(CheckKind.BUILD, "go build -o /dev/null ./...", ("go build",), folder)
        yield Check(CheckKind.LINT, "go vet ./...", ("go vet", "vet"), folder)
        yield Check(CheckKind.FORMAT, "gofmt -l .", ("gofmt", "go fmt"), folder)


def _python(tree: Tree) -> Iterator[Check]:
    sources = own_files(tree, r".*\.py")
    if not sources:
        return
    manifests = folders_with(tree, r"pyproject\.toml|setup\.(?:py|cfg)")
    for folder in _outermost(manifests) or [""]:
        settings = "\n".join(manifest_text(tree, join(folder, name)) for name in _PYTHON_SETTINGS)
        ruff = bool(re.search(r"\bruff\b", settings)) or _has(tree, folder, "ruff.toml", ".ruff.toml")
        formats = bool(re.search(r"ruff[ .-]format", settings)) or "[format]" in tree.text(join(folder, "ruff.toml"))
        mypy = bool(re.search(r"\bmypy\b", settings)) or _has(tree, folder, "mypy.ini", ".mypy.ini")
        yield Check(CheckKind.LINT, "ruff check --no-fix .", ("ruff check", "ruff"), folder, ruff)
        yield Check(CheckKind.FORMAT, "ruff format --check .", ("ruff format", "ruff"), folder, formats)
        yield Check(CheckKind.TYPES, _mypy_command(tree, folder), ("mypy",), folder, mypy)
    skipped = shlex.quote(rf"/({FOREIGN_FOLDERS}|venv)/")
    is_python_project = bool(manifests) or not folders_with(tree, r"Cargo\.toml|go\.mod|package\.json")
    command = f"python3 -m compileall -q -x {skipped} ."
    yield Check(CheckKind.BUILD, command, ("compileall", "py_compile"), "", is_python_project)


def _mypy_command(tree: Tree, folder: str) -> str:
    settings = "\n".join(tree.text(join(folder, name)) for name in ("mypy.ini", ".mypy.ini", "setup.cfg"))
    table = document(tree, join(folder, "pyproject.toml"), "tool", "mypy")
    if table.keys() & {"files", "packages", "modules"} or re.search(
        r"(?ms)^\[mypy\][^[]*^(files|packages)\b", settings
    ):
        return "mypy"
    return "mypy src" if holds(tree, join(folder, "src/*.py")) else "mypy ."


def _javascript(tree: Tree) -> Iterator[Check]:
    typed = folders_with(tree, r"tsconfig\.json")
    for folder in typed:
        yield Check(CheckKind.TYPES, "npx tsc --noEmit", ("tsc",), folder, options={"script": "tsc --noEmit"})
    packages = folders_with(tree, r"package\.json")
    is_compiled = typed or any(
        _NEEDS_COMPILING.search(manifest_text(tree, join(folder, "package.json"))) for folder in packages
    )
    if not is_compiled and own_files(tree, r".*\.[cm]?js"):
        command = "git ls-files -z '*.js' '*.mjs' '*.cjs' | xargs -0 -n1 node --check"
        yield Check(CheckKind.BUILD, command, ("node --check",), "", bool(packages), {"probe": "javascript"})


def _has(tree: Tree, folder: str, *names: str) -> bool:
    return any(join(folder, name) in tree for name in names)


def _outermost(folders: list[str]) -> list[str]:
    return [folder for folder in folders if not any(other != folder and is_under(folder, other) for other in folders)]
