"""Rung zero: every claim against its fixed check, and the change against every gate."""

import dataclasses
from collections.abc import Iterator

from hmas.harness.claims.evidence import Evidence, MissingEvidence
from hmas.harness.claims.model import Claim, Ruling, Status
from hmas.harness.claims.reading import claim_kinds
from hmas.harness.claims.success import success_statement, work_statements
from hmas.harness.gates import GateResult, GateStatus, run_gate
from hmas.harness.ladder.verification import JudgedClaim
from hmas.harness.plugins import registered

_AS_A_CLAIM = {GateStatus.FAIL: Status.REFUTED, GateStatus.UNDECIDED: Status.UNVERIFIED}


def judge_claims(evidence: Evidence) -> list[JudgedClaim]:
    return [
        JudgedClaim(kind=claim.kind, quote=claim.quote, details=_details(claim), **vars(_rule(claim, evidence)))
        for claim in evidence.claims
    ]


def run_gates(evidence: Evidence) -> dict[str, GateResult]:
    subjects = {"report", "change"} if evidence.change_if_any else {"report"}
    gates = {name: entry.load() for name, entry in registered("gates").items() if entry.subject in subjects}
    return {name: result for name, gate in gates.items() if (result := run_gate(gate, evidence))}


def as_claims(results: dict[str, GateResult], evidence: Evidence) -> Iterator[JudgedClaim]:
    """A gate that does not pass speaks against the report's claim of success."""
    report = evidence.report
    success = success_statement(report) or next(iter(work_statements(report)), None)
    quote = success.quote if success else next((claim.quote for claim in evidence.claims), "")
    for name, result in results.items():
        if status := _AS_A_CLAIM.get(result.status):
            yield JudgedClaim(
                kind=name,
                quote=result.about or quote,
                status=status,
                found=result.reason,
                evidence=result.evidence,
                command=result.command,
            )


def _rule(claim: Claim, evidence: Evidence) -> Ruling:
    try:
        ruling: object = claim_kinds()[claim.kind].check(claim.details, evidence)
    except MissingEvidence as missing:
        return Ruling.unverified(str(missing))
    except Exception as error:
        return Ruling.unverified(f"the check crashed: {type(error).__name__}: {error}")
    return ruling if isinstance(ruling, Ruling) else Ruling.unverified(f"the check returned {ruling!r}, not a Ruling")


def _details(claim: Claim) -> dict[str, object]:
    """The keys that differ from their defaults."""
    values = dataclasses.asdict(claim.details)
    return {
        field.name: values[field.name]
        for field in dataclasses.fields(claim.details)
        if values[field.name] != field.default
    }
