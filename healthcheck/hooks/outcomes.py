"""A verdict as a hook passes it on, and the record of a report that got none."""

import contextlib
from datetime import UTC, datetime

from hmas.harness.claims.model import Status
from hmas.harness.cli.output import printable
from hmas.harness.errors import HmasError
from hmas.harness.git.repository import Repository
from hmas.harness.ladder.history import Recorder
from hmas.harness.ladder.verification import JudgedClaim, Receipt, Verdict, Verification
from hmas.harness.redaction import Redactor
from hmas.harness.store.limits import limits_on_disk
from hmas.harness.store.location import store_folder
from hmas.harness.text import MEGABYTE, shortened
from hmas.healthcheck.hooks.backlog import Backlog, Job, Outcome

DIED = "its background run died"

_LINES_OF_EVIDENCE = 6


def outcome_of(job: Job, verification: Verification) -> Outcome:
    deciding = [claim for claim in verification.claims if claim.status.value == verification.verdict.value]
    shown: set[str] = set()
    return {
        "key": job["key"],
        "tree": job["tree"]["digest"],
        "awaited_until": job["awaited_until"],
        "is_of_a_subagent": job["agent"] is not None,
        "verdict": verification.verdict.value,
        "receipt": verification.receipt.id,
        "findings": [_finding(claim, shown) for claim in deciding if claim.status is not Status.VERIFIED],
    }


def _finding(claim: JudgedClaim, shown: set[str]) -> str:
    """`shown` has the lines that stand above already: a failing test often refutes several claims."""
    details = [*claim.evidence[:_LINES_OF_EVIDENCE], *([f"$ {claim.command}"] if claim.command else ())]
    fresh = [line for line in details if line not in shown]
    shown.update(fresh)
    lead = f'"{shortened(claim.quote, 160)}": {claim.found}' if claim.quote else claim.found
    return "\n    ".join(printable(shortened(line, 500)) for line in (lead, *fresh))


def give_up(repository: Repository, backlog: Backlog, job: Job, cause: str) -> None:
    unchecked = record_unchecked(repository, job["message"], author=job["author"], cause=cause)
    backlog.finish(job, outcome_of(job, unchecked))


def record_unchecked(repository: Repository, message: str, *, author: str, cause: str) -> Verification:
    """As far as the store allows: it may be what broke."""
    receipt = Receipt(
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        worktree=str(repository.root),
        base=None,
        base_reason="not checked",
        commit=None,
        tree=None,
        files_changed=0,
        author=author,
        task=None,
        confidence=None,
        rungs=(),
        strict=False,
    )
    redactor = Redactor(repository.root)
    claim = JudgedClaim(kind="not_checked", quote="", status=Status.UNVERIFIED, found=redactor.text(cause))
    unchecked = Verification(verdict=Verdict.UNVERIFIED, report=message[:MEGABYTE], claims=(claim,), receipt=receipt)
    with (
        contextlib.suppress(HmasError),
        Recorder(store_folder(repository), limits_on_disk(repository.root), worktree=receipt.worktree) as recorder,
    ):
        return recorder.record(unchecked, (), redactor)
    return unchecked
