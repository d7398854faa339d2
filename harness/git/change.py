"""A change: everything that differs between a base and what is being judged."""

import functools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Self

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Commit, Repository
from hmas.harness.git.tree import Tree, committed_tree, working_tree


class FileStatus(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"


@dataclass(frozen=True)
class Base:
    """Where a change starts, and why there. `commit` is None before the first commit."""

    commit: str | None
    why: str
    guessed: bool = False


@dataclass(frozen=True, eq=False)
class Change:
    """`commit` is set when one commit is judged, and None when the working tree is."""

    repository: Repository
    base: Base
    before: Tree
    after: Tree
    commit: str | None = None

    @classmethod
    def since(cls, repository: Repository, base: Base, *, leaving_out: Iterable[Path] = ()) -> Self:
        """Commits, staged, unstaged and untracked files. Untracked files in `leaving_out` are inputs, not work."""
        inside = (path.resolve() for path in leaving_out if path.resolve().is_relative_to(repository.root))
        inputs = [path.relative_to(repository.root).as_posix() for path in inside]
        tracked = repository.paths("--literal-pathspecs", "ls-files", "-z", "--", *inputs) if inputs else []
        after = working_tree(repository).replacing({path: None for path in inputs if path not in tracked})
        return cls(repository, base, committed_tree(repository, base.commit), after)

    def from_base(self, base: Base) -> Self:
        """The same files, compared with another base."""
        before = self.before if base.commit == self.base.commit else committed_tree(self.repository, base.commit)
        return replace(self, base=base, before=before)

    @classmethod
    def of_commit(cls, repository: Repository, revision: str, *, base: Base | None = None) -> Self:
        commit = repository.resolve(revision)
        if base is None:
            parent = repository.parent(commit)
            if parent and not repository.lookup(parent):
                raise InputError(f"The parent of {revision} is not in this shallow clone. Run `git fetch --deepen 1`.")
            base = Base(parent, "the commit's parent" if parent else "the commit is the first")
        before, after = committed_tree(repository, base.commit), committed_tree(repository, commit)
        return cls(repository, base, before, after, commit)

    @functools.cached_property
    def files(self) -> dict[str, FileStatus]:
        return differences(self.before, self.after)

    @functools.cached_property
    def commits(self) -> list[Commit]:
        """Those made since the base, newest first."""
        tip = self.commit or self.repository.head
        if tip is None or tip == self.base.commit:
            return []
        return self.repository.log(f"{self.base.commit}..{tip}" if self.base.commit else tip)

    @functools.cached_property
    def uncommitted(self) -> dict[str, FileStatus]:
        if self.commit:
            return {}
        return differences(committed_tree(self.repository, self.repository.head), self.after)

    def added_lines(self, path: str) -> list[str]:
        """Lines that the file gained. One that only moved is not among them."""
        return _lines_only_in(self.after.text(path), self.before.text(path))

    def removed_lines(self, path: str) -> list[str]:
        return _lines_only_in(self.before.text(path), self.after.text(path))

    @property
    def diff_command(self) -> str:
        """A command that shows the change to a person."""
        if self.base.commit is None:
            return f"git show --stat {self.commit[:12]}" if self.commit else "git status --short"
        if self.commit:
            return f"git diff --stat {self.base.commit[:12]} {self.commit[:12]}"
        return f"git diff --stat {self.base.commit[:12]}; git status --short"


def differences(before: Tree, after: Tree) -> dict[str, FileStatus]:
    found = {path: FileStatus.DELETED for path in before if path not in after}
    for path, entry in after.items():
        if not entry.same_as(before.get(path)):
            found[path] = FileStatus.MODIFIED if path in before else FileStatus.ADDED
    return dict(sorted(found.items()))


def _lines_only_in(text: str, other: str) -> list[str]:
    return list((Counter(text.splitlines()) - Counter(other.splitlines())).elements())
