"""A snapshot is a tree written out to a private folder, where code can run without touching the checkout."""

import contextlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import BY_PRODUCTS, EXECUTABLE, SUBMODULE, SYMLINK, Tree
from hmas.harness.process import capture

_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n")
_LARGEST_POINTER = 200

# Beyond these, hashing every file for the snapshot's own repository would be felt.
_MOST_FILES_COMMITTED = 1000
_MOST_BYTES_COMMITTED = 8 * 1024 * 1024
# The user's own settings could demand a signature or run hooks.
PLAIN_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "hmas" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "hmas@localhost" for role in ("AUTHOR", "COMMITTER")},
}


def checkouts(repository: Repository) -> tuple[Path, ...]:
    """The worktree, then the main one if it is another: linked worktrees often borrow its dependencies."""
    main = repository.common_dir.parent
    linked = repository.common_dir.name == ".git" and main != repository.root
    return (repository.root, main) if linked else (repository.root,)


def ignored_paths(repository: Repository) -> list[str]:
    """What is on disk and in no tree. A folder that is ignored whole is one path."""
    excluded = (f"--exclude={pattern}" for pattern in BY_PRODUCTS)
    listed = repository.paths("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory", *excluded)
    return [path.rstrip("/") for path in listed]


def stays_inside(path: str) -> bool:
    """Whether a tree's path leads neither out of its folder nor into `.git`."""
    return "\0" not in path and not {"..", ".", ".git", ""} & set(path.lower().split("/"))


def lay_out(tree: Tree, root: Path, write: Callable[[str], None]) -> None:
    """Make the tree's folders, and have `write` make each of its files."""
    paths = list(filter(stays_inside, tree))
    tree.preload(paths)
    for folder in {path.rpartition("/")[0] for path in paths}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    # Links come last, so that nothing is written through one. Where a mixed tree has both a file and a folder of one
    # name, the folder stays.
    for path in sorted(paths, key=lambda path: tree[path].mode == SYMLINK):
        with contextlib.suppress(FileExistsError, IsADirectoryError):
            write(path)


class Snapshot:
    """`tree`, written to the new folder `root`. The caller owns the folder, and removes it."""

    def __init__(self, repository: Repository, tree: Tree, root: Path) -> None:
        self.repository = repository
        self.tree = tree
        self.root = root
        self._checkouts = checkouts(repository)
        self._written: dict[str, tuple[int, int]] = {}
        root.mkdir(parents=True)
        lay_out(tree, root, self._write)
        self._make_repository()

    def counterpart(self, path: Path) -> Path | None:
        """Where a place in the user's checkout is in the snapshot."""
        inside = (path.relative_to(checkout) for checkout in self._checkouts if path.is_relative_to(checkout))
        return next((self.root / relative for relative in inside), None)

    def is_free(self, path: Path) -> bool:
        """Whether `path` can be created without replacing a file, or writing through a link to somewhere else."""
        return not os.path.lexists(path) and Path(os.path.realpath(path)).is_relative_to(self.root)

    def copy_in(self, source: Path, destination: Path) -> None:
        """Add a file or folder that no tree holds. Links into the checkout lead into the snapshot instead."""
        if source.is_dir() and not source.is_symlink():
            for child in source.iterdir():
                self.copy_in(child, destination / child.name)
        elif self.is_free(destination):
            destination.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():
                target = Path(os.path.normpath(source.parent / source.readlink()))
                destination.symlink_to(self.counterpart(target) or target)
            elif source.is_file():
                shutil.copy(source, destination)

    def rewritten(self) -> list[str]:
        """The tree's files whose content is no longer what was written."""
        touched = (path for path, stamp in self._written.items() if _stamp(self.root / path) != stamp)
        return [
            path
            for path in touched
            if not (self.root / path).is_file() or (self.root / path).read_bytes() != self.tree.read(path)
        ]

    def _write(self, path: str) -> None:
        entry, file = self.tree[path], self.root / path
        if entry.mode == SUBMODULE:
            file.mkdir()
        elif entry.mode == SYMLINK:
            file.symlink_to(self._link_target(path))
        else:
            if source := self._file_holding(path):
                shutil.copyfile(source, file)
            else:
                file.write_bytes(self.tree.read(path))
            if entry.mode == EXECUTABLE:
                file.chmod(0o755)
            self._written[path] = _stamp(file)

    def _file_holding(self, path: str) -> Path | str | None:
        entry = self.tree[path]
        if entry.repository and self.tree.size(path) <= _LARGEST_POINTER:
            pointer = _LFS_POINTER.fullmatch(self.tree.read(path))
            stored = _lfs_objects(entry.repository, pointer[1].decode()) if pointer else ()
            return next((file for file in stored if file.is_file()), None)
        return entry.on_disk

    def _link_target(self, path: str) -> Path:
        target = Path(os.fsdecode(self.tree.read(path)))
        reached = Path(os.path.normpath((self.repository.root / path).parent / target))
        if not target.is_absolute() and not os.path.normpath(Path(path).parent / target).startswith(".."):
            return target
        return self.counterpart(reached) or reached

    def _make_repository(self) -> None:
        """Tests that call git get a repository of their own, which shares nothing with the user's."""
        size = sum(size for size, _ in self._written.values())
        small = len(self._written) <= _MOST_FILES_COMMITTED and size <= _MOST_BYTES_COMMITTED
        add = ("add", "--all", "--force", *(() if small else ("--intent-to-add",)))
        commit = ("commit", "--quiet", "--allow-empty", "--message=Snapshot")
        self._git(("init", "--quiet", "--template=", "--initial-branch=main"))
        (self.root / ".git/info").mkdir(parents=True, exist_ok=True)
        (self.root / ".git/info/exclude").write_text("\n".join((*BY_PRODUCTS, "target", "")))
        for arguments in (add, commit) if small else (commit, add):
            self._git(arguments)

    def _git(self, arguments: Iterable[str]) -> None:
        capture(["git", "-c", "maintenance.auto=false", *arguments], cwd=self.root, env=PLAIN_GIT)


def _lfs_objects(repository: Repository, id: str) -> Iterator[Path]:
    place = Path("objects", id[:2], id[2:4], id)
    yield repository.common_dir / "lfs" / place
    if storage := repository.ask("config", "lfs.storage"):
        yield repository.common_dir / storage / place


def _stamp(file: Path) -> tuple[int, int]:
    try:
        status = file.stat()
    except OSError:
        return -1, -1
    return status.st_size, status.st_mtime_ns
