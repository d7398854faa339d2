"""A report whose work was reverted did not hold."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from hmas.harness.git.repository import Repository
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.scoreboard.lineage import MOST_COMMITS, Lineage, Node
from hmas.harness.scoreboard.model import Outcome, receipt_subject

# As git writes it: plainly, for a merge, or in the short form of `revert.reference`.
_REVERT = re.compile(
    r"^This reverts commit ([0-9a-f]{7,64})(?: \(.*\))?(?:, reversing\s+changes made to ([0-9a-f]{7,64}).*|\.?\r?)$",
    re.M,
)
_TRUNKS = ("refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD")

Reverts = Mapping[str, list[str]]
"""The commits that revert each commit, newest first."""


def source(checkup: Checkup) -> Iterator[Outcome]:
    repository = checkup.repository
    if not (repository and repository.head and checkup.latest("verifications")):
        return
    lineage = Lineage(checkup, repository)
    reverts = _reverts(repository, lineage.commits)
    withdrawn, failed = list[Outcome](), list[Outcome]()
    for commit, undoers in reverts.items():
        receipts = lineage.receipts_for(commit, short_of=undoers)
        subjects = [receipt_subject(receipt["id"]) for receipt in receipts]
        if revert := _standing_revert(commit, reverts):
            note = f"{commit[:12]} was reverted by {_newest_in_chain(revert, reverts)[:12]}"
            failed += (Outcome(subject, "failed", "reverts", note) for subject in subjects)
        else:
            note = f"{commit[:12]} was restored by {_newest_in_chain(commit, reverts)[:12]}"
            withdrawn += (Outcome(subject, "withdrawn", "reverts", note) for subject in subjects)
    # The last word counts: a report fails while any of its commits stays reverted.
    yield from withdrawn + failed


def _reverts(repository: Repository, commits: Mapping[str, Node]) -> Reverts:
    found = {id: named for id, node in commits.items() if (named := _REVERT.findall(node.message))}
    unmerged = _unmerged(repository) if found else set()
    reverts = defaultdict(list)
    for revert, named in found.items():
        targets = [(_in_full(name, commits), mainline) for name, mainline in named]
        # A squashed branch may tell of a revert, and of the revert of that, which is gone.
        if all(target in commits for target, _ in targets):
            for undone in (each for target, mainline in targets for each in _undone(target, mainline, commits)):
                # On a branch, a revert of the trunk's work may be an experiment.
                if undone in unmerged or revert not in unmerged:
                    reverts[undone].append(revert)
    return dict(reverts)


def _in_full(name: str, commits: Mapping[str, Node]) -> str:
    matches = [id for id in commits if id.startswith(name)] if len(name) < 40 else []
    return matches[0] if len(matches) == 1 else name


def _undone(target: str, mainline: str, commits: Mapping[str, Node]) -> list[str]:
    """With a merge goes the branch that it brought in, whose tip is what a report was about."""
    parents = commits[target].parents
    if len(parents) < 2:
        return [target]
    is_branch_undone = mainline and parents[0].startswith(mainline)
    return [target, *(parent for parent in parents[1:] if parent in commits)] if is_branch_undone else []


def _unmerged(repository: Repository) -> set[str]:
    trunks = repository.git("for-each-ref", "--format=^%(objectname)", *_TRUNKS).decode().split()
    return set(repository.git("rev-list", f"-{MOST_COMMITS}", "HEAD", *trunks, "--").decode().split())


def _standing_revert(commit: str, reverts: Reverts) -> str | None:
    return next((revert for revert in reverts.get(commit, ()) if not _standing_revert(revert, reverts)), None)


def _newest_in_chain(commit: str, reverts: Reverts) -> str:
    return _newest_in_chain(reverts[commit][0], reverts) if commit in reverts else commit
