"""Register the `invariant` marker with pytest, so that the tests also run where HMAS is not installed."""

import re
import tomllib
from collections.abc import Iterator
from functools import partial
from typing import Any

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, working_tree
from hmas.harness.setup_steps import Edit, SetupStep
from hmas.harness.suites.discovery import find_suites, named_paths
from hmas.harness.suites.layout import join, outwards
from hmas.harness.suites.model import Suite
from hmas.invariants.setup.files import existing, followed_by, keeping_line_ends

MARKER = "invariant(id): the test is the check of this HMAS invariant"

_WHY = 'Without it, a pytest that lacks HMAS warns of @pytest.mark.invariant("ID"). If no test will use that, undo it.'
_OWN_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
_IN_PYTESTS_ORDER = (*_OWN_FILES, "pyproject.toml", "tox.ini", "setup.cfg")
_REGISTERED = re.compile(r"(?m)^\s*invariant\s*(?:[(:]|$)")


def plan(repository: Repository) -> Iterator[Edit]:
    tree = working_tree(repository)
    suites = [suite for suite in find_suites(tree) if suite.runner == "pytest"]
    for path in dict.fromkeys(path for suite in suites for path in _settings_files(repository, tree, suite)):
        text = existing(repository, path) or ""
        marked = keeping_line_ends(text, partial(_in_toml if path.endswith(".toml") else _in_ini, path))
        if marked != text:
            yield Edit(path, marked, "registers the pytest marker `invariant`", (_WHY,))


def _settings_files(repository: Repository, tree: Tree, suite: Suite) -> Iterator[str]:
    named = re.search(r"""\s(?:-c\s*|--config-file[= ])['"]?([^\s'"]+)""", suite.command)
    if named and join(suite.folder, named[1]) in tree:
        yield join(suite.folder, named[1])
        return
    # pytest starts looking where its arguments point, so a folder of tests may have settings of its own.
    starts = [suite.folder, *named_paths(suite, tree), join(suite.folder, "tests"), join(suite.folder, "test")]
    if found := list(filter(None, (_nearest(repository, start) for start in starts))):
        yield from found
    else:
        pyproject = join(suite.folder, "pyproject.toml")
        yield pyproject if pyproject in tree else join(suite.folder, "pytest.ini")


def _nearest(repository: Repository, start: str) -> str | None:
    paths = (join(folder, name) for folder in outwards(start) for name in _IN_PYTESTS_ORDER)
    return next((path for path in paths if (repository.root / path).is_file() and _is_read(repository, path)), None)


def _is_read(repository: Repository, path: str) -> bool:
    if path.endswith(_OWN_FILES):
        return True
    text = existing(repository, path) or ""
    return bool(_table(path, text)[1] is not None if path.endswith(".toml") else _section(path, text))


def _table(path: str, text: str) -> tuple[tuple[str, ...], dict[str, Any] | None]:
    """Where pytest's settings belong in a TOML file, and those that are there."""
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: it is not valid TOML: {error}. Mend it, and run this again.") from error
    keys: tuple[str, ...] = ("pytest",)
    if not path.endswith(_OWN_FILES) and (path.endswith("pyproject.toml") or "pytest" not in document):
        is_native = (_under(document, ("tool", "pytest")) or {}).keys() - {"ini_options"}
        keys = ("tool", "pytest") if is_native else ("tool", "pytest", "ini_options")
    return keys, _under(document, keys)


def _under(table: Any, keys: tuple[str, ...]) -> dict[str, Any] | None:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None


def _in_toml(path: str, text: str) -> str:
    import tomlkit

    keys, settings = _table(path, text)
    markers = (settings or {}).get("markers", [])
    if _REGISTERED.search("\n".join(map(str, markers)) if isinstance(markers, list) else str(markers)):
        return text
    if settings is None:
        marked = followed_by(text, f'[{".".join(keys)}]\nmarkers = ["{MARKER}"]\n')
    else:
        document = tomlkit.parse(text)
        table: Any = _under(document, keys)
        if isinstance(markers, str):
            table["markers"] = tomlkit.string(f"\n{markers.rstrip()}\n{MARKER}\n", multiline=True)
        elif "markers" not in settings:
            table["markers"] = [MARKER]
        elif isinstance(markers, list):
            table["markers"].append(MARKER)
        marked = document.as_string()
    try:
        if MARKER in (_under(tomllib.loads(marked), keys) or {})["markers"]:
            return marked
    except (tomllib.TOMLDecodeError, KeyError, TypeError):
        pass
    raise InputError(f'{path}: cannot extend {".".join(keys)}.markers. Add "{MARKER}" to it, and run this again.')


def _section(path: str, text: str) -> re.Match[str] | None:
    name = "tool:pytest" if path.endswith(".cfg") else "pytest"
    return re.search(rf"(?m)^\ufeff?\[{name}\].*(?:\n(?!\[).*)*", text)


def _in_ini(path: str, text: str) -> str:
    section = _section(path, text)
    if section is None:
        header = "[tool:pytest]" if path.endswith(".cfg") else "[pytest]"
        return followed_by(text, f"{header}\nmarkers =\n    {MARKER}\n")
    # A value runs on over indented lines, and over the blank lines and comments between them.
    markers = re.search(r"(?m)^markers[ \t]*[=:](.*(?:\n(?:[ \t\r#;].*)?$)*)", section[0])
    if markers and _REGISTERED.search(markers[1]):
        return text
    *_, last = re.finditer(r"(?m)^([ \t]*)[^\s#;].*", section[0][: markers.end()] if markers else section[0])
    end = section.start() + last.end()
    addition = f"\n{last[1] or '    '}{MARKER}" if markers else f"\nmarkers =\n    {MARKER}"
    return text[:end] + addition + text[end:]


step = SetupStep(plan)
