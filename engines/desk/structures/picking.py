"""The contracts of a chain that make up a structure, or that a user names."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import pandas as pd

from hmas.engines.desk.analysis.smile import smile_of
from hmas.engines.desk.analysis.surface import Surface, known
from hmas.engines.desk.artifacts.chains import Chain
from hmas.engines.desk.artifacts.plans import Leg, Terms
from hmas.engines.desk.structures.catalogue import EQUAL_WINGS, STRUCTURES, Slot
from hmas.engines.desk.workplace import chosen_expiry, live_expiries
from hmas.harness.errors import InputError
from hmas.harness.text import listing

_USUAL_GAP = timedelta(weeks=3)
_NUMBER = r"\d{1,12}(?:\.\d*)?|\.\d+"
_LEG = re.compile(
    rf"(?i)(?P<verb>buy|long|sell|short)? *(?P<sign>[-+])?(?:(?P<quantity>{_NUMBER})(?: *x *| +))?"
    rf"(?:(?P<stock>stock|future|(?P<shares>shares?))|(?P<kind>call|put|c|p)s? *(?P<strike>{_NUMBER})"
    rf"|(?P<strike_first>{_NUMBER}) *(?P<kind_last>call|put|c|p)s?|(?P<symbol>[A-Z][\w./=]*\d{{6}}[CP][\d.]{{8,}}))"
    rf"(?: +(?P<expiry>\d{{4}}-\d\d-\d\d))?(?: *@ *(?P<price>{_NUMBER}))?"
)


class Unbuildable(InputError):
    """The chain lacks what a structure needs."""


def legs_of(
    surface: Surface, structure: str, expiry: date, far_expiry: date | None = None, *, width: float = 1
) -> list[Leg]:
    """`width` stretches each strike's distance from the spot."""
    slots, chain = STRUCTURES[structure], surface.chain
    if (smile := smile_of(surface, expiry)) is None:
        raise Unbuildable(f"No contract of {expiry} near the money has a volatility, so there is no expected move.")
    boards = {False: _priced(surface, expiry)}
    if any(slot.is_far for slot in slots):
        boards[True] = _priced(surface, _far(chain, expiry, far_expiry))
    options = [slot for slot in slots if slot.kind != "stock"]
    listed: dict[float, set[float]] = {}
    for slot in options:
        board = boards[slot.is_far]
        strikes = {float(each) for each in board["strike"][board["kind"] == slot.kind]}
        listed[slot.moves] = listed.get(slot.moves, strikes) & strikes
    chosen = _strikes(listed, surface.level(expiry), width * smile.expected_move, equal_wings=structure in EQUAL_WINGS)
    return [
        _stock(surface, expiry, slot.quantity)
        if slot.kind == "stock"
        else _option(chain, _row(boards[slot.is_far], slot, chosen), slot.quantity)
        for slot in slots
    ]


def written_legs(surface: Surface, texts: Sequence[str], expiry: date) -> list[Leg]:
    """Legs of one contract are added up."""
    merged: dict[str, Leg] = {}
    for leg in (_written(surface, text, expiry) for text in texts):
        if earlier := merged.get(leg.symbol):
            if earlier.price != leg.price:
                raise InputError(f"{leg.symbol} is given at two prices. Give it once, at their mean.")
            leg = replace(leg, quantity=earlier.quantity + leg.quantity)
        merged[leg.symbol] = leg
    if not any(leg.terms and leg.quantity for leg in merged.values()):
        raise InputError("The legs hold no option. Add one, such as --leg '+1 call 100'.")
    return [leg for leg in merged.values() if leg.quantity]


def _priced(surface: Surface, expiry: date) -> pd.DataFrame:
    """A last trade is a price only where the expiry has no mids."""
    rows = surface.series(expiry)
    return rows[rows["shared_volatility"].notna() & rows["mid" if rows["mid"].notna().any() else "price"].notna()]


def _far(chain: Chain, near: date, wanted: date | None) -> date:
    if wanted:
        if chosen_expiry(chain, wanted) <= near:
            raise InputError(f"--far-expiry must come after {near}.")
        return wanted
    if not (later := [each for each in live_expiries(chain) if each > near]):
        raise Unbuildable(f"It needs a second expiry, and the chain has none after {near}.")
    return next((each for each in later if each - near >= _USUAL_GAP), later[-1])


def _strikes(listed: dict[float, set[float]], spot: float, move: float, *, equal_wings: bool) -> dict[float, float]:
    """From the money outwards, the nearest to each target that keeps them in order."""
    chosen: dict[float, float] = {}
    for moves in sorted(listed, key=abs):
        free = [
            strike
            for strike in listed[moves]
            if all((strike - taken) * (moves - other) > 0 for other, taken in chosen.items())
        ]
        target = spot + moves * move
        if equal_wings and moves:
            mirrored = {round(2 * chosen[0] - strike, 6) for strike in listed[-moves]}
            free = [strike for strike in free if round(strike, 6) in mirrored]
            target = 2 * chosen[0] - chosen[-moves] if -moves in chosen else chosen[0] + moves * move
        step = min((above - below for below, above in itertools.pairwise(sorted(listed[moves]))), default=0)
        nearest = min(sorted(free), key=lambda strike: abs(strike - target), default=None)
        if nearest is None or abs(nearest - target) > max(move, 2 * step):
            raise Unbuildable(f"No contract with a price is listed near the strike {target:,.2f}.")
        chosen[moves] = nearest
    return chosen


def _row(rows: pd.DataFrame, slot: Slot, strikes: dict[float, float]) -> Any:
    return rows[(rows["kind"] == slot.kind) & (rows["strike"] == strikes[slot.moves])].iloc[0]


def _stock(surface: Surface, expiry: date, quantity: float) -> Leg:
    leg = Leg(
        kind="stock", quantity=quantity, price=surface.level(expiry), price_from="spot", symbol=surface.chain.underlying
    )
    return replace(leg, symbol=f"{leg.symbol}{expiry:%y%m%d}", expiry=expiry) if surface.chain.future else leg


def _option(chain: Chain, row: Any, quantity: float) -> Leg:
    settles = next(each.settles[row["root"]] for each in chain.expiries if each.expiry == row["expiry"])
    terms = {name: float(row[name]) for name in ("strike", "years", "forward", "rate")}
    return Leg(
        **{name: row[name] for name in ("kind", "symbol", "root", "expiry")},
        quantity=quantity,
        price=float(row["price"]),
        price_from="last trade" if known(row["mid"]) is None else "mid",
        settles=settles,
        bid=known(row["bid"]),
        ask=known(row["ask"]),
        terms=Terms(**terms, volatility=known(row["shared_volatility"]), american=chain.exercise == "american"),
    )


def _written(surface: Surface, text: str, expiry: date) -> Leg:
    said = _LEG.fullmatch(" ".join(text.replace("−", "-").split()))
    if not said or (said["verb"] and said["sign"]):
        raise InputError(
            f"The leg {text!r:.60} is not read. Write '-2 put 1750', '+1 call 1800 2023-01-20 @41.5' or '+1 stock'."
        )
    is_sold = said["sign"] == "-" or (said["verb"] or "").lower() in ("sell", "short")
    quantity = float(said["quantity"] or 1) * (-1 if is_sold else 1)
    leg = (
        _stock(surface, expiry, quantity / (surface.chain.multiplier if said["shares"] else 1))
        if said["stock"]
        else _option(surface.chain, _named(surface, said, expiry), quantity)
    )
    if said["price"]:
        return replace(leg, price=float(said["price"]), price_from="given")
    if known(leg.price) is None:
        raise InputError(f"{leg.symbol} has no price. Give one, as in '{text} @1.25'.")
    return leg


def _named(surface: Surface, said: re.Match[str], expiry: date) -> Any:
    if said["symbol"]:
        if (found := surface.on(None).loc[lambda rows: rows["symbol"] == said["symbol"].upper()]).empty:
            raise InputError(f"The chain has no contract {said['symbol']} that is still open.")
        return found.iloc[0]
    try:
        expiry = chosen_expiry(surface.chain, date.fromisoformat(said["expiry"]) if said["expiry"] else expiry)
    except ValueError:
        raise InputError(f"{said['expiry']} is not a day.") from None
    kind = "call" if (said["kind"] or said["kind_last"]).lower().startswith("c") else "put"
    strike, rows = (
        float(said["strike"] or said["strike_first"]),
        surface.series(expiry).loc[lambda rows: rows["kind"] == kind],
    )
    if (found := rows[rows["strike"] == strike]).empty:
        nearest = sorted(sorted(rows["strike"], key=lambda each: abs(each - strike))[:4])
        raise InputError(
            f"No {kind} of {expiry} has the strike {strike:g}. The nearest: "
            f"{listing(f'{each:g}' for each in nearest) or 'none'}."
        )
    return found.iloc[0]
