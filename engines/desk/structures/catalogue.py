"""The 23 structures. Strikes are given as distances from the spot, in expected moves."""

import difflib
import re
from dataclasses import dataclass
from typing import Literal

from hmas.harness.errors import InputError


@dataclass(frozen=True)
class Slot:
    quantity: int
    kind: Literal["call", "put", "stock"]
    moves: float = 0
    is_far: bool = False


def _calls(*legs: tuple[int, float]) -> tuple[Slot, ...]:
    return tuple(Slot(quantity, "call", moves) for quantity, moves in legs)


def _puts(*legs: tuple[int, float]) -> tuple[Slot, ...]:
    return tuple(Slot(quantity, "put", moves) for quantity, moves in legs)


_STOCK = Slot(1, "stock")

STRUCTURES = {
    "long_call": _calls((1, 0)),
    "long_put": _puts((1, 0)),
    "bull_call_spread": _calls((1, 0), (-1, 1)),
    "bear_put_spread": _puts((-1, -1), (1, 0)),
    "bull_put_spread": _puts((1, -1), (-1, -0.5)),
    "bear_call_spread": _calls((-1, 0.5), (1, 1)),
    "cash_secured_put": _puts((-1, -0.5)),
    "covered_call": (_STOCK, *_calls((-1, 0.5))),
    "protective_put": (_STOCK, *_puts((1, -0.5))),
    "straddle": _puts((1, 0)) + _calls((1, 0)),
    "strangle": _puts((1, -0.5)) + _calls((1, 0.5)),
    "iron_condor": _puts((1, -1.5), (-1, -1)) + _calls((-1, 1), (1, 1.5)),
    "iron_butterfly": _puts((1, -1), (-1, 0)) + _calls((-1, 0), (1, 1)),
    "long_call_butterfly": _calls((1, -1), (-2, 0), (1, 1)),
    "ratio_spread": _calls((1, 0), (-2, 1)),
    "broken_wing_butterfly": _calls((1, -0.5), (-2, 0), (1, 1)),
    "jade_lizard": _puts((-1, -0.5)) + _calls((-1, 0.5), (1, 0.7)),
    "call_calendar": (*_calls((-1, 0)), Slot(1, "call", is_far=True)),
    "put_calendar": (*_puts((-1, 0)), Slot(1, "put", is_far=True)),
    "call_diagonal": (*_calls((-1, 0.5)), Slot(1, "call", is_far=True)),
    "put_diagonal": (*_puts((-1, -0.5)), Slot(1, "put", is_far=True)),
    "call_ratio_diagonal": (*_calls((-1, 0.5)), Slot(2, "call", is_far=True)),
    "put_ratio_diagonal": (*_puts((-1, -0.5)), Slot(2, "put", is_far=True)),
}
EQUAL_WINGS = ("iron_butterfly", "long_call_butterfly")


def structure_named(text: str) -> str:
    """Its words may come in any order, and `long` and `spread` may be left out or added."""
    found = next((name for name in STRUCTURES if _words(name) == _words(text)), None)
    # A long put spread is no long put.
    if found and (len(STRUCTURES[found]) > 1 or "spread" not in text.lower()):
        return found
    close = difflib.get_close_matches(text.lower()[:60], STRUCTURES, n=3)
    hint = f"Did you mean {' or '.join(close)}?" if close else f"There are: {', '.join(STRUCTURES)}."
    raise InputError(f"There is no structure {text!r:.60}. {hint}")


def _words(name: str) -> list[str]:
    return sorted(word for word in re.split(r"[\W_]+", name.lower()) if word not in ("long", "spread", ""))
