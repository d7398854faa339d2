"""Whether this project's outcomes have earned a skeptic's doubt, or an author's stated confidence, any weight."""

from collections.abc import Mapping
from dataclasses import dataclass

from hmas.harness.scoreboard.ledger import Result, results
from hmas.harness.scoreboard.model import PERSON, RECEIPT
from hmas.harness.scoreboard.rates import CHANCE, Rate
from hmas.harness.store.store import Store

FEWEST_OUTCOMES = 30
FEWEST_NEARBY = 10
FEWEST_BEYOND_ALARMS = 10

_NEARBY = 0.1 + 1e-9  # In floating point, 0.8 - 0.7 is over 0.1.

# The plus signs keep SQLite off the index of role and model, by which it would read all of a skeptic's forecasts.
_DOUBTS = (
    "SELECT subject, p FROM forecasts WHERE subject IN (SELECT subject FROM outcomes) "
    "AND +role = 'skeptic' AND +model IS ? AND p IS NOT NULL ORDER BY id"
)
_CONFIDENCES = (
    f"SELECT '{RECEIPT}' || id, confidence FROM verifications WHERE author IS ? AND confidence IS NOT NULL "
    f"AND id IN (SELECT CAST(substr(subject, {len(RECEIPT) + 1}) AS INTEGER) FROM outcomes)"
)

Settled = list[tuple[float, Result]]


@dataclass(frozen=True)
class Standing:
    is_calibrated: bool
    summary: str
    held: Rate | None = None
    """How often the reports in question held: those doubted, or those with about this confidence."""

    @property
    def likely_fails(self) -> bool:
        return self.is_calibrated and self.held is not None and self.held.high < CHANCE


def skeptic_standing(store: Store, model: str | None) -> Standing:
    """Calibrated once the reports that this model doubts are known to fail more often than not."""
    settled = _settled(dict(map(tuple, store.rows(_DOUBTS, [model]))), store)
    if lack := _lack(settled):
        return lack
    held = Rate.of(result.held for p, result in settled if p < CHANCE)
    if held is None:
        return Standing(False, f"not calibrated: it doubted none of {len(settled)} reports with an outcome")
    record = f"reports that it doubted {_held(held)}"
    return Standing(True, record, held) if held.high < CHANCE else Standing(False, f"not calibrated: {record}", held)


def confidence_standing(store: Store, author: str | None, stated: float) -> Standing:
    """How often this author's reports held when it was about as sure as it now says."""
    return confidence_standing_among(_settled(dict(map(tuple, store.rows(_CONFIDENCES, [author]))), store), stated)


def confidence_standing_among(settled: Settled, stated: float) -> Standing:
    if lack := _lack(settled):
        return lack
    held = Rate.of(result.held for p, result in settled if abs(p - stated) <= _NEARBY)
    if held is None or held.total < FEWEST_NEARBY:
        nearby = held.total if held else 0
        return Standing(False, f"not calibrated: {nearby} of {FEWEST_NEARBY} outcomes near {stated:.0%}")
    return Standing(True, f"such reports {_held(held)}", held)


def _settled(forecasts: Mapping[str, float], store: Store) -> Settled:
    known = results(store) if forecasts else {}
    return [(p, known[subject]) for subject, p in forecasts.items() if subject in known]


def _lack(settled: Settled) -> Standing | None:
    if len(settled) < FEWEST_OUTCOMES:
        return Standing(False, f"not calibrated: {len(settled)} of {FEWEST_OUTCOMES} outcomes")
    # Reverts and regressions tell only of failures. By them alone every doubt is right, and every author a liar.
    beyond_alarms = sum(result.held or result.source == PERSON for _, result in settled)
    if beyond_alarms < FEWEST_BEYOND_ALARMS:
        tally = f"{beyond_alarms} of {FEWEST_BEYOND_ALARMS}"
        return Standing(False, f"not calibrated: {tally} outcomes that held or came from a person")
    return None


def _held(held: Rate) -> str:
    return f"held {held.count} of {held.total} times ({held.interval})"
