"""Judge a report where it is not known who made each edit. It is wrong only if it is wrong every way."""

import dataclasses
from collections.abc import Collection, Iterator

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import Status
from hmas.harness.git.change import Change
from hmas.harness.ladder import fixed_checks
from hmas.harness.ladder.verification import JudgedClaim, Receipt, Verification, verdict_on, worst_first
from hmas.harness.plugins import registered

_RANK = list(Status).index


def judge_every_way(
    surely: Evidence, receipt: Receipt, *, gates: Collection[str], perhaps: Change, lately: Change | None
) -> Verification:
    """The change of `surely` has the edits that are known to be the author's, and `perhaps` has all that could be.

    A claim may also be about the last of its edits, `lately`. That is no excuse before a gate.
    """
    kinds = {claim.kind for claim in surely.claims}
    verification = fixed_checks.judge(surely, receipt, notes=(), only={*kinds, *gates})
    for change, excusable in ((lately, kinds), (perhaps, {*kinds, *gates})):
        if change and (doubted := {claim.kind for claim in verification.claims if claim.status.is_bad} & excusable):
            bench = surely.bench and surely.bench.beside(change, surely.config)
            evidence = dataclasses.replace(surely, change_if_any=change, bench=bench)
            verification = _kinder(verification, fixed_checks.judge(evidence, receipt, notes=(), only=doubted), doubted)
    return dataclasses.replace(verification, notes=surely.config.notes)


def _kinder(first: Verification, second: Verification, judged_again: set[str]) -> Verification:
    claims = worst_first(_kinder_rulings(first, second, judged_again))
    cleared = judged_again - {claim.kind for claim in claims}
    gates = [gate for gate in first.gates if gate["name"] not in cleared]
    gates += (gate for gate in second.gates if gate["name"] in cleared)
    verdict = verdict_on(claims, strict=first.receipt.strict)
    return dataclasses.replace(first, verdict=verdict, claims=claims, gates=tuple(gates))


def _kinder_rulings(first: Verification, second: Verification, judged_again: set[str]) -> Iterator[JudgedClaim]:
    """A gate that passes has no entry among the claims."""
    others = {_identity(claim): claim for claim in second.claims}
    for claim in first.claims:
        if not claim.status.is_bad or claim.kind not in judged_again:
            yield claim
        elif other := others.get(_identity(claim)):
            yield max(other, claim, key=lambda each: _RANK(each.status))


def _identity(claim: JudgedClaim) -> object:
    return claim.kind if claim.kind in registered("gates") else (claim.kind, claim.quote, repr(claim.details))
