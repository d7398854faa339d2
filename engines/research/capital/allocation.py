"""An always-on blend of the strategies that passed their forward test, each under the tightest of its limits."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from hmas.engines.market.ledger.book import Book
from hmas.engines.market.regimes.classifier import CALM
from hmas.engines.research.capital.kelly import closed_trades, kelly_stake
from hmas.engines.research.capital.tranches import Tranche, released
from hmas.engines.research.facts import patience
from hmas.engines.research.overlay import news_of
from hmas.engines.research.project import Project
from hmas.engines.research.registry import PASSED, RETIRED, Entry, Standing, entries, forward_record, standing_of
from hmas.engines.research.settings import MANDATES, ResearchSettings
from hmas.harness.approval.signers import Signers
from hmas.harness.durations import span
from hmas.harness.errors import Exit, HmasError
from hmas.harness.store.store import Store
from hmas.harness.text import plural


class NotYet(HmasError):
    exit_status = Exit.FAILED


@dataclass(frozen=True, kw_only=True)
class Advice:
    """Weights are shares of all capital."""

    strategy: str
    mandate: str
    weight: float = 0
    """What has been released of the target."""
    target: float = 0
    tranches: int = 0
    regime: str
    reason: str
    limits: dict[str, float] = field(default_factory=dict)
    """As shares of the mandate's capital. The least holds."""
    replayed_bars: int = 0
    """Of its forward test, those that were history when it was registered."""


@dataclass(frozen=True, kw_only=True)
class Purse:
    """A mandate's capital. What it loses, no other makes good."""

    mandate: str
    share: float
    lost: float
    is_stopped: bool
    """It has used up its drawdown budget."""
    news_scale: float = 1


@dataclass(frozen=True, kw_only=True)
class Allocation:
    mandates: tuple[Purse, ...]
    strategies: tuple[Advice, ...]
    cash: float


@dataclass(frozen=True)
class _Candidate:
    entry: Entry
    standing: Standing
    record: pd.DataFrame
    tranches: list[Tranche]
    stake: float
    obstacle: str | None


def allocate(project: Project, store: Store, signers: Signers) -> Allocation:
    settings = project.settings
    everyone = [_candidate(project, store, entry, signers) for entry in entries(store).values()]
    purses, advice, stress = [], [], news_of(project).stress
    for name in MANDATES:
        own = [each for each in everyone if each.entry.mandate == name]
        purse = _purse(name, settings.share_of(name), project.bar.drawdown_limits[name], own)
        purse = replace(purse, news_scale=1 + settings.mandate(name).news_tilt * stress)
        steadiness = {each.entry.name: 1 / each.record["net"].std() for each in own if not each.obstacle}
        blend = {name: float(value / sum(steadiness.values())) for name, value in steadiness.items()}
        purses.append(purse)
        advice += [_advice(each, purse, blend, settings) for each in own if each.standing.status != RETIRED]
    return Allocation(mandates=tuple(purses), strategies=tuple(advice), cash=1 - sum(each.weight for each in advice))


def next_tranche(project: Project, store: Store, entry: Entry, signers: Signers) -> Tranche:
    """Each needs more forward evidence than the one before."""
    settings, standing = project.settings, standing_of(store, entry.name)
    advice = next((each for each in allocate(project, store, signers).strategies if each.strategy == entry.name), None)
    if advice is None or not advice.target or not standing.until:
        raise NotYet(f"{entry.name} may have no capital: {advice.reason if advice else 'it is retired'}.")
    if (number := advice.tranches + 1) > settings.tranches:
        raise NotYet(f"All {plural(settings.tranches, 'tranche')} of {entry.name} are released.")
    for last in released(store, entry, signers)[-1:]:
        due = pd.Timestamp(last.until) + pd.Timedelta(weeks=settings.tranche_weeks)
        if pd.Timestamp(standing.until) < due:
            raise NotYet(f"Tranche {number} of {entry.name} needs its forward test to reach {due:%Y-%m-%d}.")
    weight = advice.target * number / settings.tranches
    summary = (
        f"Release tranche {number} of {settings.tranches} to {entry.name} ({entry.mandate}): up to {weight:.2%} of all "
        f"capital, after {standing.weeks:g} weeks forward."
    )
    if advice.replayed_bars:
        summary += f" Of its {standing.bars:,} forward bars, {advice.replayed_bars:,} were history at its registration."
    summary = " ".join((summary, *entry.notes))
    return Tranche(strategy=entry.name, number=number, weight=weight, until=standing.until, summary=summary)


def _candidate(project: Project, store: Store, entry: Entry, signers: Signers) -> _Candidate:
    settings, standing, stake, obstacle = project.settings, standing_of(store, entry.name), 0.0, None
    if standing.status != PASSED or not (standing.until and standing.at):
        obstacle = f"the forward gate has not passed: {standing.reason}"
    elif standing.weeks < settings.forward_weeks:
        obstacle = f"its forward test has run {standing.weeks:g} weeks of at least {settings.forward_weeks}"
    elif (
        not settings.replays
        and (live := max((pd.Timestamp(standing.until) - _registered_on(entry)).days, 0) / 7) < settings.forward_weeks
    ):
        obstacle = f"{live:.1f} of at least {settings.forward_weeks} weeks came after its registration; see `replays`"
    elif (age := project.clock() - _last_news(standing, settings)) > patience(standing.bars, standing.weeks):
        obstacle = f"its forward test has had no new bar for {span(age)}"
    else:
        statement = Book(store, entry.book).statement(pd.Timestamp(standing.until).to_pydatetime())
        if (trades := closed_trades(statement)) < settings.least_trades:
            obstacle = f"it has closed {plural(trades, 'trade')} of at least {settings.least_trades}"
        elif not (stake := kelly_stake(statement)):
            obstacle = "its closed trades have not gained"
    return _Candidate(
        entry, standing, forward_record(store, entry.name), released(store, entry, signers), stake, obstacle
    )


def _last_news(standing: Standing, settings: ResearchSettings) -> datetime:
    marked, bar = (
        datetime.fromisoformat(str(standing.at)),
        datetime.fromisoformat(str(standing.until)).replace(tzinfo=UTC),
    )
    return marked if settings.replays else min(marked, bar)


def _purse(mandate: str, share: float, budget: float, own: list[_Candidate]) -> Purse:
    """As if each tranche had been held in full since its release. Nothing that comes after a stop counts."""
    gains = [pd.Series([], pd.DatetimeIndex([]), float)]
    for candidate in own:
        net, weights = candidate.record["net"], [tranche.weight for tranche in candidate.tranches]
        for tranche, added in zip(candidate.tranches, np.diff(weights, prepend=0), strict=True):
            since = net[net.index > pd.Timestamp(tranche.until)]
            gains.append(added * (1 + since).cumprod().shift(fill_value=1) * since)
    gained = np.append(0, pd.concat(gains).groupby(level=0).sum().cumsum())
    peak = np.maximum.accumulate(gained)
    is_past = peak - gained >= budget * (share + peak)
    last = int(is_past.argmax()) if is_past.any() else -1
    return Purse(
        mandate=mandate, share=share, lost=min(max(-float(gained[last]), 0), share), is_stopped=bool(is_past.any())
    )


def _registered_on(entry: Entry) -> pd.Timestamp:
    return pd.Timestamp(entry.at or entry.until).tz_localize(None).normalize()


def _advice(candidate: _Candidate, purse: Purse, blend: dict[str, float], settings: ResearchSettings) -> Advice:
    entry, tranches = candidate.entry, candidate.tranches
    regime, rules = candidate.standing.regime, settings.mandate(purse.mandate)
    limits, target, weight = dict[str, float](), 0.0, 0.0
    if not (reason := candidate.obstacle) and purse.is_stopped:
        reason = f"the {purse.mandate} has no capital, or has lost its drawdown budget"
    if not reason:
        limits = {
            "blend": blend[entry.name],
            # Leaning in raises only the stake, so the mandate's own limits and the signed tranches still hold.
            "kelly": min(settings.kelly_fraction * max(purse.news_scale, 1), 1) * candidate.stake,
            "max_strategy": rules.max_strategy,
        }
        tightest = min(limits, key=limits.__getitem__)
        # A regime that is not known is not known to be calm.
        scale = (1 if regime == CALM else rules.stress_scale) * min(purse.news_scale, 1)
        target = limits[tightest] * scale * (purse.share - purse.lost)
        weight = min(target * min(len(tranches) / settings.tranches, 1), tranches[-1].weight) if tranches else 0.0
        reason = f"limited by {tightest}; {len(tranches)} of {plural(settings.tranches, 'tranche')} released"
        reason += f"; the news scales it by {purse.news_scale:.2f}" * (purse.news_scale != 1)
    return Advice(
        strategy=entry.name,
        mandate=entry.mandate,
        weight=weight,
        target=target,
        tranches=len(tranches),
        regime=regime,
        reason=reason,
        limits=limits,
        replayed_bars=int((candidate.record.index < _registered_on(entry)).sum()),
    )
