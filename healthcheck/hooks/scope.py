"""Of a message and a change, what the agent is held to."""

import dataclasses

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import Claim, Status
from hmas.harness.claims.paths import matching
from hmas.harness.claims.success import declares_success, describes_work, work_statements
from hmas.harness.git.change import Change
from hmas.harness.ladder.substance import says_nothing_changed, speaks_of_behaviour
from hmas.harness.ladder.verification import JudgedClaim, Verdict, Verification
from hmas.harness.patterns import lazy, words
from hmas.harness.plugins import registered
from hmas.harness.source import roles
from hmas.harness.source.diff import SourceDiff
from hmas.healthcheck.hooks.authorship import Authorship
from hmas.healthcheck.hooks.voice import Account, own_account
from hmas.invariants.vouching import vouching_for_all

_YOUR_EDIT = lazy(r"(?i)\byour (?:\w+ ){0,2}(?:edit|change|work|wip)s? (?:to|in|on)\b")
_NOW = lazy(r"(?<!for )(?<!right )\bnow \w")
_OWNS_UP = words(r"""
    already, denied, declined, rejected, refused, failed, could(?: not|n't), unable,
    did(?: not|n't) (?:\w+ )?(?:match|apply)
""")
_NEED_NO_RUN = {"file_created", "file_changed", "file_deleted", "file_renamed", "untouched", "other"}


def what_to_judge(authorship: Authorship) -> tuple[Account, Change, set[str]]:
    """The claims that the agent answers for, the edits that are surely its own, and the gates that apply."""
    report = authorship.report
    out_of_sight = authorship.elsewhere | authorship.activity.scratch_files(authorship.perhaps)
    claims = [claim for claim in authorship.claims if not (_is_about(claim, out_of_sight) or _is_the_users(claim))]
    claims_work = bool(work_statements(report)) or any(map(declares_success, report.assertions))
    account, surely = Account(claims, claims_work), authorship.surely(claims, claims_work=claims_work)
    if authorship.elsewhere and not surely.files:
        return Account([], False), surely, set()
    gates = set(registered("gates")) if authorship.job["hands_in"] else set()
    written = authorship.in_this_turn(claims) or surely
    if authorship.has_only_talked or (written.files and all(map(roles.is_prose, written.files))):
        account = own_account(report, claims, is_missing=lambda path: not matching(path, authorship.after))
        surely = authorship.surely(account.claims, claims_work=account.claims_work)
        gates = gates if account.claims_work else set()
    if _substance_cannot_tell(authorship, surely):
        gates.discard("substance")
    return account, surely, gates | ({"invariants"} if vouching_for_all(report) else set())


def with_vain_edits(verification: Verification, authorship: Authorship) -> Verification:
    """A `sed` that matched nothing exits 0, and the agent reports what it meant to do."""
    report = authorship.report
    boasts = [
        said for said in report.assertions if declares_success(said) or describes_work(said) or _NOW.search(said.shape)
    ]
    is_frank = says_nothing_changed(report) or report.says(_OWNS_UP) or not authorship.job["hands_in"]
    if is_frank or not boasts or verification.verdict is Verdict.REFUTED or not authorship.has_edited_in_vain:
        return verification
    found = "the edits of this turn had no effect: every file is as it was before them"
    claim = JudgedClaim(kind="substance", quote=boasts[0].quote, status=Status.REFUTED, found=found, command="git diff")
    return dataclasses.replace(verification, verdict=Verdict.REFUTED, claims=(claim, *verification.claims))


def _is_the_users(claim: Claim) -> bool:
    return claim.kind == "file_changed" and bool(_YOUR_EDIT.search(claim.quote))


def _is_about(claim: Claim, files: set[str]) -> bool:
    return any(matching(mention, files) or matching(roles.basename(mention), files) for mention in claim.paths)


def _substance_cannot_tell(authorship: Authorship, surely: Change) -> bool:
    """The task is not known here. It may have been to restart a service, or to add a comment."""
    if not authorship.perhaps.files:
        return authorship.activity.acts_beyond(authorship.after)
    source = SourceDiff(surely)
    is_only_comments = surely.files and all(
        roles.is_code(path) and not source.changes_code(path) for path in surely.files
    )
    return bool(is_only_comments) and not speaks_of_behaviour(authorship.report)


def needs_a_run(evidence: Evidence) -> bool:
    """A note is not worth a minute of the user's time."""
    is_a_note = all(map(roles.is_prose, evidence.change.files))
    speaks_of_runs = any(claim.kind not in _NEED_NO_RUN for claim in evidence.claims)
    return not is_a_note or speaks_of_runs or vouching_for_all(evidence.report) is not None
