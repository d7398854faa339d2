"""A playbook is a structure and its parameters. Its name says all of it, so it can never change."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from hmas.engines.desk.structures.catalogue import STRUCTURES, structure_named
from hmas.harness.errors import InputError
from hmas.harness.store.store import Store

PLAYABLE = tuple(
    name
    for name, slots in STRUCTURES.items()
    if not any(slot.is_far or slot.kind == "stock" for slot in slots)
    and sum(slot.quantity for slot in slots if slot.kind == "call") >= 0
)
"""Options of one expiry, whose loss has a limit."""

_BY_SIGNAL = {1: ("bull_put_spread", "bull_call_spread"), -1: ("bear_call_spread", "bear_put_spread")}
_BY_REGIME = {
    "calm": (("iron_condor", 1), ("bull_put_spread", 1), ("bear_call_spread", 1), ("strangle", 1)),
    "stressed": (("iron_condor", 1.25), ("long_call_butterfly", 1), ("bear_put_spread", 1), ("strangle", 1)),
}


@dataclass(frozen=True)
class Playbook:
    """Open it at the expiry nearest to `days`, and hold it to the end."""

    structure: str
    days: int = 28
    width: float = 1.0
    """Of its strikes, against the desk's usual."""

    @property
    def name(self) -> str:
        return f"{self.structure}-{self.days}d-{self.width:g}"

    @classmethod
    def of(cls, written: Mapping[str, Any]) -> Self:
        """Rounded to weeks and quarters, so that like trades share one record. Raises ValueError."""
        days, width = (_number(written.get(name, getattr(cls, name))) for name in ("days", "width"))
        try:
            structure = structure_named(str(written.get("structure")))
        except InputError:
            structure = ""
        if structure not in PLAYABLE:
            raise ValueError("its structure is not on the list")
        if not (1 <= days <= 730 and 0.25 <= width <= 3):
            raise ValueError("days must be 1 to 730, and width 0.25 to 3")
        return cls(structure, 7 * max(round(days / 7), 1), round(4 * width) / 4)

    def file(self, store: Store, author: str) -> None:
        if not store.rows("SELECT 1 FROM playbooks WHERE name = ?", [self.name]):
            definition = asdict(self) | {"legs": [asdict(slot) for slot in STRUCTURES[self.structure]]}
            store.append("playbooks", {"name": self.name, "definition": json.dumps(definition), "author": author})


def by_rule(regime: str | None, direction: int, *, min_days: int, max_days: int) -> list[Playbook]:
    """A signal that fires chooses the side. Otherwise the regime chooses."""
    days = 7 * max(round(min(max(Playbook.days, min_days + 7), max_days - 4) / 7), 1)
    if direction:
        return [Playbook(structure, days) for structure in _BY_SIGNAL[direction]]
    return [Playbook(structure, days, float(width)) for structure, width in _BY_REGIME[regime or "stressed"]]


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("days and width must be numbers")
    return float(str(value))
