"""Outcomes against the attested distributions: a bad playbook, bad luck, or too early to say.

Each trade gives a likelihood ratio between its attested distribution, tilted towards losses, and the distribution
itself. Their product may be looked at after every trade: by Ville's inequality, a sound playbook ever reaches 20 with a
chance of at most 5%, however skewed its profits are.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import logsumexp

from hmas.engines.desk.structures.payoff import Payoff
from hmas.engines.hermes.attesting import Receipt
from hmas.engines.hermes.journal import Entry, entries
from hmas.engines.hermes.proposals import filed
from hmas.engines.hermes.workplace import Hermes
from hmas.harness.scoreboard.model import Forecast, Outcome
from hmas.harness.store.store import Store
from hmas.harness.text import plural

Verdict = Literal["bad playbook", "bad luck", "as attested", "too early"]

_TILTS = np.array([0.25, 0.5, 1])
"""In standard deviations for each trade. A shortfall of the middle one is what `bad luck` has ruled out."""
_CONDEMNS, _ACQUITS = math.log(20), math.log(1 / 10)
_FEWEST = 5


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """The fields are keys of `--json`."""

    playbook: str
    trades: int
    profit: float
    expected: float
    months: dict[str, float]
    verdict: Verdict
    reason: str


def log_ratios(receipt: Receipt, profit_of_a_lot: float) -> np.ndarray:
    lots, figures = receipt.parameters.lots, receipt.figures
    profits, weights = Payoff(receipt.plan.legs).outcomes(receipt.distribution.volatility)
    deviation = max(figures.deviation / lots, 1e-9)
    centred = receipt.plan.multiplier * (profits - np.average(profits, weights=weights)) / deviation
    scale = logsumexp(-np.outer(_TILTS, centred), b=weights / weights.sum(), axis=1)
    return np.asarray(-_TILTS * (profit_of_a_lot - figures.expected_value / lots) / deviation - scale)


def judged(ratios: Sequence[np.ndarray], *, falls_short: bool) -> tuple[Verdict, str]:
    total = np.sum(ratios, axis=0)
    against = float(logsumexp(total)) - math.log(len(_TILTS))
    if len(ratios) >= _FEWEST and against >= _CONDEMNS:
        return "bad playbook", f"the odds are {math.exp(min(against, 14)):,.0f} to 1 that it does worse than attested"
    if len(ratios) < _FEWEST or total[1] > _ACQUITS:
        return "too early", f"{plural(len(ratios), 'trade')} cannot tell a bad playbook from luck"
    if falls_short:
        return "bad luck", "it has earned less than expected, by no more than the attested distribution allows"
    return "as attested", "it has earned at least what was expected"


def assessments(store: Store) -> list[Assessment]:
    closed = defaultdict[str, list[Entry]](list)
    for entry in entries(store).values():
        closed[entry.playbook] += [entry] * bool(entry.exited)
    return [_assessment(store, name, trades) for name, trades in sorted(closed.items()) if trades]


def record_outcomes(hermes: Hermes) -> list[Assessment]:
    store, found = hermes.store, {each.playbook: each for each in assessments(hermes.store)}
    for row, entry in entries(store).items():
        if entry.profit is None or store.rows("SELECT 1 FROM playbook_outcomes WHERE journal_entry = ?", [row]):
            continue
        assessment, subject = found[entry.playbook], f"trade:{entry.proposal}"
        chance = _receipt(store, entry).figures.probability_of_profit
        links: dict[str, str | int] = {"playbook": entry.playbook, "proposal": entry.proposal, "journal_entry": row}
        before = store.rows(
            "SELECT verdict FROM playbook_outcomes WHERE playbook = ? ORDER BY id DESC LIMIT 1", [entry.playbook]
        )
        with store.database.transaction(write=True):
            store.append(
                "playbook_outcomes",
                {**links, "profit": entry.profit, "expected": entry.expected_value, "verdict": assessment.verdict},
            )
            forecast = Forecast(role="hermes", forecaster=entry.playbook, task=entry.underlying, p=chance)
            store.append_all(
                [
                    forecast.record(subject),
                    Outcome(subject, "held" if entry.profit > 0 else "failed", "hermes").record(),
                ]
            )
            if assessment.verdict == "bad playbook" and not (before and before[0][0] == assessment.verdict):
                hermes.monitor.notice(
                    "retirement", entry.playbook, f"{entry.playbook} is a bad playbook: {assessment.reason}."
                )
    return list(found.values())


def _receipt(store: Store, entry: Entry) -> Receipt:
    receipt = filed(store, entry.proposal).proposal.receipt
    assert receipt
    return receipt


def _assessment(store: Store, playbook: str, trades: Sequence[Entry]) -> Assessment:
    """Trades on one underlying and expiry share one draw of the market, and count as one."""
    draws, months = defaultdict[object, list[np.ndarray]](list), defaultdict[str, float](float)
    for trade in trades:
        receipt = _receipt(store, trade)
        draws[trade.underlying, receipt.plan.expiry].append(log_ratios(receipt, (trade.profit or 0) / trade.lots))
        months[str(trade.exited)[:7]] += trade.profit or 0
    profit, expected = math.fsum(months.values()), math.fsum(trade.expected_value for trade in trades)
    verdict, reason = judged([np.mean(each, axis=0) for each in draws.values()], falls_short=profit < expected)
    return Assessment(
        playbook=playbook,
        trades=len(trades),
        profit=profit,
        expected=expected,
        months=dict(sorted(months.items())),
        verdict=verdict,
        reason=reason,
    )
