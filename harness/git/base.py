"""Choose where a change starts, when the user does not say."""

import time
from datetime import datetime

from hmas.harness.git.change import Base
from hmas.harness.git.repository import Repository

_RECENT = 24 * 3600


def default_base(
    repository: Repository, *, is_clean: bool, started_at: datetime | None = None, commit_claimed: bool = False
) -> Base:
    """The first that applies: the session's start, the branch's start, the last push, the last commit or its parent."""
    head = repository.head
    if head is None:
        return Base(None, "there are no commits yet", guessed=True)
    if started_at and (commit := _head_at(repository, started_at)):
        return Base(commit, "HEAD when the transcript began", guessed=True)
    for ref in _trunks(repository):
        fork = repository.ask("merge-base", ref, head)
        if fork and fork != head:
            return Base(fork, f"where this branch left {ref}", guessed=True)
    parent = repository.lookup("HEAD^")
    if parent and is_clean and (commit_claimed or _is_fresh(repository)):
        return Base(parent, "the working tree is clean, so the last commit is the change", guessed=True)
    return Base(head, "HEAD", guessed=True)


def _head_at(repository: Repository, moment: datetime) -> str | None:
    """By the reflog, which unlike the dates of commits knows what was checked out."""
    for line in (repository.ask("reflog", "--date=unix", "--format=%H %gd", "HEAD") or "").splitlines():
        commit, _, entry = line.partition(" ")
        if int(entry.partition("{")[2].rstrip("}")) < moment.timestamp():
            return commit
    return None


def _trunks(repository: Repository) -> list[str]:
    """The branches that this one may have left, the one that it left last first."""
    names = ["origin/HEAD", "origin/main", "origin/master", "main", "master"]
    refs = [f"refs/{'remotes' if '/' in name else 'heads'}/{name}" for name in names]
    present = (repository.ask("for-each-ref", "--format=%(refname:short)", *refs) or "").split()
    if repository.branch in {"main", "master"}:
        return [ref for ref in present if ref == f"origin/{repository.branch}"]
    others = [ref for ref in present if ref != repository.branch]
    ahead = {ref: int(repository.ask("rev-list", "--count", f"{ref}..HEAD") or 0) for ref in others}
    return sorted(others, key=ahead.__getitem__)[:1]


def _is_fresh(repository: Repository) -> bool:
    """The last commit was made here, lately, and has not been pushed."""
    is_published = repository.ask("for-each-ref", "--count=1", "--contains", "HEAD", "refs/remotes")
    return not is_published and time.time() - repository.log("-1")[0].committed_at < _RECENT
