"""Keep a working tree for later: its commit, and copies of the files that differ from that."""

import os
from pathlib import Path
from typing import TypedDict

from hmas.harness.git.change import differences
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import SUBMODULE, Entry, Tree, committed_tree, working_tree
from hmas.harness.text import MEGABYTE
from hmas.healthcheck.hooks.sessions import worktree_folder

_LARGEST_FILE = 4 * MEGABYTE
_MOST_BYTES = 64 * MEGABYTE
_MOST_FILES = 2000


class KeptTree(TypedDict):
    head: str | None
    digest: str
    files: dict[str, list[str] | None]
    """By path, the mode and the id; None for a deleted file."""


def keep_tree(repository: Repository) -> KeptTree:
    tree = working_tree(repository)
    dirty = differences(committed_tree(repository, repository.head), tree)
    sizes = {path: tree.size(path) for path in dirty if path in tree and tree[path].mode != SUBMODULE}
    room = _MOST_BYTES
    for path in sorted(sizes, key=sizes.__getitem__)[:_MOST_FILES]:
        room -= sizes[path]
        if sizes[path] <= _LARGEST_FILE and room >= 0:
            _copy(tree, path, _copy_of(repository, tree[path].id))
    files = {path: [tree[path].mode, tree[path].id] if path in tree else None for path in dirty}
    return {"head": repository.head, "digest": tree.digest, "files": files}


def restore_tree(repository: Repository, kept: KeptTree, *, on_disk: Tree) -> tuple[Tree, set[str]]:
    """The tree, and the paths that read as empty in it: those too large to copy, which have changed since."""
    entries: dict[str, Entry | None] = dict.fromkeys(kept["files"])
    lost = set()
    for path, (mode, id) in ((path, entry) for path, entry in kept["files"].items() if entry):
        if (copy := _copy_of(repository, id)).exists():
            entries[path] = Entry(mode, id, on_disk=str(copy))
        elif Entry(mode, id).same_as(on_disk.get(path)):
            entries[path] = on_disk[path]
        else:
            entries[path] = Entry(mode, id)
            lost.add(path)
    return committed_tree(repository, kept["head"]).checked_out_as(on_disk).replacing(entries), lost


def _copy_of(repository: Repository, id: str) -> Path:
    return worktree_folder(repository) / "files" / id


def _copy(tree: Tree, path: str, copy: Path) -> None:
    if copy.exists():
        copy.touch()
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    draft = copy.with_name(f"{copy.name}-{os.getpid()}")
    draft.write_bytes(tree.read(path))
    draft.replace(copy)
