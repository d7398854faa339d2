"""Who the incumbent is, and giving its seat to the winner."""

from collections.abc import Sequence
from dataclasses import replace

from hmas.batteries.grading import Outcome
from hmas.crucible.model import BakeOff, Decision
from hmas.crucible.rule import percent
from hmas.harness.agents import seating
from hmas.harness.agents.router import Router
from hmas.harness.errors import InputError
from hmas.harness.text import listing


def incumbent_of(router: Router, named: str | None, seat: str | None) -> str:
    """Of a seat with several holders, it is the one that is asked first, unless another is named."""
    if seat is None:
        if named is None:
            raise InputError("Name the incumbent, with --incumbent AGENT or --seat ROLE.")
        return named
    if seat not in router.seats:
        raise InputError(f"There is no seat {seat!r}. Known: {listing(router.seats, most=10)}.")
    if not (holders := [spec.name for spec in router.holders(seat)]):
        raise InputError(f"Nobody holds the seat {seat}. Give it a first holder: hmas seat set {seat} AGENT")
    if named is not None and named not in holders:
        raise InputError(f"{named} does not hold the seat {seat}; {listing(holders)} does. Leave --incumbent out.")
    return named or holders[0]


def with_seat_moved(bakeoff: BakeOff, router: Router) -> BakeOff:
    """Of several that are promoted, it goes to the one whose gap is surely the largest."""
    promoted = [each for each in bakeoff.comparisons if each.decision is Decision.PROMOTE]
    if not (promoted and (seat := bakeoff.seat)):
        return bakeoff
    won, holders = max(promoted, key=lambda each: each.interval[0]), router.seats[seat].holders
    if obstacle := _obstacle(bakeoff, holders, router):
        return replace(bakeoff, warnings=(*bakeoff.warnings, f"The seat {seat} was not moved: {obstacle}."))
    low, high = (f"{end * 100:+.1f}" for end in won.interval)
    evidence = f"{(won.gap or 0) * 100:+.1f} points ({low} to {high}) on {won.tasks_paired} tasks"
    reason = f"bake-off {bakeoff.id}: {evidence}, at a level of {percent(won.level)}"
    seating.promote(
        router, seat, [won.challenger if name == won.incumbent else name for name in holders], reason=reason
    )
    return replace(bakeoff, seated=won.challenger)


def _obstacle(bakeoff: BakeOff, holders: Sequence[str], router: Router) -> str | None:
    incumbent, earlier = bakeoff.candidates[0], (each for each in seating.history(router) if each.seat == bakeoff.seat)
    if any((change.reason or "").startswith(f"bake-off {bakeoff.id}:") for change in earlier):
        return "this bake-off moved it once, and that was undone. To move it again, use `hmas seat set`"
    if incumbent.name not in holders:
        return f"{incumbent.name} left it during the run"
    if not any(count for name, count in incumbent.outcomes.items() if name not in (Outcome.TIMED_OUT, Outcome.MISSING)):
        return f"{incumbent.name} never answered in time, so its server may have hung"
    return None
