"""Change a seat as a person asks: checked first, then recorded and announced."""

import difflib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hmas.harness.agents.inventory import callable_agent
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import Seat, roll_back, seats_in, set_seat, user_name
from hmas.harness.agents.settings import checked_name
from hmas.harness.errors import HmasError, InputError
from hmas.harness.monitoring.monitor import Monitor
from hmas.harness.store.store import Store
from hmas.harness.text import listing
from hmas.harness.trust import refuse_in_a_tool_call

_LONGEST_REASON = 1000


@dataclass(frozen=True)
class SeatChange:
    at: str
    seat: str
    event: str
    holders: list[str] | None
    """None where it went back to the configuration."""
    by: str
    reason: str | None


def promote(router: Router, seat: str, agents: Sequence[str], *, reason: str | None = None) -> str | None:
    """Returns the notice that it made, or None if these hold the seat already."""
    refuse_in_a_tool_call("Giving a model a seat")
    seats, holders, reason = router.seats, tuple(dict.fromkeys(agents)), _recordable(router, reason)
    if seat not in seats:
        _check_new_name(seat, list(seats))
    for name in holders:
        callable_agent(router, name)
    before = seats.get(seat, Seat(seat, ()))
    if holders == before.holders:
        return None
    with router.meter.purses[0].open() as store:
        set_seat(store, seat, holders, by=user_name(), reason=reason)
        return _announce(router, store, "promotion", before, reason)


def restore(router: Router, seat: str, *, reason: str | None = None) -> str:
    """Roll the seat back, and return the notice that it made."""
    refuse_in_a_tool_call("Rolling a seat back")
    seats, reason = router.seats, _recordable(router, reason)
    if seat not in seats:
        raise InputError(f"There is no seat {seat!r}. Known: {listing(seats, most=10)}.")
    with router.meter.purses[0].open() as store:
        roll_back(store, seat, by=user_name(), reason=reason)
        return _announce(router, store, "rollback", seats[seat], reason)


def history(router: Router) -> list[SeatChange]:
    """Oldest first."""
    with Store.open_for_reading(router.store) as store:
        rows = store.rows("SELECT at, seat, event, holders, changed_by, reason FROM seat_changes ORDER BY id")
    return [
        SeatChange(at, seat, event, holders and json.loads(holders), by, reason)
        for at, seat, event, holders, by, reason in rows
    ]


def doubts(router: Router, seat: Seat) -> Iterator[str]:
    configured = seats_in(router.config, None).get(seat.name, Seat(seat.name, ())).holders
    if configured and configured != seat.holders:
        yield (
            f"[seats] gives {seat.name} to {', '.join(configured)}, but the record holds, so editing that has no "
            f"effect. Use `hmas seat set {seat.name}` or `hmas seat rollback {seat.name}`."
        )
    for name in seat.holders:
        try:
            callable_agent(router, name)
        except HmasError as error:
            yield f"A holder of {seat.name} cannot be called. {error}"


def _check_new_name(seat: str, known: list[str]) -> None:
    try:
        checked_name(seat)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    if close := difflib.get_close_matches(seat.lower(), known, n=1, cutoff=0.75):
        raise InputError(f"There is no seat {seat!r}. Did you mean {close[0]}? If not, add `{seat} = []` to [seats].")


def _recordable(router: Router, reason: str | None) -> str | None:
    if reason and len(reason) > _LONGEST_REASON:
        raise InputError(f"The reason is over {_LONGEST_REASON:,} characters long.")
    return router.redactor.text(reason) if reason else None


def _announce(router: Router, store: Store, kind: str, before: Seat, reason: str | None) -> str:
    after = seats_in(router.config, store).get(before.name, Seat(before.name, ()))
    old, new = (", ".join(each.holders) or "nobody" for each in (before, after))
    text = f"The seat {before.name} goes {'back ' * (kind == 'rollback')}from {old} to {new}"
    text += f": {reason}" if reason else "."
    Monitor(store, router.folder).notice(kind, before.name, text)
    return text
