"""The shape of one expiry's volatilities."""

import functools
import math
from datetime import date

import numpy as np
import pandas as pd

from hmas.engines.desk.analysis.surface import Surface
from hmas.engines.desk.artifacts.chains import Smile
from hmas.engines.desk.pricing.black import DAYS_A_YEAR
from hmas.engines.desk.requests import USUAL_BAND

_WING, _FURTHEST_FROM_IT = 0.25, 0.10


def firm_volatilities(surface: Surface, expiry: date) -> pd.DataFrame:
    """Without wide quotes, unless there are hardly any others. Half of an ask that nobody bids for never counts."""
    rows = surface.series(expiry)
    rows = rows[rows["volatility"].notna() & ~((rows["bid"] == 0) & (rows["volatility_from"] == "mid"))]
    near = rows.iloc[(rows["strike"] - surface.level(expiry)).abs().argsort()[:4]]
    return rows if near["is_wide"].all() else rows[~rows["is_wide"]]


@functools.lru_cache(maxsize=2)
def smile_of(surface: Surface, expiry: date) -> Smile | None:
    """Every structure of a comparison asks for it."""
    rows, spot = firm_volatilities(surface, expiry), surface.level(expiry)
    if rows.empty:
        return None
    rows = rows.assign(delta=surface.greeks(rows)["delta"], distance=(rows["strike"] - spot).abs().round(9))
    middle = rows.sort_values(["distance", "kind"]).iloc[0]
    volatility, years = float(middle["volatility"]), float(middle["years"])
    if middle["distance"] > spot * max(USUAL_BAND, volatility * math.sqrt(years)):
        return None
    put, call = _wing(rows, "put"), _wing(rows, "call")
    calls = rows[(rows["kind"] == "call") & (rows["distance"] <= USUAL_BAND * spot)]
    return Smile(
        expiry=expiry,
        days=years * DAYS_A_YEAR,
        strike=float(middle["strike"]),
        at_the_money=volatility,
        put_wing=put,
        call_wing=call,
        risk_reversal=put - call if put and call else None,
        butterfly=(put + call) / 2 - volatility if put and call else None,
        slope=float(np.polyfit(100 * calls["strike"] / spot, calls["volatility"], 1)[0]) if len(calls) > 2 else None,
        expected_move=spot * volatility * math.sqrt(years),
    )


def _wing(rows: pd.DataFrame, kind: str) -> float | None:
    side = rows[rows["kind"] == kind]
    distance = (side["delta"].abs() - _WING).abs()
    return float(side["volatility"].iloc[distance.argmin()]) if distance.min() <= _FURTHEST_FROM_IT else None
