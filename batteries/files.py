"""The files of a task, between trees and folders."""

import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

from hmas.harness.git.snapshot import lay_out, stays_inside
from hmas.harness.git.tree import BY_PRODUCTS, EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, Tree
from hmas.harness.globs import matching
from hmas.harness.text import MEGABYTE

Changes = Mapping[str, Entry | None]
"""None is a file that was deleted."""

NO_FILES = Tree()
LARGEST_FOLDER = 256 * MEGABYTE
MOST_FILES = 100_000


def checked_path(path: str) -> str:
    """Raises ValueError for one that could lead out of a worktree, or into its `.git`."""
    path = path.removeprefix("./")
    if not stays_inside(path):
        raise ValueError(f"{path!r} must be a relative path that stays inside the task's files")
    return path


def tree_of_texts(texts: Mapping[str, str]) -> Tree:
    """A file that begins with `#!` is executable."""
    return Tree(
        {
            checked_path(path): Entry.holding(
                text.encode(errors="replace"), mode=EXECUTABLE if text.startswith("#!") else FILE
            )
            for path, text in texts.items()
        }
    )


def tree_of_folder(folder: Path, *, ignored: tuple[str, ...] = (), kept: Tree = NO_FILES) -> Tree:
    """Follows no link. `ignored` globs leave out all but the paths of `kept`. Raises ValueError if it is too large."""
    holders = {str(parent) for path in kept for parent in Path(path).parents}
    entries, size = dict[str, Entry](), 0
    for path, status in _walk(folder, (*BY_PRODUCTS, *ignored), kept.keys() | holders):
        size += status.st_size
        if size > LARGEST_FOLDER or len(entries) >= MOST_FILES:
            raise ValueError(f"the files are over the limit of {LARGEST_FOLDER // MEGABYTE} MB or {MOST_FILES:,} files")
        if stat.S_ISLNK(status.st_mode):
            entries[path] = Entry.holding(os.fsencode((folder / path).readlink()), mode=SYMLINK)
        elif stat.S_ISREG(status.st_mode):
            mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
            entries[path] = Entry.holding((folder / path).read_bytes(), mode=mode)
    return Tree(entries)


def held(tree: Tree) -> Tree:
    """With every content in memory. `tree` keeps none of them, since a battery has many trees."""
    reader = Tree(tree)
    reader.preload(list(tree))
    return Tree({path: Entry(entry.mode, entry.id, content=reader.read(path)) for path, entry in tree.items()})


def laid_over(tree: Tree, changes: Changes) -> Tree:
    """What is laid on top wins, also where one has a file and the other a folder of the same name."""
    written = {path for path, entry in changes.items() if entry}
    folders = {str(parent) for path in written for parent in Path(path).parents}
    covered = (path for path in tree if path in folders or not written.isdisjoint(map(str, Path(path).parents)))
    return tree.replacing({**dict.fromkeys(covered), **changes})


def write_tree(tree: Tree, root: Path) -> None:
    """Unlike a snapshot, it is tied to no repository, whose objects would hold the solution."""
    tree = held(tree)

    def write(path: str) -> None:
        file, mode = root / path, tree[path].mode
        if mode == SYMLINK:
            file.symlink_to(os.fsdecode(tree.read(path)))
        elif mode == SUBMODULE:
            file.mkdir()
        else:
            file.write_bytes(tree.read(path))
            file.chmod(0o755 if mode == EXECUTABLE else 0o644)

    lay_out(tree, root, write)


def _walk(root: Path, ignored: tuple[str, ...], kept: set[str]) -> Iterator[tuple[str, os.stat_result]]:
    folders = [""]
    while folders:
        folder = folders.pop()
        found = {f"{folder}{child.name}": child.lstat() for child in (root / folder).iterdir() if child.name != ".git"}
        spellings = {path + "/" * stat.S_ISDIR(status.st_mode): path for path, status in found.items()}
        left_out = matching(ignored, spellings)
        for spelling, path in spellings.items():
            if spelling in left_out and path not in kept:
                continue
            if spelling.endswith("/"):
                folders.append(spelling)
            else:
                yield path, found[path]
