"""Each type of event by its scored predictions. The fields of a `Standing` are keys of `--json`."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from hmas.engines.events.catalogue.view import Impact, View
from hmas.engines.events.digest.topics import TOPICS
from hmas.engines.events.grading.moves import Move

FEWEST_DAYS = 30

_FALSE_GRADUATIONS = 0.05 / (2 * len(TOPICS))
"""For each topic and stance, so that all of them together stay under 5%."""
_TIGHTEST_AT = 20
STANDS = """EXISTS (
    SELECT 1 FROM event_impacts m WHERE m.item = s.item AND m.asset = s.asset AND m.direction = s.direction
    AND matures IS NOT NULL AND version = (SELECT max(version) FROM event_reports WHERE item = s.item AND at <= ?1))"""
"""An archive may show that what was scored is only a copy."""

_VISIBLE = "at <= ?1 AND exited <= ?2"


@dataclass(frozen=True, kw_only=True)
class Standing:
    type: str
    predictions: int
    days: int
    """On which they were entered."""
    right: float
    effect: float
    """The mean abnormal return in the predicted direction."""
    least_effect: float | None
    """Its lower bound, which holds however often it is looked at."""
    fees: float
    graduated: bool
    reason: str


def standings(view: View) -> list[Standing]:
    types = defaultdict[str, list[sqlite3.Row]](list)
    for row in view.store.database.each(f"SELECT * FROM event_scores s WHERE {_VISIBLE} AND {STANDS}", _limits(view)):
        types[row["type"]].append(row)
    return [_standing(name, rows, view.project.settings.fees) for name, rows in sorted(types.items())]


def recorded_move(view: View, impact: Impact) -> Move | None:
    wanted = f"{_VISIBLE} AND item = ?3 AND asset = ?4"
    rows = view.store.rows(
        f"SELECT entered, exited, raw_return, abnormal_return FROM event_scores WHERE {wanted}",
        [*_limits(view), impact.item, impact.asset],
    )
    return Move(**dict(rows[0])) if rows else None


def lower_bound(gains: np.ndarray, entered: np.ndarray, exited: np.ndarray) -> float:
    """Robbins's normal-mixture boundary. Predictions whose days overlap may err together, whatever their assets."""
    spans, group = np.unique(
        np.column_stack([entered, exited]).astype("M8[D]").astype(int), axis=0, return_inverse=True
    )
    sums = np.bincount(group.ravel(), gains - gains.mean())
    before, count = np.append(0, sums.cumsum()), len(spans)
    later = before[np.searchsorted(spans[:, 0], spans[:, 1])] - before[1:]
    variance = (sums @ sums + max(2 * sums @ later, 0)) * count / (count - 1)
    factor = (1 + _TIGHTEST_AT / count) * (math.log(1 + count / _TIGHTEST_AT) - 2 * math.log(2 * _FALSE_GRADUATIONS))
    return float(gains.mean() - math.sqrt(factor * variance) / len(gains))


def _limits(view: View) -> list[str]:
    """A day's close is known when the day is over."""
    over = (view.as_of + timedelta(microseconds=1)).astimezone(view.project.zone).date() - timedelta(days=1)
    return [view.recorded_by, str(over)]


def _standing(name: str, rows: Sequence[sqlite3.Row], fees: float) -> Standing:
    gains = np.array([row["direction"] * row["abnormal_return"] for row in rows])
    entered, exited = (np.array([row[column] for row in rows]) for column in ("entered", "exited"))
    days = len(set(entered))
    least = lower_bound(gains, entered, exited) if days >= FEWEST_DAYS else None
    if least is None:
        reason = f"it has {days} of at least {FEWEST_DAYS} days"
    else:
        reason = (
            f"its effect is at least {least:+.3%}, which "
            f"{'clears' if least > fees else 'does not clear'} fees of {fees:.3%}"
        )
    return Standing(
        type=name,
        predictions=len(rows),
        days=days,
        right=float((gains > 0).mean()),
        effect=float(gains.mean()),
        least_effect=least,
        fees=fees,
        graduated=least is not None and least > fees,
        reason=reason,
    )
