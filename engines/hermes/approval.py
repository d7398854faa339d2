"""A person's word on a proposal: a signature on its hash, which ends when the proposal expires."""

from dataclasses import dataclass
from datetime import UTC
from typing import Literal

from hmas.engines.hermes.proposals import Filed
from hmas.engines.hermes.risk.examining import require_passed
from hmas.engines.hermes.workplace import Hermes, Refused
from hmas.harness.approval.approvals import Approval, Request, is_signed
from hmas.harness.approval.signers import Signer
from hmas.harness.errors import InputError
from hmas.harness.text import shortened

Status = Literal["waiting", "approved", "rejected", "withdrawn", "expired"]

_LONGEST_REASON = 500


@dataclass(frozen=True)
class Decision:
    status: Status
    words: str


def decision_on(hermes: Hermes, filed: Filed) -> Decision:
    """An approval counts only with a listed signer's signature. A rejection counts whoever wrote it."""
    rows = hermes.store.rows("SELECT * FROM proposal_decisions WHERE proposal = ? ORDER BY id", [filed.id])
    for row in (each for each in rows if each["decision"] != "approve"):
        if row["decision"] == "withdraw":
            return Decision("withdrawn", "it was withdrawn")
        return Decision("rejected", f"{row['signer']} rejected it: {row['summary']}")
    end = f"{filed.proposal.expires.astimezone(UTC):%Y-%m-%d %H:%M}Z"
    if hermes.now >= filed.proposal.expires:
        return Decision("expired", f"it expired at {end}")
    for row in (each for each in rows if is_signed(_request(filed, "approve", each["summary"]), each, hermes.signers)):
        return Decision("approved", f"{row['signer']} approved it, until {end}")
    return Decision("waiting", f"it waits for a person until {end}")


def check_approvable(hermes: Hermes, filed: Filed) -> None:
    _check_unused(hermes, filed)
    if (decision := decision_on(hermes, filed)).status != "waiting":
        raise Refused(f"Proposal {filed.id} cannot be approved: {decision.words}.")
    require_passed(hermes, filed)


def approve(hermes: Hermes, filed: Filed, signer: Signer) -> Approval:
    check_approvable(hermes, filed)
    return _record(hermes, filed, "approve", " ".join(map(str.strip, filed.proposal.lines())), signer)


def reject(hermes: Hermes, filed: Filed, reason: str, signer: Signer) -> Approval:
    """It also takes back an approval whose order the venue has not acknowledged."""
    if not reason.strip():
        raise InputError("Give a --reason: the next ideas are chosen with it.")
    if hermes.store.rows("SELECT 1 FROM order_reports WHERE key = ?", [filed.hash]):
        _check_unused(hermes, filed)
    if (decision := decision_on(hermes, filed)).status == "rejected":
        raise Refused(f"Proposal {filed.id} is closed: {decision.words}")
    return _record(
        hermes, filed, "reject", shortened(hermes.project.router().redactor.text(reason), _LONGEST_REASON), signer
    )


def withdraw(hermes: Hermes, filed: Filed) -> None:
    """It needs no signature, since it can only stop a trade."""
    if not is_used(hermes, filed) and decision_on(hermes, filed).status in ("waiting", "approved"):
        hermes.store.append("proposal_decisions", {"proposal": filed.id, "decision": "withdraw"})


def is_used(hermes: Hermes, filed: Filed) -> bool:
    return bool(hermes.store.rows("SELECT 1 FROM venue_orders WHERE key = ?", [filed.hash]))


def _check_unused(hermes: Hermes, filed: Filed) -> None:
    if is_used(hermes, filed):
        raise Refused(f"Proposal {filed.id} has become an order. `hmas hermes show {filed.id}` has what came of it.")


def _request(filed: Filed, decision: str, summary: str) -> Request:
    """Stored signatures depend on this form: it can never change."""
    return Request(f"{decision}-trade", f"proposal {filed.id}", summary, filed.hash)


def _record(hermes: Hermes, filed: Filed, decision: str, summary: str, signer: Signer) -> Approval:
    approval = Approval.of(_request(filed, decision, summary), signer)
    hermes.store.append(
        "proposal_decisions", {"proposal": filed.id, "decision": decision, "summary": summary, **approval.columns}
    )
    return approval
