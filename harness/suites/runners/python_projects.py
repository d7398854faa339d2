"""Find the Python projects in a tree, and which runner each one uses."""

import posixpath
import re
from dataclasses import dataclass

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import folders_with, is_under, join, manifest_text, outwards, own_files

_MANIFESTS = r"pyproject\.toml|setup\.(?:py|cfg)|pytest\.(?:ini|toml)|tox\.ini|requirements\.txt|manage\.py"
_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
_MENTIONS = ("README.md", "README.rst", "README", "README.txt", "CONTRIBUTING.md", "AGENTS.md", "CLAUDE.md")
_DEPENDENCIES = (*_SETTINGS, "setup.py", "requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_MOST_FILES_READ = 60


@dataclass(frozen=True)
class PythonProject:
    folder: str
    tests: list[str]
    runner: str
    guessed: bool = False
    """Nothing names the runner; the tests only look like its kind."""


def python_projects(tree: Tree) -> list[PythonProject]:
    manifests = set(folders_with(tree, _MANIFESTS))
    grouped: dict[str, list[str]] = {}
    for path in own_files(tree, r"test.*\.py|.*_test\.py"):
        grouped.setdefault(_home(tree, path, manifests), []).append(path)
    for folder in manifests - grouped.keys():
        if pytest_settings(tree, folder) and not any(is_under(other, folder) for other in grouped):
            grouped[folder] = []
    return [project for folder, tests in sorted(grouped.items()) if (project := _project(tree, folder, tests))]


def _home(tree: Tree, test: str, manifests: set[str]) -> str:
    """The folder that a test is run from."""
    above = [folder for folder in outwards(posixpath.dirname(test)) if folder in manifests]
    above = [folder for folder in above if posixpath.basename(folder) not in {"test", "tests"}]
    if above:
        return next((folder for folder in above if pytest_settings(tree, folder)), above[0])
    folder = re.split(r"(?:^|/)(?:tests?|src)/|/?[^/]*$", test)[0]
    while folder and join(folder, "__init__.py") in tree:
        folder = posixpath.dirname(folder)
    top = re.escape(folder.partition("/")[0])
    return "" if folder and re.search(rf"(?m)^(?:from|import) {top}\.", tree.text(test)) else folder


def pytest_settings(tree: Tree, folder: str) -> list[str]:
    """The files in this folder that configure pytest."""
    own = [join(folder, name) for name in ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")]
    shared = [join(folder, name) for name in _SETTINGS]
    with_section = (path for path in shared if re.search(r"(?m)^\[(?:tool[.:])?pytest\b", manifest_text(tree, path)))
    return [*(path for path in own if path in tree), *with_section]


def _project(tree: Tree, folder: str, tests: list[str]) -> PythonProject | None:
    if pytest_settings(tree, folder):
        has_tests = tests or re.search("python_files|doctest", _texts(tree, folder, (*_SETTINGS, "pytest.ini")))
        return PythonProject(folder, tests, "pytest") if has_tests else None
    tree.preload(tests[:_MOST_FILES_READ])
    source = "\n".join(map(tree.text, tests[:_MOST_FILES_READ]))
    if not re.search(r"def test|TestCase|load_tests", source):
        return None
    conftests = (join(outer, "conftest.py") for test in tests for outer in outwards(posixpath.dirname(test)))
    if re.search(r"(?m)^(?:import|from) pytest\b", source) or any(path in tree for path in conftests):
        return PythonProject(folder, tests, "pytest")
    prose = _texts(tree, folder, _MENTIONS) + _texts(tree, "", _MENTIONS)
    has_cases = "TestCase" in source or "load_tests" in source
    if has_cases and re.search(r"-m unittest|manage\.py test", prose):
        return PythonProject(folder, tests, "unittest")
    if "pytest" in prose + _texts(tree, folder, _DEPENDENCIES):
        return PythonProject(folder, tests, "pytest")
    if has_cases and not re.search(r"(?m)^(?:async )?def test_|^class Test\w*:", source):
        return PythonProject(folder, tests, "unittest")
    return PythonProject(folder, tests, "pytest", guessed=True)


def _texts(tree: Tree, folder: str, names: tuple[str, ...]) -> str:
    paths = [join(folder, name) for name in names]
    tree.preload(paths)
    return "\n".join(manifest_text(tree, path) for path in paths)
