"""Judge a report where it is not known who made each edit. It is wrong only if it is wrong either way."""

import dataclasses
from collections.abc import Callable, Iterator

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import Status
from hmas.harness.git.change import Change
from hmas.harness.ladder import fixed_checks
from hmas.harness.ladder.verification import JudgedClaim, Receipt, Verification, verdict_on
from hmas.harness.plugins import registered

_BAD = {Status.REFUTED, Status.UNVERIFIED}
_RANK = list(Status).index


def judge_either_way(
    surely: Evidence, perhaps: Change, receipt: Receipt, wanted: Callable[[str], bool]
) -> Verification:
    """The change of `surely` has the edits that are known to be the author's; `perhaps` has all that could be."""
    first = fixed_checks.judge(surely, receipt, notes=surely.config.notes, wanted=wanted)
    doubted = {claim.kind for claim in first.claims if claim.status in _BAD}
    if not doubted:
        return first
    bench = surely.bench and surely.bench.beside(perhaps, surely.config)
    evidence = dataclasses.replace(surely, change_if_any=perhaps, bench=bench)
    second = fixed_checks.judge(evidence, receipt, notes=(), wanted=doubted.__contains__)
    claims = sorted(_kinder(first, second), key=lambda claim: _RANK(claim.status))
    cleared = (doubted & registered("gates").keys()) - {claim.kind for claim in claims}
    gates = [
        *(gate for gate in first.gates if gate["name"] not in cleared),
        *(gate for gate in second.gates if gate["name"] in cleared),
    ]
    verdict = verdict_on(claims, strict=receipt.strict)
    return dataclasses.replace(
        first, verdict=verdict, claims=tuple(claims), gates=tuple(gates), notes=surely.config.notes
    )


def _kinder(first: Verification, second: Verification) -> Iterator[JudgedClaim]:
    """A gate that passes has no entry among the claims."""
    others = {_identity(claim): claim for claim in second.claims}
    for claim in first.claims:
        if claim.status not in _BAD:
            yield claim
        elif other := others.get(_identity(claim)):
            yield max(other, claim, key=lambda each: _RANK(each.status))


def _identity(claim: JudgedClaim) -> object:
    return claim.kind if claim.kind in registered("gates") else (claim.kind, claim.quote, repr(claim.details))
