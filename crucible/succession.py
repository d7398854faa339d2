"""Who the incumbent is, and giving its seat to the winner."""

from collections.abc import Sequence

from hmas.crucible.model import Comparison, Decision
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


def winner(comparisons: Sequence[Comparison]) -> Comparison | None:
    """Of several that are promoted, the one whose gap is surely the largest."""
    promoted = (each for each in comparisons if each.decision is Decision.PROMOTE)
    return max(promoted, key=lambda each: each.interval[0], default=None)


def hand_over(router: Router, seat: str, won: Comparison, bakeoff: int) -> None:
    holders = [won.challenger if name == won.incumbent else name for name in router.seats[seat].holders]
    low, high = (f"{end * 100:+.1f}" for end in won.interval)
    evidence = f"{(won.gap or 0) * 100:+.1f} points ({low} to {high}) on {won.tasks_paired} tasks"
    seating.promote(router, seat, holders, reason=f"bake-off {bakeoff}: {evidence}, at a level of {percent(won.level)}")
