"""Intake and regime: the news, what has expired, and the state of the market. Nothing later than the run is seen."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

import pandas as pd

from hmas.engines.desk.chains.contracts import CLOSE, NEW_YORK
from hmas.engines.desk.requests import History
from hmas.engines.desk.studies.history import Closes, closes_for, jumps_in
from hmas.engines.events.catalogue.view import View
from hmas.engines.events.project import for_events
from hmas.engines.events.signals.firing import signals
from hmas.engines.events.signals.overlay import regime_vector
from hmas.engines.hermes.attesting import HISTORY
from hmas.engines.hermes.execution.settling import settle
from hmas.engines.hermes.loop.model import Brief, Intake, Regime
from hmas.engines.hermes.loop.run import Run
from hmas.engines.hermes.positions import positions
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.ledger.book import STALE_AFTER
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_panel
from hmas.engines.market.regimes import classify
from hmas.engines.market.regimes.summary import summarise
from hmas.harness.errors import HmasError, InputError
from hmas.harness.gates import GateStatus
from hmas.harness.store.chain import timestamp
from hmas.harness.text import plural, shortened

Frame = TypeVar("Frame", pd.DataFrame, "pd.Series[float]")

_RECENT, _HEADLINES = timedelta(days=7), 8
_SAME_ASSET = 0.05
"""Prices whose last close is further from the spot are another asset's."""


def intake(run: Run) -> Intake:
    hermes, brief, project = run.hermes, run.brief, for_events(run.hermes.project)
    now = brief.as_of if brief.is_replay else hermes.now
    view, assets = View.of(project, hermes.store, now), dict.fromkeys((brief.underlying, project.settings.market))
    events = [
        each
        for asset in assets
        for each in view.events(asset=asset, most=_HEADLINES)
        if each.known > timestamp(now - _RECENT)
    ]
    headlines = {each.id: shortened(each.title, 160) for each in events[:_HEADLINES]}
    firing = tuple(each for asset in assets for each in signals(view, asset=asset) if each.fires)
    return Intake(
        summary=f"{plural(len(headlines), 'recent event')}, and {plural(len(firing), 'signal')} firing",
        notes=tuple(_settle_what_is_over(run, now)),
        headlines=headlines,
        signals=firing,
        vector=regime_vector(view),
    )


def regime(run: Run) -> Regime:
    brief = run.brief
    try:
        closes = history(run.hermes, brief)
        prices = _until(closes.prices, brief.as_of, brief.prices)
        known = (
            _until(read_panel(brief.market, ReadOptions()).returns, brief.as_of, brief.market)
            if brief.market
            else prices.pct_change()[1:].to_frame()
        )
    except InputError as error:
        return _unknown(str(error).rstrip("."))
    state = summarise(classify(known, periods_per_year=closes.days_a_year))
    if state.regime is None:
        return _unknown(f"{(brief.market or Path(closes.source)).name} has too few closes")
    if jumps := jumps_in(prices[-HISTORY:]):
        return _unknown(jumps[0].text.rstrip("."))
    is_own = _is_the_underlyings(run, prices)
    alarms = ", ".join(each.name for each in state.indicators if each.stressed)
    return Regime(
        summary=f"{state.regime} since {state.since}{f' ({alarms})' * bool(alarms)}",
        notes=(f"{closes.source} is not {brief.underlying}'s own, and gives the regime alone.",) * (not is_own),
        regime=state.regime,
        indicators=tuple(state.indicators),
        closes=tuple(prices[-HISTORY:].tolist()) if is_own else (),
        closes_a_year=closes.days_a_year,
    )


def history(hermes: Hermes, brief: Brief) -> Closes:
    if not brief.prices:
        raise InputError("no --prices were given")
    return closes_for(hermes.desk, History(prices=brief.prices, column=brief.column), brief.underlying)


def _unknown(cause: str) -> Regime:
    return Regime(summary=f"not known: {cause}", status=GateStatus.UNDECIDED)


def _until(table: Frame, as_of: datetime, file: Path | None) -> Frame:
    local = as_of.astimezone(NEW_YORK)
    last = pd.Timestamp(local.date() - timedelta(days=local.time() < CLOSE))
    known = table[table.index <= last] if isinstance(table.index, pd.DatetimeIndex) else table[:0]
    if len(known) < 2 or last - known.index[-1] > STALE_AFTER:
        raise InputError(f"{file and file.name} has no closes in the days up to {last:%Y-%m-%d}")
    return known


def _is_the_underlyings(run: Run, prices: "pd.Series[float]") -> bool:
    surface = run.hermes.surface(run.brief.underlying, run.brief.chain)
    return surface is not None and abs(prices.iloc[-1] / surface.chain.spot - 1) <= _SAME_ASSET


def _settle_what_is_over(run: Run, now: datetime) -> Iterator[str]:
    """Never by the prices, which may be adjusted, or another asset's."""
    for id in (each.filed.id for each in positions(run.hermes)[0] if each.settles <= now):
        try:
            yield f"Proposal {id}: {settle(run.hermes, id, None, now)}"
        except HmasError as error:
            yield f"Proposal {id} waits for `hmas hermes settle {id}`. {error}"
