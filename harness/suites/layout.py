"""Where things are in a project's tree."""

import fnmatch
import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any

from hmas.harness.git.tree import Tree
from hmas.harness.text import MEGABYTE

LARGEST_MANIFEST = 2 * MEGABYTE

FOREIGN_FOLDERS = (
    r"_*fixtures?_*|examples?|samples?|templates?|vendor|_vendor|vendored|third[_-]?party|test[_-]?data|node_modules"
    r"|site-packages|\.[^/]+|[^/]*\{\{[^/]*"
)
_FOREIGN = re.compile(rf"(?:^|/)(?:{FOREIGN_FOLDERS})/")
_IN_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__)/[^/]+/")


def own_files(tree: Tree, pattern: str) -> list[str]:
    """Files whose name matches, leaving out other people's code and projects that are only test data."""
    matches = re.compile(pattern).fullmatch
    named = [path for path in tree if matches(path.rpartition("/")[2]) and not _FOREIGN.search(path)]
    submodules = tuple(f"{path}/" for path in re.findall(r"(?m)^\s*path\s*=\s*(.+?)\s*$", tree.text(".gitmodules")))
    return sorted((path for path in named if not path.startswith(submodules)), key=lambda path: (path.count("/"), path))


def folders_with(tree: Tree, pattern: str) -> list[str]:
    """Folders that hold such a manifest, outermost first. One deep in a test folder is a fixture."""
    manifests = [path for path in own_files(tree, pattern) if not _IN_TEST_FOLDER.search(path)]
    tree.preload(manifests)
    return list(dict.fromkeys(map(posixpath.dirname, manifests)))


def join(folder: str, path: str) -> str:
    """A normal path from the root, which is itself the empty path."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def relative(path: str, folder: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{folder}")


def from_root(command: str, folder: str) -> str:
    """What to type at the root, to run `command` in `folder`."""
    return f"cd {shlex.quote(folder)} && {command}" if folder else command


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def outwards(folder: str) -> Iterator[str]:
    """`a/b`, `a`, then the root."""
    while folder.strip("/"):
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def selects(pattern: str, path: str) -> bool:
    """Whether a command-line argument, which may be a folder or a glob, stands for the file `path`."""
    return is_under(path, pattern) or fnmatch.fnmatchcase(path, pattern.replace("**/", "*"))


def holds(paths: Iterable[str], pattern: str) -> bool:
    return any(selects(pattern, path) for path in paths)


def manifest_text(tree: Tree, path: str) -> str:
    """Empty if it is missing, or too large to have been written by hand."""
    return tree.text(path) if path in tree and tree.size(path) <= LARGEST_MANIFEST else ""


def document(tree: Tree, path: str, *keys: str) -> dict[str, Any]:
    """A JSON or TOML manifest, or its table under `keys`; empty if malformed, which its own tool will say better."""
    try:
        parsed = (tomllib.loads if path.endswith(".toml") else json.loads)(manifest_text(tree, path))
    except (ValueError, RecursionError):
        return {}
    for key in keys:
        parsed = parsed.get(key) if isinstance(parsed, dict) else None
    return parsed if isinstance(parsed, dict) else {}


def suite_name(stem: str, folder: str) -> str:
    return f"{stem}:{folder}" if folder else stem
