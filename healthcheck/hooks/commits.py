"""Which files git itself has changed since a session began, and whose work that was."""

import itertools
import os
from typing import NamedTuple

from hmas.harness.git.repository import Repository
from hmas.harness.patterns import lazy

_MAKES_NO_COMMIT = lazy(
    r"^(?:checkout|reset|clone|branch)\b", r"Fast-forward|fast-forward$", r"\((?:start|finish|abort)\)"
)
_MOST_ENTRIES = 2000


class Movement(NamedTuple):
    committed: set[str]
    """The files of the commits that were made in this worktree."""
    moved: set[str]
    """Those of every other commit that HEAD has gained or lost."""
    pulled: set[str]
    """Those among them that only others' commits touch: pulled, fetched, or older than the session."""
    left_behind: set[str]
    """Those of commits that were made here, and are on another branch."""


def movement(
    repository: Repository, start: str | None, end: str | None, *, reflog: list[object], at: float
) -> Movement:
    """`reflog` has the entry that was the newest at the time `at`, as JSON gives it back."""
    if end is None:
        return Movement(set(), set(), set(), set())
    actions = list(itertools.takewhile(lambda entry: [list(entry)] != reflog, repository.reflog(f"-{_MOST_ENTRIES}")))
    made_here = {commit for commit, _, action in actions if not _MAKES_NO_COMMIT.search(action)}
    gained = _commits(repository, f"{start}..{end}" if start else end) - made_here
    on_other_branches = _commits(repository, "--branches", f"^{end}") if made_here else set()
    lost = _commits(repository, f"{end}..{start}") if start else set()
    committed, incoming, left = (_files(repository, commits) for commits in (made_here, gained, lost))
    # A new commit on a local branch may be the agent's own work, done in another worktree.
    has_pulled = any(action.startswith("pull") for _, _, action in actions)
    maybe_its_own = (
        set() if has_pulled or not gained else _commits(repository, f"--since=@{int(at)}", end, "--not", "--remotes")
    )
    pulled = _files(repository, gained - maybe_its_own) - _files(repository, gained & maybe_its_own) - committed - left
    return Movement(committed, incoming | left, pulled, _files(repository, made_here & on_other_branches))


def _commits(repository: Repository, *revisions: str) -> set[str]:
    return set(repository.git("rev-list", *revisions).decode().split())


def _files(repository: Repository, commits: set[str]) -> set[str]:
    """A merge counts for none."""
    listing = ("diff-tree", "--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id", "--no-renames")
    output = repository.git(*listing, stdin="".join(f"{commit}\n" for commit in commits).encode()) if commits else b""
    return set(os.fsdecode(output).split("\0")[:-1])
