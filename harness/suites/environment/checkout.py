"""What the user's checkout has beyond its tree, and a cheap fingerprint of it."""

import functools
import glob
import os
import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from hmas.harness.git.repository import Repository
from hmas.harness.git.snapshot import checkouts, ignored_paths
from hmas.harness.git.tree import Tree
from hmas.harness.process import project_environment
from hmas.harness.suites.environment.python import Interpreter, find_interpreter
from hmas.harness.suites.layout import folders_with, join, outwards

# Ignored files that an install or a build leaves among the sources, and that the code cannot be imported without.
_BUILT = re.compile(
    r"(?:^|/)(?:[^/]+\.(?:so|pyd|dylib|node|egg-info)|_{0,2}version_{0,2}\.py|\w+_pb2(?:_grpc)?\.py"
    r"|vendor|\.pnp\.(?:cjs|loader\.mjs)|\.yarn/(?:cache|unplugged))$"
)
_VOLATILE = re.compile(
    r"_|SHLVL|(?:OLD)?PWD|COLUMNS|LINES|PS\d|WINDOWID|STY|MAKE(?:FLAGS|LEVEL)|MFLAGS|PYTEST_CURRENT_TEST|GPG_TTY"
    r"|(?:TERM|ITERM|TMUX|SSH|VSCODE|KITTY|WEZTERM|DBUS|CLAUDE|CODEX|CURSOR|GITHUB|RUNNER|GIT_AUTHOR|DIRENV)(?:_.*)?"
    r"|.*(?:SESSION|INVOCATION)_?(?:ID|KEY)?|.*_PID"
)
_TOOLS = ("node", "cargo", "rustc", "go", "make", "cc", "bash")


class Checkout:
    """`tree` is the newest one, which says where to look. With `sandboxed`, its code runs in the sandbox."""

    def __init__(self, repository: Repository, tree: Tree, *, sandboxed: bool = False) -> None:
        self.repository = repository
        self.sandboxed = sandboxed
        self._tree = tree
        self._interpreters: dict[str, Interpreter | None] = {}

    @functools.cached_property
    def ignored(self) -> list[str]:
        return ignored_paths(self.repository)

    @functools.cached_property
    def node_modules(self) -> dict[str, Path]:
        places = [join(folder, "node_modules") for folder in ("", *folders_with(self._tree, r"package\.json"))]
        for checkout in checkouts(self.repository):
            if found := {place: checkout / place for place in places if (checkout / place).is_dir()}:
                return found
        return {}

    def interpreter(self, folder: str) -> Interpreter | None:
        if folder not in self._interpreters:
            self._interpreters[folder] = find_interpreter(self._venvs(folder), self.repository.root)
        return self._interpreters[folder]

    def extras(self, patterns: Iterable[str]) -> dict[str, Path]:
        """The ignored files and folders that a snapshot gets a copy of: built ones, and those that match."""
        root = self.repository.root
        built = [path for path in self.ignored if _BUILT.search(path)]
        # Setuptools' strict editable installs are a folder of links.
        links = [f"{glob.escape(path)}/__editable__.*" for path in self.ignored if posixpath.basename(path) == "build"]
        found = {path: root / path for path in built}
        for pattern in (*links, *patterns):
            matches = ((checkout, sorted(checkout.glob(pattern))) for checkout in checkouts(self.repository))
            checkout, files = next(((checkout, files) for checkout, files in matches if files), (root, []))
            found |= {file.relative_to(checkout).as_posix(): file for file in files}
        return found

    def fingerprint(self, folder: str, copied: Iterable[str]) -> list[object]:
        """Changes when a toolchain, an installed package, a copied file or a setting in the environment does."""
        python = self.interpreter(folder)
        rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
        files = [
            *(Path(path) for path in map(shutil.which, _TOOLS) if path),
            *rustup.glob("settings.toml"),
            *rustup.glob("toolchains/*/bin/rustc"),
            *((python.executable, *(entry for site in python.sites for entry in _listing(site))) if python else ()),
            *(package for modules in self.node_modules.values() for package in _packages(modules)),
            *(file for extra in self.extras(copied).values() for file in (extra, *sorted(extra.rglob("*")))),
        ]
        variables = sorted(item for item in project_environment().items() if not _VOLATILE.fullmatch(item[0]))
        return [variables, *map(_stamp, files), *["sandboxed"] * self.sandboxed]

    def _venvs(self, folder: str) -> Iterator[Path]:
        for checkout in checkouts(self.repository):
            for outer in outwards(folder):
                yield from (checkout / outer / name for name in (".venv", "venv", "env", ".env"))


def _listing(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.glob("*") if entry.name != "__pycache__")


def _packages(modules: Path) -> Iterator[Path]:
    for entry in _listing(modules):
        if entry.name.startswith("@"):
            yield from (package / "package.json" for package in _listing(entry))
        elif not entry.name.startswith("."):
            yield entry / "package.json"
        elif entry.is_file():
            yield entry


def _stamp(path: Path) -> tuple[str, int, int]:
    try:
        status = path.stat()
    except OSError:
        return str(path), -1, -1
    # Running Python adds `__pycache__` to a package's folder, so a folder's time says nothing.
    return (str(path), status.st_ino, 0) if path.is_dir() else (str(path), status.st_size, status.st_mtime_ns)
