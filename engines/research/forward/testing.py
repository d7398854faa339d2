"""Carry each registered strategy's forward test up to the last bar, and retire those that fail."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import pandas as pd

from hmas.engines.market.ledger.book import Book
from hmas.engines.research.forward.degradation import standing_after
from hmas.engines.research.forward.paper import Stretch
from hmas.engines.research.market_data import Market
from hmas.engines.research.project import Project
from hmas.engines.research.regime import UNKNOWN, record_regime, regime_of
from hmas.engines.research.registry import RETIRED, Entry, Standing, entries, forward_record, standing_of
from hmas.engines.research.search.merging import Merger
from hmas.engines.research.strategies.checking import checked
from hmas.engines.research.strategies.code import Effort, StrategyError
from hmas.harness.errors import HmasError, InputError, StoreError
from hmas.harness.gates import GateStatus
from hmas.harness.store.store import Store
from hmas.harness.text import listing

_POINTS = 8


@dataclass(frozen=True)
class Step:
    standing: Standing
    new_bars: int = 0
    problem: str | None = None
    """Why it could not be marked."""


class _OtherMarket(InputError):
    """These prices are not those that it was registered on."""


def mark_forward(
    project: Project, market: Market, progress: Callable[[str], None] = lambda _: None, *, is_current: bool = True
) -> list[Step]:
    """A step for each that is not retired. Those of other markets are left out, unless all are."""
    regime = regime_of(market)
    steps, elsewhere = [], []
    with project.store() as store, (monitor := project.monitor(store)).attended("hmas.forward"):
        Merger(project, store, project.router()).apply_rulings()
        for name, entry in entries(store).items():
            if (standing := standing_of(store, name)).status == RETIRED:
                continue
            progress(f"Marking {name}")
            try:
                steps.append(_step(project, store, entry, market, standing, regime.regime or UNKNOWN))
            except _OtherMarket as error:
                elsewhere.append(Step(standing, problem=str(error)))
            except StoreError:
                raise
            except HmasError as error:
                monitor.error("hmas.forward", f"{name} could not be marked: {error}")
                steps.append(Step(standing, problem=str(error)))
        if is_current and (steps or not elsewhere):
            record_regime(regime, monitor)
    return steps or elsewhere


def _step(project: Project, store: Store, entry: Entry, market: Market, before: Standing, regime: str) -> Step:
    _require_its_market(entry, market)
    last = pd.Timestamp(before.until or entry.until)
    if market.dates[-1] <= last:
        return Step(before)
    if last not in market.dates:
        raise InputError(
            f"{market.source} lacks its last bar, {before.until or entry.until}. Give the history with the new bars"
        )
    start = int(market.dates.searchsorted(last))
    # Its code passed on the backtest's bars, and could still behave otherwise after them.
    check, answer = checked(
        replace(entry.call, effort=Effort(points=_POINTS, since=start, is_sealed=bool(entry.author))),
        market,
        timeout=project.timeout,
    )
    if check.verdict is not GateStatus.PASS:
        raise StrategyError(check.reason)
    with store.database.transaction(write=True):
        if standing_of(store, entry.name) != before:
            return Step(standing_of(store, entry.name))
        stretch = Stretch.run(Book(store, entry.book), entry, market, answer.required(entry.call), start)
        new = stretch.returns
        standing = standing_after(entry, pd.concat([forward_record(store, entry.name), new]), before)
        standing = replace(standing, regime=regime)
        count = standing.bars - before.bars
        standing = replace(standing, fills=before.fills + stretch.record(count, is_retired=standing.status == RETIRED))
        store.append_all(
            (
                "forward_bars",
                {"strategy": entry.name, "time": market.time(start + 1 + row), "net": net, "tested": left},
                {},
            )
            for row, (net, left) in enumerate(new[:count].to_numpy().tolist())
        )
        store.append("forward_standings", {key: value for key, value in asdict(standing).items() if key != "at"})
        if standing.status == RETIRED:
            text = f"Strategy {entry.name} is retired on {standing.until}: {standing.reason}."
            project.monitor(store).notice("retirement", entry.name, text)
    return Step(standing_of(store, entry.name), count)


def _require_its_market(entry: Entry, market: Market) -> None:
    if not entry.is_of(market):
        raise _OtherMarket(
            f"{market.source} lacks most of its assets ({listing(entry.symbols)}), or their prices up to {entry.until}"
        )
    if not math.isclose(entry.periods_per_year, market.periods_per_year, rel_tol=0.1):
        raise _OtherMarket(
            f"it has {entry.periods_per_year:g} bars a year, and {market.source} has {market.periods_per_year:g}"
        )
    if "universe" in entry.hashes and market.universe is None:
        raise InputError("it was registered with a universe. Give --universe")
    # With less history its windows would be empty, and its weights not its own.
    if market.dates.searchsorted(pd.Timestamp(entry.until), "right") < min(
        len(entry.dates), 2 * entry.periods_per_year
    ):
        raise InputError(f"{market.source} needs two years of history before {entry.until}, or all of the backtest's")
