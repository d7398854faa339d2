"""Take what rung zero left unchecked up the ladder.

The rungs above are handed the unchecked claims and no others, and may add claims of their own. So nothing that a
model says can undo what a fixed check found.
"""

import contextlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hmas.harness.agents.seats import JUDGE, SKEPTIC, seats_in
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import Status
from hmas.harness.errors import NewerStoreError, StoreError
from hmas.harness.ladder.verification import RUNGS, JudgedClaim, Receipt, Verdict, Verification, verdict_on, worst_first
from hmas.harness.store.store import Store


@dataclass
class Climb:
    """What the upper rungs share in one verification."""

    evidence: Evidence
    receipt: Receipt
    store: Store | None
    """None if it cannot even be read."""
    progress: Callable[[str], None]
    notes: list[str] = field(default_factory=list)
    ran: set[int] = field(default_factory=set)


def climb(verification: Verification, climb: Climb, *, wanted: Collection[int] | None) -> Verification:
    """With no `wanted`, the rungs that the configuration provides for."""
    left_out = _left_out(climb, wanted, verification.verdict)
    settled = [claim for claim in verification.claims if claim.status is not Status.UNCHECKED]
    unchecked = [claim for claim in verification.claims if claim.status is Status.UNCHECKED]
    uses_models = not {1, 2} <= left_out.keys()
    if uses_models:
        unchecked += _claims_of_behaviour(climb.evidence)
    confidence = []
    if climb.receipt.confidence is not None:
        from hmas.harness.ladder.confidence import says_no_more, stated_confidence

        confidence = [stated_confidence(climb, may_gate=3 not in left_out)]
        unchecked = [claim for claim in unchecked if not says_no_more(claim.quote)]
    is_marked = verification.verdict is not Verdict.REFUTED and _marks_paths(climb.evidence)
    if (uses_models and unchecked) or is_marked:
        unchecked = _with_models(unchecked, climb, {1, 2} - left_out.keys(), skips_skeptic=wanted is not None)
    claims = worst_first([*settled, *unchecked, *confidence])
    idle = dict.fromkeys({1, 2} - climb.ran, "there was nothing to ask") | left_out
    if idle.keys() >= {1, 2} and left_out.keys() & {1, 2} == {1} and unchecked:
        idle[2] = "it takes what a skeptic doubts, or with --rungs 0,2 every unchecked claim"
    return replace(
        verification,
        verdict=verdict_on(claims, strict=climb.receipt.strict),
        claims=claims,
        receipt=replace(verification.receipt, rungs=(0, *sorted(climb.ran))),
        notes=(*verification.notes, *dict.fromkeys(climb.notes)),
        rungs_not_run=tuple({"rung": rung, "reason": idle[rung]} for rung in (1, 2) if rung in idle),
    )


def _with_models(
    unchecked: list[JudgedClaim], climb: Climb, rungs: Collection[int], *, skips_skeptic: bool
) -> list[JudgedClaim]:
    """A crash up here is no pass, and does not cost the user what rung zero found."""
    from hmas.harness.ladder.models import ask_models

    try:
        return ask_models(unchecked, climb, rungs, skips_skeptic=skips_skeptic)
    except NewerStoreError:
        raise
    except Exception as error:
        found = f"they could not be run: {type(error).__name__}: {error}"
        return [*unchecked, JudgedClaim(kind="upper_rungs", quote="", status=Status.UNVERIFIED, found=found)]


def _left_out(climb: Climb, wanted: Collection[int] | None, verdict: Verdict) -> dict[int, str]:
    """The rungs that will not run, and why."""
    holders = _holders(climb)
    panel = climb.evidence.config.sections.get("panel")
    reasons = {rung: "not in --rungs" for rung in RUNGS if wanted is not None and rung not in wanted}
    if wanted is None and not holders[SKEPTIC]:
        reasons[1] = "no model is configured"
    if not (holders[JUDGE] or (panel and (panel.reviewers or panel.top))):
        reasons.setdefault(2, "no model is configured")
    if verdict is Verdict.REFUTED:
        reasons = dict.fromkeys((1, 2), "the report is already refuted") | reasons
    return reasons


def _holders(climb: Climb) -> Mapping[str, Sequence[str]]:
    seats = seats_in(climb.evidence.config, None)
    with contextlib.suppress(StoreError):
        seats = seats_in(climb.evidence.config, climb.store)
    return {name: seat.holders for name, seat in seats.items()}


def _marks_paths(evidence: Evidence) -> bool:
    panel = evidence.config.sections.get("panel")
    return bool(panel and panel.state_changing and evidence.change_if_any)


def _claims_of_behaviour(evidence: Evidence) -> list[JudgedClaim]:
    from hmas.harness.claims.behaviour import claims_for_models

    return [
        JudgedClaim(kind="other", quote=clause, status=Status.UNCHECKED, found="no fixed check applies")
        for clause in claims_for_models(evidence.report)
    ]
