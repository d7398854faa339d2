"""Decide what the change is: where it starts, and whether it is in this repository at all."""

import functools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from hmas.harness.claims.model import Claim, files_said_to_change
from hmas.harness.claims.paths import matching
from hmas.harness.git.base import default_base, merge_base
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.source.roles import is_code
from hmas.harness.transcripts.model import Transcript


def find_change(
    repository: Repository,
    *,
    base: str | None,
    commit: str | None,
    inputs: Sequence[Path],
    transcript: Transcript | None,
    claims: Sequence[Claim],
) -> Change:
    given = merge_base(repository, base, commit=commit) if base is not None else None
    if commit is not None:
        return Change.of_commit(repository, commit, base=given)
    if given:
        return Change.since(repository, given, leaving_out=inputs)
    uncommitted = Change.since(repository, Base(repository.head, "HEAD"), leaving_out=inputs)
    started_at = transcript.started_at if transcript else None
    commits_of_work = functools.partial(_commits_of_work, uncommitted, claims)
    return uncommitted.from_base(default_base(repository, started_at=started_at, commits_of_work=commits_of_work))


def _commits_of_work(uncommitted: Change, claims: Sequence[Claim], recent: Callable[[], list[str]]) -> int:
    """0, if what is uncommitted is the work. Otherwise as many as the report's commits and files reach back to."""
    repository, named = uncommitted.repository, files_said_to_change(claims)
    elsewhere = [mention for mention in named if not matching(mention, uncommitted.files)]
    counts = [getattr(claim.details, "count", None) or 1 for claim in claims if claim.kind in {"committed", "pushed"}]
    is_more_than_litter = any(path in uncommitted.before or is_code(path) for path in uncommitted.files)
    is_the_work = len(elsewhere) < len(named) if named else is_more_than_litter
    if (is_the_work or is_more_than_litter) and not (counts and elsewhere):
        return 0
    touched = (
        [repository.paths("diff-tree", "-r", "-z", "--name-only", f"{commit}^", commit) for commit in recent()]
        if named
        else []
    )
    reach = [next((at + 1 for at, files in enumerate(touched) if matching(mention, files)), 0) for mention in elsewhere]
    return max([*counts, *reach, 0 if is_the_work else 1])


def is_about_another_project(transcript: Transcript, repository: Repository) -> bool:
    """True if the agent worked somewhere else, on files that this repository does not have."""
    if transcript.folder is None or Path(transcript.folder).resolve().is_relative_to(repository.root):
        return False
    edited = {re.sub(r"^\./", "", edit.path) for edit in transcript.edits if edit.path}
    here = repository.paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return bool(edited) and not any(matching(path, here) for path in sorted(edited)[:200])
