"""Every check on a proposal. Anything short of a pass refuses it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hmas.engines.desk.report.numbers import wrong_numbers
from hmas.engines.hermes.attesting import attest
from hmas.engines.hermes.proposals import Filed, Proposal, order_leg
from hmas.engines.hermes.risk.exposure import exposure_of
from hmas.engines.hermes.risk.gates import Exposure
from hmas.engines.hermes.workplace import Hermes, Refused
from hmas.harness.gates import GateResult, GateStatus, conjunction, run_gate
from hmas.harness.plugins import registered


@dataclass(frozen=True)
class Finding:
    gate: str
    status: GateStatus
    reason: str


def finding(gate: str, result: GateResult) -> Finding:
    return Finding(gate, result.status, result.reason)


def verdict(findings: Iterable[Finding]) -> GateResult:
    joined = conjunction(GateResult(each.status, each.reason) for each in findings)
    return GateResult(joined.status, "; ".join(dict.fromkeys(joined.reason.split("; "))))


def risk_findings(hermes: Hermes, exposure: Exposure) -> Iterator[Finding]:
    for name, entry in registered("gates").items():
        if entry.subject == "proposal" and (result := run_gate(entry.load(), exposure)):
            hermes.monitor.gate(name, result.status)
            yield finding(name, result)


def stray_numbers(proposal: Proposal) -> GateResult:
    """Those of its order, and those of its prose."""
    if (receipt := proposal.receipt) is None:
        return GateResult.failed("it has no receipt")
    plan = receipt.plan
    attested = (
        tuple(order_leg(leg, plan.multiplier) for leg in plan.legs),
        receipt.parameters.lots,
        plan.underlying,
        plan.as_of,
    )
    if (proposal.legs, proposal.lots, proposal.subject, proposal.as_of) != attested:
        return GateResult.failed("its order is not the one in the receipt")
    for stray in wrong_numbers(proposal.rationale, receipt.quotable):
        return GateResult.failed(f"it has a number that is not in the receipt: {stray.rstrip('.')}")
    return GateResult.passed("each of its numbers is in the receipt")


def examine(hermes: Hermes, filed: Filed) -> list[Finding]:
    proposal, findings = filed.proposal, []
    if proposal.kind == "open":
        findings.append(finding("numbers", stray_numbers(proposal)))
    if proposal.receipt:
        findings.append(finding("attestation", attest(hermes, proposal.receipt)))
    return [*findings, *risk_findings(hermes, exposure_of(hermes, filed))]


def require_passed(hermes: Hermes, filed: Filed) -> list[Finding]:
    if (result := verdict(findings := examine(hermes, filed))).status is not GateStatus.PASS:
        raise Refused(f"Proposal {filed.id} is refused: {result.reason}.")
    return findings
