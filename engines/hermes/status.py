"""Where each proposal stands. The fields are keys of `--json`."""

from dataclasses import dataclass

from hmas.engines.hermes.approval import decision_on, is_used
from hmas.engines.hermes.execution.reconciling import last_report
from hmas.engines.hermes.proposals import Filed, filed
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.ledger.model import Leg

DUE = ("approved", "ordered", "working")
"""These have work left for the executor."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    id: int
    kind: str
    subject: str
    hash: str
    title: str
    status: str
    reason: str
    fills: tuple[Leg, ...]


def standing_of(hermes: Hermes, proposal: Filed) -> Standing:
    status: str
    if report := last_report(hermes.store, proposal.hash):
        status, reason = "unfilled" if report.status == "rejected" else report.status, report.reason
    elif is_used(hermes, proposal):
        status, reason = "ordered", "the venue has not been heard on it"
    else:
        status, reason = (decision := decision_on(hermes, proposal)).status, decision.words
    return Standing(
        id=proposal.id,
        kind=proposal.proposal.kind,
        subject=proposal.proposal.subject,
        hash=proposal.hash,
        title=next(proposal.proposal.lines()),
        status=status,
        reason=reason,
        fills=report.fills if report else (),
    )


def standings(hermes: Hermes, most: int = -1) -> list[Standing]:
    """The newest first."""
    ids = hermes.store.rows("SELECT id FROM proposals ORDER BY id DESC LIMIT ?", [most])
    return [standing_of(hermes, filed(hermes.store, id)) for (id,) in ids]
