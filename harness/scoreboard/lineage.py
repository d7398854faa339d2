"""Which receipts judged a commit, be it by its name or as a working tree that was committed later."""

import functools
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from hmas.harness import cache
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Tree, committed_tree
from hmas.harness.monitoring.facts import Checkup

MOST_COMMITS = 20_000

_FARTHEST_BASE = 100
_FARTHEST_TIP = 20


class Node(NamedTuple):
    parents: list[str]
    author: str
    message: str


class Lineage:
    """The newest commits of HEAD's history, and the receipts for them."""

    def __init__(self, checkup: Checkup, repository: Repository) -> None:
        self._checkup = checkup
        self._repository = repository

    @functools.cached_property
    def commits(self) -> dict[str, Node]:
        """Newest first."""
        options = ("-z", "--no-show-signature", f"-{MOST_COMMITS}", "--format=%H %P%n%ae%n%B")
        records = self._repository.git("log", *options, "HEAD", "--").decode(errors="replace").split("\0")[:-1]
        commits = {}
        for record in records:
            ids, author, message = record.split("\n", 2)
            id, *parents = ids.split()
            commits[id] = Node(parents, author, message)
        return commits

    def receipts_for(self, commit: str, *, short_of: Container[str] = ()) -> list[sqlite3.Row]:
        """Those of the first tree that was judged with this commit in its change, and none of `short_of`.

        Later reports on the same branch have the commit since their base too, but are about other work.
        """
        bases = self._bases.intersection(self._ancestors(commit))
        for tip in self._tips(commit, short_of) if bases else ():
            tree = digest_at(self._repository, tip)
            rows = self._checkup.rows("SELECT * FROM verifications WHERE tree = ? ORDER BY id", [tree])
            if receipts := [row for row in rows if row["base"] in bases and row["commit_id"] in {None, tip}]:
                return receipts
        return []

    def _ancestors(self, commit: str) -> Iterator[str | None]:
        """By first parents. None comes before the first commit."""
        for _ in range(_FARTHEST_BASE):
            if commit not in self.commits:
                return
            if not self.commits[commit].parents:
                yield None
                return
            commit = self.commits[commit].parents[0]
            yield commit

    def _tips(self, commit: str, short_of: Container[str]) -> list[str]:
        """The commit and those on top of it, nearest first. Under another author's commit, it may be a pulled one."""
        tips, author = [commit], self.commits[commit].author
        for tip in tips:
            children = (child for child in self._children[tip] if child not in short_of)
            tips += (child for child in children if self.commits[child].author == author and len(tips) < _FARTHEST_TIP)
        return tips

    @functools.cached_property
    def _children(self) -> defaultdict[str, list[str]]:
        children = defaultdict(list)
        for id, node in self.commits.items():
            if node.parents:
                children[node.parents[0]].append(id)
        return children

    @functools.cached_property
    def _bases(self) -> set[str | None]:
        return {base for (base,) in self._checkup.rows("SELECT DISTINCT base FROM verifications WHERE tree NOT NULL")}


def digest_at(repository: Repository, commit: str, *, without: Callable[[str], bool] | None = None) -> str:
    """Of a commit's files, less those for which `without`, a named function, is true."""
    slot = f"digest of {commit} without {without and without.__qualname__}"
    digest: str | None = cache.recall(slot, "digest")
    if digest is None:
        files = committed_tree(repository, commit)
        digest = Tree({path: entry for path, entry in files.items() if not (without and without(path))}).digest
        cache.keep(slot, "digest", digest)
    return digest
