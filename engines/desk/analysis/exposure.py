"""Dealers' gamma by strike, under an assumption about which side they hold."""

from datetime import date

import numpy as np
import pandas as pd

from hmas.engines.desk.analysis.smile import smile_of
from hmas.engines.desk.analysis.surface import Surface
from hmas.engines.desk.artifacts.base import Flaw
from hmas.engines.desk.artifacts.chains import Exposure, StrikeExposure
from hmas.engines.desk.pricing.black import Floats
from hmas.engines.desk.workplace import chosen_expiry
from hmas.harness.text import plural

ASSUMPTION = (
    "Dealers are assumed to be long every call and short every put. Open interest does not show who holds what."
)

_MOST_LEFT_OUT = 0.1


def exposure_of(surface: Surface, expiry: date | None) -> Exposure:
    chain, rows = surface.chain, surface.on(expiry)
    rows = rows[rows["years"] > 0]
    held = rows[rows["open_interest"] > 0]
    priced = held[held["shared_volatility"].notna()]
    level = priced["forward"] if chain.future else chain.spot
    size = (
        surface.greeks(priced, "shared_volatility")["gamma"]
        * priced["open_interest"]
        * chain.multiplier
        * level**2
        / 100
    )
    calls = size.where(priced["kind"] == "call", 0).groupby(priced["strike"]).sum()
    puts = 0 - size.where(priced["kind"] == "put", 0).groupby(priced["strike"]).sum()
    net = float(calls.sum() + puts.sum()) if len(priced) else None
    flips = sorted(
        crossings(calls.index.to_numpy(), (calls + puts).cumsum().to_numpy()), key=lambda at: abs(at - chain.spot)
    )
    flaws, notes = surface.flaws(priced if len(priced) else rows), surface.notes(rows)
    if held.empty:
        flaws.append(Flaw("no-open-interest", "There is no open interest, and so no exposure, walls or max pain."))
    elif left_out := 1 - priced["open_interest"].sum() / held["open_interest"].sum():
        text = f"{left_out:.1%} of the open interest has no volatility, and is left out of the exposure."
        if left_out > _MOST_LEFT_OUT:
            flaws.append(Flaw("open-interest-left-out", text))
        else:
            notes.append(text)
    if borrowed := int((priced["volatility"] != priced["shared_volatility"]).sum()):
        notes.append(f"The gamma of {plural(borrowed, 'contract')} is that of the other type at the same strike.")
    if len(held) and (blank := int(rows["open_interest"].isna().sum())):
        notes.append(f"The open interest of {plural(blank, 'contract')} is not known.")
    return Exposure(
        **chain.lineage("exposure"),
        expiry=expiry,
        degradation=tuple(flaws),
        notes=tuple(notes),
        assumption=ASSUMPTION,
        spot=chain.spot,
        net=net,
        regime=None if not net else "damping" if net > 0 else "amplifying",
        call_wall=float(calls.idxmax()) if calls.any() else None,
        put_wall=float(puts.idxmin()) if puts.any() else None,
        flip=next(iter(flips), None),
        flips=tuple(flips),
        max_pain=_max_pain(held, np.unique(rows["strike"])) if len(held) and expiry else None,
        smile=smile_of(surface, chosen_expiry(chain, expiry)),
        strikes=tuple(
            StrikeExposure(strike=at, calls=up, puts=down)
            for at, up, down in zip(calls.index, calls, puts, strict=True)
        ),
    )


def crossings(strikes: Floats, totals: Floats) -> list[float]:
    """Where the running total changes sign, on a straight line between two strikes."""
    # Far strikes have next to no gamma, and their sign is noise.
    felt = np.abs(totals) > 1e-6 * np.abs(totals).max(initial=0)
    strikes, totals = strikes[felt], totals[felt]
    return [
        float(strikes[at] + (strikes[at + 1] - strikes[at]) * totals[at] / (totals[at] - totals[at + 1]))
        for at in np.flatnonzero(np.diff(np.sign(totals)))
    ]


def _max_pain(held: pd.DataFrame, strikes: Floats) -> float:
    """The holders' payout falls until the calls at or below a strike outweigh the puts above it."""
    places, is_call = strikes.searchsorted(held["strike"].to_numpy()), (held["kind"] == "call").to_numpy()
    interest = held["open_interest"].to_numpy()
    calls, puts = (np.bincount(places[side], interest[side], len(strikes)).cumsum() for side in (is_call, ~is_call))
    return float(strikes[(calls >= puts[-1] - puts).argmax()])
