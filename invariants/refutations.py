"""Keep a refuted report's code before it is mended, since a finding that is opened later needs it for its proof."""

from hmas.harness.claims.evidence import Evidence
from hmas.harness.ladder.verification import Verification
from hmas.harness.store.location import store_folder


def keep_the_work(verification: Verification, evidence: Evidence) -> None:
    """A commit keeps itself, and `--no-run` has no time for this."""
    change = evidence.change_if_any
    if not change or change.commit or not evidence.bench or evidence.store != store_folder(change.repository):
        return
    from hmas.invariants.history import History
    from hmas.invariants.project import Project
    from hmas.invariants.proof.refuted_work import keep_working_tree

    project = Project.of(change, evidence.config)
    keep_working_tree(History(project), project, verification.receipt.id or 0, head=change.repository.head)
