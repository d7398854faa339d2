"""The dependencies that a mined task borrows, less any copy of the project, which would hold the solution."""

import functools
import glob
import importlib.util
import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hmas.batteries.mining.commits import Split
from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, committed_tree
from hmas.harness.source.roles import is_product_code
from hmas.harness.suites.environment.checkout import Checkout
from hmas.harness.suites.layout import document, is_under, join, outwards, relative

# The sandbox shows these beside the task's own environment.
_ALWAYS_SEEN = (sys.prefix, sys.base_prefix, "/usr", "/usr/local")
_VERSION_FILE = re.compile(r"(?:^|/)_{0,2}version_{0,2}\.py$")


@dataclass(frozen=True)
class Loan:
    environment: Path | None
    withheld: list[str]
    env: dict[str, str]


class Lender:
    def __init__(self, repository: Repository, chosen: Path | None) -> None:
        if chosen and not ((chosen / "pyvenv.cfg").is_file() or (chosen.name == "node_modules" and chosen.is_dir())):
            raise InputError(f"--environment: {chosen} is neither a virtual environment nor a node_modules folder.")
        self._chosen = chosen.resolve() if chosen else None
        self._checkout = Checkout(repository, committed_tree(repository, repository.head))

    def has_pytest(self, folder: str) -> bool:
        if venv := self._venv(folder):
            return any(venv.glob("lib/*/site-packages/pytest"))
        return importlib.util.find_spec("pytest") is not None

    def loan(self, split: Split, folder: str) -> Loan:
        tree = split.change.after
        if any(path.endswith(".py") for path in (*split.tests, *split.solution)):
            venv, roots = self._venv(folder), _import_roots(split, folder)
            # From the root, where the candidate starts, and from the folder that the tests run in.
            path = dict.fromkeys(relative(root, start) for start in (folder, "") for root in roots)
            return Loan(venv, _python_copies(split, roots, venv), {"PYTHONPATH": ":".join(path)})
        found = (self._checkout.node_modules.get(join(outer, "node_modules")) for outer in outwards(folder))
        modules = self._chosen or next(filter(None, found), None)
        name = document(tree, join(folder, "package.json")).get("name")
        copies = _copies(modules, glob.escape(name)) if modules and isinstance(name, str) else ()
        return Loan(modules, sorted(copies), {})

    def version_files(self, tree: Tree) -> dict[str, bytes]:
        """Those that a build generates, and without which a package cannot be imported."""
        built = {path: file for path, file in self._checkout.extras(()).items() if _VERSION_FILE.search(path)}
        packages = {posixpath.dirname(path) for path in tree}
        needed = (path for path in built if path not in tree and posixpath.dirname(path) in packages)
        return {path: built[path].read_bytes() for path in needed if built[path].is_file()}

    def _venv(self, folder: str) -> Path | None:
        if self._chosen:
            return self._chosen
        interpreter = self._checkout.interpreter(folder)
        return interpreter.venv.resolve() if interpreter and interpreter.venv else None


def _import_roots(split: Split, folder: str) -> list[str]:
    """They come before what is installed, so the worktree's own code is the one that is imported."""
    tree = split.change.after
    usual = [join(folder, name) for name in ("src", "lib")]
    roots = [root for root in usual if any(is_under(path, root) and path.endswith(".py") for path in tree)]
    roots = [root for root in roots if join(root, "__init__.py") not in tree]
    packages = (unit for unit in _changed_units(split) if not unit.endswith(".py"))
    others = (posixpath.dirname(package) for package in packages if not any(is_under(package, root) for root in roots))
    return list(dict.fromkeys((*roots, folder, *others)))


def _changed_units(split: Split) -> Iterator[str]:
    """The outermost package of each module that the solution writes, or the module itself if it is in none."""
    for path in filter(is_product_code, split.solution):
        if path.endswith((".py", ".pyi")):
            above = outwards(posixpath.dirname(path))
            packages = [folder for folder in above if folder and join(folder, "__init__.py") in split.change.after]
            yield packages[-1] if packages else path


def _python_copies(split: Split, roots: list[str], venv: Path | None) -> list[str]:
    names = {relative(unit, root) for unit in _changed_units(split) for root in roots if is_under(unit, root)}
    copies = [copy for name in names for copy in _installed(name, venv)]
    return sorted({str(copy.relative_to(venv) if venv and copy.is_relative_to(venv) else copy) for copy in copies})


@functools.cache
def _installed(name: str, venv: Path | None) -> list[Path]:
    """Also where another package carries it, as setuptools and pip carry several."""
    stem = glob.escape(name.removesuffix(".py"))
    spellings = (stem, f"{stem}.py", f"__pycache__/{stem}.*.pyc")
    prefixes = {Path(prefix).resolve() for prefix in (venv, *_ALWAYS_SEEN) if prefix}
    sites = [site for prefix in prefixes for site in prefix.glob("lib/python*/*-packages")]
    homes = [home for site in sites for home in (site, *site.glob("*/_vendor"), *site.glob("*/vendor"))]
    return [copy for home in homes for spelling in spellings for copy in home.glob(spelling)]


def _copies(modules: Path, name: str) -> Iterator[str]:
    holders = ("", "*/node_modules/", "@*/*/node_modules/", ".pnpm/*/node_modules/")
    if ".." not in name and not name.startswith("/") and name:
        yield from (str(copy.relative_to(modules)) for holder in holders for copy in modules.glob(holder + name))
