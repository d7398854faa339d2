"""Keep the code that a refuted report was about. It is often mended without ever being committed."""

from hmas.harness.git.change import differences
from hmas.harness.git.tree import committed_tree
from hmas.harness.ladder.verification import Receipt
from hmas.harness.scoreboard.lineage import digest_at
from hmas.harness.text import MEGABYTE
from hmas.invariants.history import History, Work
from hmas.invariants.project import Project
from hmas.invariants.proof.masking import same_shape
from hmas.invariants.proof.patches import LARGEST_PATCH, patch_between

_RECENT_COMMITS = 20
_MOST_BYTES_COMPARED = 16 * MEGABYTE


def keep_working_tree(history: History, project: Project, verification: int, *, head: str | None) -> bool:
    """As a patch to `head`, without its largest files, which are data. False if it could not be kept."""
    before, after = project.code_in(committed_tree(project.repository, head)), project.code
    before.preload(changed := list(differences(before, after)))
    sizes = {path: max(tree.size(path) for tree in (before, after) if path in tree) for path in changed}
    too_large = {path: before.get(path) for path, size in sizes.items() if size > LARGEST_PATCH // 4}
    if sum(size for path, size in sizes.items() if path not in too_large) > _MOST_BYTES_COMPARED:
        return False
    patch = project.redactor.text(patch_between(before, after.replacing(too_large)), mask=same_shape)
    return len(patch) <= LARGEST_PATCH and history.keep_work(Work(verification, head, patch))


def keep_judged(history: History, project: Project, receipt: Receipt) -> str | None:
    """What a receipt judged or, if that is gone, the working tree. Returns why that may lack the fault."""
    number, head = receipt.id or 0, project.repository.head
    if history.work(number):
        return None
    is_unchanged = receipt.tree == project.tree.digest
    if commit := receipt.commit or (None if is_unchanged else _commit_with(project, receipt.tree)):
        is_kept, is_unchanged = history.keep_work(Work(number, commit, "")), True
    else:
        is_kept = keep_working_tree(history, project, number, head=head)
    if not is_kept:
        return "The code that has the fault could not be kept."
    return None if is_unchanged else "The files have changed since that report, and were kept as they are now."


def _commit_with(project: Project, digest: str | None) -> str | None:
    recent = (project.repository.ask("rev-list", f"-{_RECENT_COMMITS}", "HEAD", "--") or "").split()
    return next((commit for commit in recent if digest_at(project.repository, commit) == digest), None)
