"""From what the user named to the report and the change that will be judged."""

import re
from collections.abc import Sequence
from pathlib import Path

from hmas.harness.claims.paths import matching
from hmas.harness.errors import InputError
from hmas.harness.git.base import default_base
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.text import MEGABYTE
from hmas.harness.transcripts.model import Transcript

LARGEST_REPORT = MEGABYTE


def report_text(
    given: str | None, transcript: Transcript | None, repository: Repository | None, commit: str | None
) -> str | None:
    """None if there is no prose at all."""
    text = given
    if text is None and transcript:
        text = transcript.last_message
    if text is None and repository and commit:
        text = repository.log("-1", repository.resolve(commit))[0].message
    if text is not None and not text.strip():
        raise InputError("The report is empty, so there is nothing to check. Give the agent's final message.")
    if text is not None and len(text) > LARGEST_REPORT:
        raise InputError("The report is over the limit of 1 MB. Give the agent's final message, or use --transcript.")
    return text


def find_change(
    repository: Repository,
    *,
    base: str | None,
    commit: str | None,
    inputs: Sequence[Path],
    transcript: Transcript | None,
    commit_claimed: bool,
) -> Change:
    given = _given_base(repository, base, commit) if base is not None else None
    if commit is not None:
        return Change.of_commit(repository, commit, base=given)
    if given:
        return Change.since(repository, given, leaving_out=inputs)
    uncommitted = Change.since(repository, Base(repository.head, "HEAD"), leaving_out=inputs)
    started_at = transcript.started_at if transcript else None
    guess = default_base(
        repository, is_clean=not uncommitted.files, started_at=started_at, commit_claimed=commit_claimed
    )
    return uncommitted.from_base(guess)


def is_about_another_project(transcript: Transcript, repository: Repository) -> bool:
    """True if the agent worked somewhere else, on files that this repository does not have."""
    if transcript.folder is None or Path(transcript.folder).resolve().is_relative_to(repository.root):
        return False
    edited = {re.sub(r"^\./", "", edit.path) for edit in transcript.edits if edit.path}
    here = repository.paths("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return bool(edited) and not any(matching(path, here) for path in sorted(edited)[:200])


def _given_base(repository: Repository, revision: str, commit: str | None) -> Base:
    base = repository.resolve(revision)
    tip = repository.resolve(commit) if commit else repository.head
    fork = repository.ask("merge-base", base, tip) if tip else None
    if fork is None and repository.is_shallow:
        raise InputError(
            f"This shallow clone does not show where the change left {revision}. Run `git fetch --unshallow`."
        )
    # What the other branch has gained since the two parted is not part of this change.
    return Base(base, "as given") if fork in {None, base} else Base(fork, f"where this branch left {revision}")
