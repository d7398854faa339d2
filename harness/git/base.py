"""Choose where a change starts."""

import functools
import time
from collections.abc import Callable
from datetime import datetime

from hmas.harness.errors import InputError
from hmas.harness.git.change import Base
from hmas.harness.git.repository import Repository

_RECENT = 24 * 3600
_MOST_COMMITS = 20


def merge_base(repository: Repository, revision: str, *, commit: str | None = None) -> Base:
    """Where the working tree, or `commit`, left `revision`. What the other branch has gained since is left out."""
    base = repository.resolve(revision)
    tips = [repository.resolve(commit)] if commit else list(filter(None, (repository.head, repository.merging)))
    fork = repository.ask("merge-base", base, *tips) if tips else None
    if fork is None and repository.is_shallow:
        raise InputError(
            f"This shallow clone does not show where the change left {revision}. Run `git fetch --unshallow`."
        )
    return Base(base, "as given") if fork in {None, base} else Base(fork, f"where this branch left {revision}")


def default_base(
    repository: Repository,
    *,
    started_at: datetime | None = None,
    commits_of_work: Callable[[Callable[[], list[str]]], int],
) -> Base:
    """The first that applies: the session's start, the branch's start, the last push, some recent commits, HEAD.

    `commits_of_work` says how many belong to the change. It may ask for those made here lately, newest first.
    """
    head = repository.head
    if head is None:
        return Base(None, "there are no commits yet", guessed=True)
    if started_at:
        earlier = (commit for commit, at, _ in repository.reflog() if at < started_at.timestamp())
        if commit := next(earlier, None):
            return Base(commit, "HEAD when the transcript began", guessed=True)
    if (trunk := _trunk(repository)) and (fork := repository.ask("merge-base", trunk, head)) not in {None, head}:
        return Base(fork, f"where this branch left {trunk}", guessed=True)
    recent = functools.cache(lambda: _recent_commits(repository))
    if (count := commits_of_work(recent)) and (count := min(count, len(recent()))):
        why = f"HEAD~{count}, since the work seems to be committed"
        return Base(repository.parent(recent()[count - 1]), why, guessed=True)
    return Base(head, "HEAD", guessed=True)


def _trunk(repository: Repository) -> str | None:
    """Of the branches that this one may have left, the one that it left last."""
    refs = [
        "refs/heads/main",
        "refs/heads/master",
        *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    ]
    present = (repository.ask("for-each-ref", "--format=%(refname:short)", *refs) or "").split()
    if repository.branch in {"main", "master"}:
        present = [ref for ref in present if ref == f"origin/{repository.branch}"]
    return min(present, key=lambda ref: int(repository.ask("rev-list", "--count", f"{ref}..HEAD") or 0), default=None)


def _recent_commits(repository: Repository) -> list[str]:
    """The newest commits, for as long as they were made in this clone in the last day. Never the first of all."""
    made_here = {
        commit
        for commit, at, action in repository.reflog()
        if time.time() - at < _RECENT and not action.startswith(("clone", "checkout", "pull", "reset"))
    }
    line = (repository.ask("rev-list", "--first-parent", "--min-parents=1", f"-{_MOST_COMMITS}", "HEAD") or "").split()
    return line[: next((index for index, commit in enumerate(line) if commit not in made_here), len(line))]
