"""From the times of events and the prices of assets to one figure, and its test."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from hmas.engines.events.study.expectation import Floats, fitted, ordinary, path_offsets
from hmas.engines.events.study.inference import Observed, uncertainty_of
from hmas.engines.events.study.model import EventStudy, Reaction, StudyDesign
from hmas.engines.events.study.sessions import placed
from hmas.harness.errors import InputError
from hmas.harness.text import listing

_NO_ERROR = 1e-12


def study_events(
    times: Iterable[Any],
    returns: "pd.Series[float] | pd.DataFrame",
    *,
    symbols: Sequence[str] | None = None,
    market: "pd.Series[float] | None" = None,
    design: StudyDesign | None = None,
) -> EventStudy:
    """`times` are on the exchange's clock, and `returns` are simple and daily.

    `symbols` names each event's column of `returns`. Without them, each event concerns every column.
    """
    design, table = design or StudyDesign(), daily(pd.DataFrame(returns), "returns")
    moments = pd.DatetimeIndex(pd.to_datetime(list(times), format="mixed")).tz_localize(None)
    if moments.hasnans or (symbols is not None and len(symbols) != len(moments)):
        raise InputError("Each event needs a time, and a symbol if any has one.")
    names, index = (
        np.array(symbols if symbols is not None else []),
        None if market is None else daily(market.to_frame(), "market's returns").iloc[:, 0].dropna(),
    )
    events, reactions, others = list[Observed](), list[Reaction](), list[Floats]()
    moved, left_out = (
        Counter[str](),
        Counter({"of a symbol with no prices": int((~np.isin(names, table.columns)).sum())}),
    )
    for symbol, column in table.items():
        own, series = moments if symbols is None else moments[names == symbol], column.dropna()
        if not len(own) or series.empty:
            left_out["outside the prices"] += len(own)
            continue
        sessions, values, asset = pd.DatetimeIndex(series.index), series.to_numpy(float), len(others)
        places = placed(own, sessions, design.close)
        fits = fitted(values, None if index is None else _over(index, sessions), places.rows, design)
        calendar = table.index.get_indexer(sessions)
        events += (Observed(fit, asset, calendar) for fit in fits.made)
        reactions += (
            Reaction(
                session=f"{sessions[fit.row]:%Y-%m-%d}",
                symbol=str(symbol),
                raw_return=float(values[fit.window].sum()),
                abnormal_return=fit.total,
                estimation_days=len(fit.estimation),
            )
            for fit in fits.made
        )
        others.append(values[ordinary(len(values), places.rows, design)])
        moved += places.moved
        left_out += places.left_out + fits.left_out
    if not events:
        causes = listing(f"{count:,} {cause}" for cause, count in (+left_out).items()) or "there are none"
        raise InputError(
            f"No event can be studied: {causes}. The prices run from {table.index[0]:%Y-%m-%d} to "
            f"{table.index[-1]:%Y-%m-%d}."
        )
    mean, found = float(np.mean([each.abnormal_return for each in reactions])), uncertainty_of(events, len(table))
    t, margin = (
        mean / found.error if found.error > _NO_ERROR else None,
        float(stdtrit(found.freedom, 0.975)) * found.error,
    )
    path, rest = (
        pd.DataFrame([each.fit.abnormal for each in events], columns=path_offsets(design)).mean().dropna(),
        np.concatenate(others),
    )
    few = "With so few clusters, the test takes event days to be no more volatile than others, which they often are."
    return EventStudy(
        events=len(events),
        mean_abnormal_return=mean,
        p=None if t is None else float(2 * stdtr(found.freedom, -abs(t))),
        t=t,
        interval=None if t is None else (mean - margin, mean + margin),
        test=found.test,
        clusters=found.clusters,
        model="constant mean" if market is None else "market",
        window=design.window,
        mean_return=float(np.mean([each.raw_return for each in reactions])),
        mean_other_return=float(rest.mean()) if len(rest) else None,
        other_days=len(rest),
        moved=dict(moved),
        left_out=dict(+left_out),
        notes=("The abnormal returns do not vary, so there is no test.",)
        if t is None
        else (few,) * (found.test == "time-series"),
        path=dict(zip(path.index.tolist(), path.tolist(), strict=True)),
        reactions=tuple(sorted(reactions, key=lambda each: each.session)),
    )


def daily(table: pd.DataFrame, what: str) -> pd.DataFrame:
    if not isinstance(table.index, pd.DatetimeIndex) or len(table) < 2:
        raise InputError(f"The {what} need dates, and more than one.")
    days = table.index.tz_localize(None).normalize()
    if days.has_duplicates or days.sort_values().to_series().diff().median() > pd.Timedelta(days=3):
        raise InputError(f"The {what} are not daily. Give one close for each session.")
    return table.set_axis(days).sort_index().replace([np.inf, -np.inf], np.nan)


def _over(market: "pd.Series[float]", sessions: pd.DatetimeIndex) -> Floats:
    """From each of the asset's closes to the next, which may span several of the market's."""
    level = (1 + market).cumprod().reindex(sessions)
    return np.asarray((level / level.shift() - 1).to_numpy(float))
