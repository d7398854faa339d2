"""One run of the gauntlet, from its inputs to its record."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from hmas.engines.gauntlet import records
from hmas.engines.gauntlet.bar import Bar
from hmas.engines.gauntlet.evidence.gathering import Gathered, Given, gather
from hmas.engines.gauntlet.evidence.sources import Source
from hmas.engines.gauntlet.judging import gates_for, judge, verdict_on
from hmas.engines.gauntlet.ledger import DEFAULT_FAMILY, TrialLedger, checked_family
from hmas.engines.gauntlet.model import Judgement
from hmas.engines.gauntlet.reports import GateReport, Standing
from hmas.engines.gauntlet.strategy import Distribution
from hmas.engines.market.figures import figures_of
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.project import Project
from hmas.engines.market.series import MarketSeries
from hmas.engines.market.universe import Universe
from hmas.harness.errors import InputError, NewerStoreError, StoreError
from hmas.harness.store.store import Store
from hmas.harness.text import listing, write_whole

_LARGEST_SEED = 2**63 - 1


@dataclass(frozen=True)
class Outcome:
    """A judgement, with what a page can plot of it."""

    judgement: Judgement
    series: MarketSeries
    distributions: dict[str, Distribution]


def run_gauntlet(
    returns: Source,
    *,
    positions: "Source | None" = None,
    lag: int = 1,
    costs: "Source | float | None" = None,
    forward: "Source | None" = None,
    universe: Universe | Path | str | None = None,
    risk_free: "Source | float | None" = None,
    benchmark: "Source | None" = None,
    trials: "Source | int | None" = None,
    family: str = DEFAULT_FAMILY,
    mandate: str = "core",
    seed: int = 0,
    periods_per_year: float | None = None,
    reading: ReadOptions | None = None,
    html: Path | str | None = None,
    bar: Bar | None = None,
    folder: Path | None = None,
    config: Path | None = None,
    store: Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Judgement:
    """Judge a strategy's returns or prices, as a Series or a file, and enter it in the ledger of trials.

    The arguments are the options of `hmas gauntlet run`, with rates as fractions. `bar` takes the place of the
    configuration's, and `store` is a folder to record in instead of the usual one. Bad input raises an HmasError.
    """
    project = Project.open(folder, config=config)
    bar, reading = bar or project.config.section("gauntlet", Bar()), reading or ReadOptions()
    _check_terms(bar, family, mandate, seed)
    if (html := Path(html) if html else None) and html.is_file() and html.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--html would overwrite {html}, which is no page. Give a name that ends in .html.")
    progress("Reading")
    given = Given(
        positions=positions,
        lag=lag,
        costs=costs,
        forward=forward,
        universe=universe,
        risk_free=risk_free,
        benchmark=benchmark,
        trials=trials,
    )
    gathered = gather(
        returns, replace(reading, periods_per_year=periods_per_year or reading.periods_per_year), given, bar
    )
    gathered = replace(gathered, strategy=replace(gathered.strategy, mandate=mandate, seed=seed))
    try:
        with replace(project, store_folder=store or project.store_folder).store() as opened:
            outcome = judged(gathered, opened, family, progress)
    except NewerStoreError:
        raise
    except StoreError as error:
        outcome = _unrecorded(gathered, family, error, progress)
    if html:
        from hmas.engines.gauntlet.page import render

        write_whole(html, render(outcome.judgement, outcome.series, outcome.distributions))
    return outcome.judgement


def _check_terms(bar: Bar, family: str, mandate: str, seed: int) -> None:
    gates_for(bar)
    if mandate not in bar.drawdown_limits:
        raise InputError(f"There is no mandate {mandate!r}. Known: {listing(bar.drawdown_limits, most=10)}.")
    checked_family(family)
    if not 0 <= seed <= _LARGEST_SEED:
        raise InputError(f"--seed is from 0 to {_LARGEST_SEED}.")


def judged(gathered: Gathered, store: Store, family: str, progress: Callable[[str], None]) -> Outcome:
    """The bar and the attempt are on the record before any gate runs."""
    bar, ledger, digest = gathered.strategy.bar, TrialLedger(store, family), str(gathered.own.digest)
    records.register(store, bar)
    ledger.add([*gathered.others.trials, gathered.own])
    ledger.declare(gathered.others.count)
    strategy = replace(gathered.strategy, search=ledger.search(years=gathered.own.years))
    gates, distributions = judge(strategy, progress)
    judgement = Judgement(
        at=datetime.now(UTC).isoformat(timespec="seconds"),
        verdict=verdict_on(gates),
        against=gathered.against,
        family=family,
        mandate=strategy.mandate,
        seed=strategy.seed,
        bar=bar.digest,
        thresholds=bar.to_json(),
        trials=strategy.search,
        reading=gathered.reading,
        series=figures_of(gathered.series),
        gates=tuple(gates),
        notes=gathered.notes,
    )
    judgement = _with(judgement, records.moved_bar(store, judgement, digest))
    return Outcome(records.record(store, judgement, digest), gathered.series, distributions)


def _unrecorded(gathered: Gathered, family: str, error: StoreError, progress: Callable[[str], None]) -> Outcome:
    """It can still fail. It cannot pass, since a search could then go on uncounted."""
    with tempfile.TemporaryDirectory(prefix="hmas-") as folder, Store.open(Path(folder)) as scratch:
        outcome = judged(gathered, scratch, family, progress)
    reason = f"nothing was recorded, and earlier trials were not counted. {error}"
    objection = GateReport(name="ledger", status=Standing.UNDECIDED, reason=reason)
    return replace(outcome, judgement=replace(_with(outcome.judgement, objection), id=None))


def _with(judgement: Judgement, objection: GateReport | None) -> Judgement:
    gates = (*judgement.gates, *filter(None, [objection]))
    return replace(judgement, gates=gates, verdict=verdict_on(gates))
