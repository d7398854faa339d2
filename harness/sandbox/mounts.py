"""Which of the machine's files a sandbox sees: a list of what is allowed, with masks over what is private."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path

from hmas.harness.folders import user_folder
from hmas.harness.sandbox.paths import Route, follow
from hmas.harness.sandbox.programs import parts_of_prefix

_SYSTEM = "usr bin sbin lib lib32 lib64 libx32 nix/store".split()
_OF_ETC = """
    alternatives crypto-policies fonts java java-* ld.so.cache localtime mime.types os-release pki/ca-trust
    pki/tls/certs protocols python3* R services ssl/certs ssl/openssl.cnf terminfo
""".split()
# Container images keep their application in /usr/src.
_NOT_SYSTEM = ("/usr/src", "/usr/local/src", "/usr/local/etc", "/usr/etc")
_PACKAGES = Path(__file__).parents[2]


class _Access(Enum):
    READ = "--ro-bind"
    WRITE = "--bind"
    NONE = None


class View:
    """Each real path is mounted once, under its own name, so a mask holds by whichever link it is reached.

    The rule for the deeper path wins. For the same path, hidden wins over writable, and that over readable.
    """

    def __init__(self, *, readable: Iterable[Path], writable: Iterable[Path], hidden: Iterable[Path]) -> None:
        written = _routes(writable)
        self._theirs = {route.real for route in written}
        self._rules: dict[Path, _Access] = {}
        self._links: dict[Path, str] = {}
        read = _routes(readable)
        self._allow((*_always_readable(), *read), _Access.READ)
        self._allow(written, _Access.WRITE)
        private = (*hidden, *_private(route.real for route in (*read, *written)))
        self._rules |= {route.real: _Access.NONE for route in _routes(private)}

    def shows(self, path: Path) -> bool:
        return self._access(path) is not _Access.NONE

    def options(self) -> list[str]:
        """For bwrap."""
        options, sealed = [], []
        for path, access in sorted(self._mounts().items()):
            if access.value:
                options += [access.value, str(path), str(path)]
            elif path.is_dir():
                options += ["--tmpfs", str(path)]
                sealed += ["--remount-ro", str(path)]
            else:
                options += ["--ro-bind", os.devnull, str(path)]
        for link, target in self._links.items():
            options += [] if self.shows(link) else ["--symlink", target, str(link)]
        return options + sealed

    def _allow(self, routes: Iterable[Route], access: _Access) -> None:
        for route in routes:
            # An earlier command may have made a link in a writable folder, to have its target mounted for the next.
            if not any(self._theirs.intersection(link.parents) for link in route.links):
                self._rules[route.real] = access
                self._links |= route.links

    def _access(self, path: Path) -> _Access:
        return next((self._rules[each] for each in (path, *path.parents) if each in self._rules), _Access.NONE)

    def _mounts(self) -> dict[Path, _Access]:
        mounts = {
            path: access
            for path, access in self._rules.items()
            if path == path.parent or access is not self._access(path.parent)
        }
        # A mount point cannot be renamed. Any other folder above a mask could be, and the next command would see in.
        above = {folder for path in mounts for folder in path.parents if self._access(folder) is _Access.WRITE}
        return dict.fromkeys(above, _Access.WRITE) | mounts


def _routes(paths: Iterable[Path]) -> list[Route]:
    return [route for route in map(follow, paths) if route]


@functools.cache
def _always_readable() -> list[Route]:
    system = [Path("/", name) for name in _SYSTEM] + [path for name in _OF_ETC for path in Path("/etc").glob(name)]
    python = [part for prefix in {sys.prefix, sys.base_prefix} for part in parts_of_prefix(Path(prefix))]
    # pytest loads HMAS's plugin wherever HMAS is installed, and an editable install keeps it outside the venv.
    plugin = [_PACKAGES / "harness", _PACKAGES / "invariants"]
    return _routes((*system, *python, Path(sys.executable), *plugin))


def _private(lent: Iterable[Path]) -> Iterator[Path]:
    """The stores, the personal configuration, and the answers to the tasks that HMAS ships."""
    yield from (user_folder("config"), user_folder("data"), user_folder("state"), user_folder("cache"))
    yield user_folder("config") / "config.toml"  # It may be a link into a repository of dotfiles.
    yield from map(Path, filter(None, (os.environ.get("HMAS_HOME"), *_NOT_SYSTEM)))
    yield _PACKAGES / "batteries/packs"
    folders = list(lent)
    with contextlib.suppress(FileNotFoundError):
        folders += [Path.cwd(), *Path.cwd().parents]
    stores = (folder / ("hmas" if folder.name.endswith(".git") else ".git/hmas") for folder in folders)
    yield from filter(os.path.isdir, stores)
