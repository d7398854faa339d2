"""Who holds each seat: those of `[seats]`, until a change is recorded."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.config import Config
from hmas.harness.errors import InputError
from hmas.harness.store.location import DATABASE
from hmas.harness.store.store import Record, Store

SKEPTIC, JUDGE, CODER = "skeptic", "judge", "coder"

_LATEST = "SELECT * FROM seat_changes WHERE id IN (SELECT max(id) FROM seat_changes GROUP BY seat)"


@dataclass(frozen=True)
class Seat:
    name: str
    holders: tuple[str, ...]
    since: str | None = None
    """When the change was recorded; None while the configuration's holders sit."""
    reason: str | None = None


def seats_in(config: Config, store: Store | None) -> dict[str, Seat]:
    first: dict[str, tuple[str, ...]] = config.section("seats", {})
    seats = {name: Seat(name, first.get(name, ())) for name in (SKEPTIC, JUDGE, CODER, *first)}
    for row in store.rows(_LATEST) if store else ():
        if row["holders"] is not None:
            seats[row["seat"]] = Seat(row["seat"], tuple(json.loads(row["holders"])), row["at"], row["reason"])
    return seats


def current_seats(config: Config, folder: Path) -> dict[str, Seat]:
    """`folder` is the store's."""
    if not (folder / DATABASE).exists():
        return seats_in(config, None)
    with Store.open_for_reading(folder) as store:
        return seats_in(config, store)


def set_seat(store: Store, seat: str, holders: Sequence[str], *, by: str, reason: str | None = None) -> None:
    def change() -> Iterator[Record]:
        last = _last_change(store, seat)
        row = {"seat": seat, "event": "set", "reason": reason, "changed_by": by}
        yield (
            "seat_changes",
            {**row, "holders": json.dumps(list(holders)), "previous": last["id"] if last else None},
            {},
        )

    store.append_all(change())


def roll_back(store: Store, seat: str, *, by: str, reason: str | None = None) -> None:
    """Undo the last change that still stands. Each rollback goes one further back, at last to the configuration."""

    def change() -> Iterator[Record]:
        last = _last_change(store, seat)
        if last is None or last["holders"] is None:
            raise InputError(f"The seat {seat} has no change to roll back: its holders are those of [seats].")
        row = {"seat": seat, "event": "rollback", "reason": reason, "changed_by": by}
        for earlier in store.rows("SELECT * FROM seat_changes WHERE id = ?", [last["previous"]]):
            row |= {"holders": earlier["holders"], "previous": earlier["previous"]}
        yield "seat_changes", row, {}

    store.append_all(change())


def user_name() -> str:
    """Of whoever makes an unsigned change or decision, for the record."""
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return f"uid {os.getuid()}"


def _last_change(store: Store, seat: str) -> sqlite3.Row | None:
    return next(iter(store.rows("SELECT * FROM seat_changes WHERE seat = ? ORDER BY id DESC LIMIT 1", [seat])), None)
