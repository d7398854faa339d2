"""A bake-off as one HTML file."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hmas.crucible.model import BakeOff, Comparison, Decision, Difference, Standing
from hmas.crucible.rule import percent
from hmas.harness.agents.purse import money
from hmas.harness.pages.plot import Axis
from hmas.harness.pages.scatter import LONGEST_LABEL, Scatter, Spot, axis_from_zero
from hmas.harness.pages.shell import render_page
from hmas.harness.pages.table import Cell, Column, Table
from hmas.harness.text import listing, shortened

_SCORES = Axis("Score", {quarter / 4: percent(quarter / 4) for quarter in range(5)})
_OUTCOMES = {
    "passed": "Passed",
    "failed": "Failed",
    "timed_out": "Timed out",
    "truncated": "Cut off",
    "over_budget": "Over budget",
    "hard_fail": "Hard fail",
    "missing": "Missing",
}
_UNKNOWN = "unknown"


@dataclass(frozen=True)
class _Chart:
    title: str
    scatter: Scatter | None
    note: str


@dataclass(frozen=True)
class _Differences:
    comparison: Comparison
    shown: list[Difference]
    total: int


def render(bakeoff: BakeOff) -> str:
    candidates = bakeoff.candidates
    return render_page(
        "hmas.crucible",
        "page.html",
        title="Bake-off" if bakeoff.id is None else f"Bake-off {bakeoff.id}",
        subtitle=listing(bakeoff.sources),
        bakeoff=bakeoff,
        gaps=_gap_axis(bakeoff.comparisons),
        standings=_standings(candidates),
        charts=[
            _chart(candidates, "cost", "Cost of an attempt", lambda each: each.cost_per_attempt, money),
            _chart(candidates, "speed", "Median time of an attempt", lambda each: each.median_seconds, _seconds),
        ],
        differences=[_differences(bakeoff, comparison) for comparison in bakeoff.comparisons],
        outcomes=_OUTCOMES,
        count="{:,}".format,
        money=money,
        needed=_needed,
        percent=percent,
        sampling=_sampling,
        seconds=_seconds,
        signed=_signed,
    )


def _gap_axis(comparisons: Sequence[Comparison]) -> Axis:
    """One for all, so that the intervals can be compared by eye."""
    ends = [abs(end) for each in comparisons if each.gap is not None for end in (*each.interval, each.gap, each.margin)]
    reach = next((reach for reach in (4, 10, 20, 40, 60) if reach > 100 * max(ends, default=0)), 100)
    ticks = (reach * half // 2 for half in range(-2, 3))
    return Axis("Gap", {tick / 100: _signed(tick / 100) for tick in ticks})


def _needed(comparison: Comparison) -> tuple[str, str]:
    """How many more tasks, and the small print."""
    if comparison.decision is not Decision.UNDECIDED:
        return "None", "it is decided"
    if comparison.gap is None:
        return "Unknown", "there is no gap to go by"
    if comparison.tasks_needed is None:
        return "Unknown", "more would not settle it as things stand"
    return f"About {comparison.tasks_needed:,}", "if the gap stays as it is"


def _standings(candidates: Sequence[Standing]) -> Table:
    columns = [Column("Candidate", is_number=False), *map(Column, ("Score", *_OUTCOMES.values(), "Cost", "Time"))]
    rows = [
        [
            Cell(name, detail="" if place else "incumbent"),
            _figure(each.score, percent),
            *(_outcome(outcome, each.outcomes.get(outcome, 0)) for outcome in _OUTCOMES),
            _figure(each.cost_per_attempt, money),
            _figure(each.median_seconds, _seconds),
        ]
        for place, (name, each) in enumerate(zip(_names(candidates), candidates, strict=True))
    ]
    return Table(columns, rows)


def _names(candidates: Sequence[Standing]) -> list[str]:
    """Numbered where a plot must cut them, since two may then read the same."""
    must_cut = any(len(each.name) > LONGEST_LABEL for each in candidates)
    return [f"{number}. {each.name}" if must_cut else each.name for number, each in enumerate(candidates, 1)]


def _figure(value: float | None, word: Callable[[float], str]) -> Cell:
    return Cell(_UNKNOWN, is_faint=True) if value is None else Cell(word(value))


def _outcome(outcome: str, attempts: int) -> Cell:
    if attempts and outcome in {"hard_fail", "missing"}:
        return Cell(f"{attempts:,}", tone="bad" if outcome == "hard_fail" else "warning")
    return Cell(f"{attempts:,}", is_faint=not attempts)


def _chart(
    candidates: Sequence[Standing],
    noun: str,
    axis: str,
    measure: Callable[[Standing], float | None],
    word: Callable[[float], str],
) -> _Chart:
    title, spots, left_out = f"Score against {noun}", [], []
    for name, each in zip(_names(candidates), candidates, strict=True):
        if each.score is None or (value := measure(each)) is None:
            left_out.append(name)
        else:
            note = f"{each.name}: {percent(each.score)}, {word(value)}"
            spots.append(Spot(value, each.score, shortened(name, LONGEST_LABEL), note, is_hollow=each is candidates[0]))
    if not spots:
        return _Chart(title, None, f"No candidate has both a score and a known {noun}.")
    greatest = max(spot.x for spot in spots)
    notes = [] if greatest else [f"Each is at {word(0)}, so only the scores differ."]
    if left_out:
        notes.append(f"Left out, for want of a score or a known {noun}: {listing(left_out)}.")
    return _Chart(title, Scatter(axis_from_zero(axis, greatest, word), _SCORES, spots), " ".join(notes))


def _differences(bakeoff: BakeOff, comparison: Comparison) -> _Differences:
    shown = [each for each in bakeoff.differences if each.challenger == comparison.challenger]
    return _Differences(comparison, shown, comparison.wins + comparison.losses)


def _sampling(candidate: Standing) -> str:
    settings = candidate.sampling.items()
    return ", ".join(f"{name}={json.dumps(value, ensure_ascii=False, default=str)}" for name, value in settings)


def _signed(gap: float) -> str:
    """In points."""
    return f"{gap * 100:+.3g}".replace("-", "−") if round(gap, 6) else "0"


def _seconds(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 100 else f"{seconds:.3g} s"
