"""A forecast and a result, on the terminal."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.crucible.model import BakeOff, Comparison, Decision, Spending, Standing
from hmas.crucible.rule import percent
from hmas.harness.agents.purse import money
from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import print_json, printable, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.text import plural, write_whole

if TYPE_CHECKING:
    from hmas.crucible.forecast import Forecast, Outlook

_COLOURS = {Decision.PROMOTE: "green", Decision.KEEP: "red", Decision.UNDECIDED: "yellow"}
_BETWEEN_LINES, _BETWEEN_FRAMES = 30.0, 0.1


def print_forecast(forecast: "Forecast", *, err: bool = True) -> None:
    tasks = plural(forecast.tasks, "task")
    tasks += f" ({forecast.independent_tasks} independent)" * (forecast.independent_tasks < forecast.tasks)
    stored = f", {forecast.stored_attempts} of them stored" if forecast.stored_attempts else ""
    grown = " It has gained tasks, so it runs them all." * forecast.has_grown
    lines = [
        f"Going on with bake-off {forecast.resumes}.{grown}" if forecast.resumes else "",
        f"Rule: {forecast.rule}",
        f"{tasks}, up to {plural(forecast.attempts, 'attempt')}{stored}. Likely cost: {money(forecast.likely_cost)}.",
        f"Judges: {', '.join(forecast.judges)}." if forecast.judges else "",
        *map(_outlook, forecast.outlooks),
    ]
    for line in filter(None, lines):
        click.echo(printable(line), err=err)
    for warning in forecast.warnings:
        warn(printable(warning))


def print_result(bakeoff: BakeOff, output_format: str, page: Path | None, *, told: tuple[str, ...] = ()) -> None:
    """`told` are the warnings that have been printed already."""
    for warning in bakeoff.warnings:
        if warning not in told:
            warn(printable(warning))
    if output_format == "json":
        print_json({key: value for key, value in asdict(bakeoff).items() if key != "differences"})
    else:
        _print_text(bakeoff)
    if page:
        from hmas.crucible.page import render

        write_whole(page, render(bakeoff))
        click.echo(f"Wrote {page}", err=True)


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    """A line that changes on a terminal; in a log, a new line now and then."""
    is_a_terminal, last = sys.stderr.isatty(), time.monotonic()

    def show(text: str) -> None:
        nonlocal last
        if time.monotonic() - last >= (_BETWEEN_FRAMES if is_a_terminal else _BETWEEN_LINES):
            last = time.monotonic()
            line(text) if is_a_terminal else click.echo(text, err=True)

    with progress_line() as line:
        yield show


def _outlook(outlook: "Outlook") -> str:
    try_number = f" on try {outlook.try_number}" * (outlook.try_number > 1)
    opening = f"{outlook.challenger} is tested at {percent(outlook.level)}{try_number}:"
    if outlook.detectable_gap is None:
        return f"{opening} these tasks are too few to detect any gap."
    return (
        f"{opening} the smallest gap that these tasks will likely detect is {outlook.detectable_gap * 100:.0f} points."
    )


def _print_text(bakeoff: BakeOff) -> None:
    for comparison in bakeoff.comparisons:
        decision = click.style(comparison.decision.upper(), fg=_COLOURS[comparison.decision], bold=True)
        click.echo(f"{decision}  {printable(comparison.reason)}")
        for line in _evidence(comparison):
            click.echo(f"  {printable(line)}")
    click.echo()
    _print_standings(bakeoff.candidates)
    closing = [
        _spent(bakeoff.spending) if bakeoff.spending else "",
        f"{bakeoff.seated} now holds the seat {bakeoff.seat}." if bakeoff.seated else "",
        f"Side by side: hmas crucible report {bakeoff.id} --html FILE" if bakeoff.id else "",
    ]
    click.echo("".join(f"\n{printable(line)}" for line in closing if line))


def _evidence(comparison: Comparison) -> Iterator[str]:
    if comparison.gap is None:
        yield f"No task has a result for both {comparison.incumbent} and {comparison.challenger}."
        return
    gap, low, high = (f"{share * 100:+.1f}" for share in (comparison.gap, *comparison.interval))
    missing = f", {comparison.tasks_missing} missing" if comparison.tasks_missing else ""
    counts = f"{comparison.wins} won, {comparison.losses} lost{missing}"
    tasks, is_clustered = (
        plural(comparison.tasks_paired, "task"),
        comparison.tasks_independent < comparison.tasks_paired,
    )
    tasks += f" in {plural(comparison.tasks_independent, 'cluster')} of equal weight" * is_clustered
    yield f"Gap {gap} points ({low} to {high}) on {tasks}: {counts}."
    if comparison.tasks_used < comparison.tasks_paired:
        yield f"The first {comparison.tasks_used} would have been enough."
    if comparison.tasks_needed:
        where = ", in new clusters" * is_clustered
        yield f"If the gap holds, a decision needs about {comparison.tasks_needed:,} more tasks{where}."
    elif comparison.tasks_needed is None and comparison.gap == -comparison.margin:
        yield "If they stay level, more tasks will not decide it."


def _cost(standing: Standing) -> str | None:
    return None if standing.cost_per_attempt is None else money(standing.cost_per_attempt)


def _print_standings(standings: tuple[Standing, ...]) -> None:
    seen = [name for name in standings[0].outcomes if any(each.outcomes[name] for each in standings)]
    columns: dict[str, list[object]] = {
        "candidate": [each.name for each in standings],
        "score": [None if each.score is None else f"{each.score:.1%}" for each in standings],
        **{name.replace("_", " "): [each.outcomes[name] for each in standings] for name in seen},
        "cost each": [_cost(each) for each in standings] if any(each.cost_per_attempt for each in standings) else [],
        "seconds each": [None if each.median_seconds is None else f"{each.median_seconds:.2f}" for each in standings],
    }
    shown = {heading: cells for heading, cells in columns.items() if any(cells)}
    print_columns(list(shown), zip(*shown.values(), strict=True), right=range(1, len(shown)))


def _spent(spending: Spending) -> str:
    tokens = f", {spending.input_tokens:,} tokens in and {spending.output_tokens:,} out" * bool(spending.input_tokens)
    unsettled = f" {money(spending.unsettled)} more stays charged for calls that were cut off." * bool(
        spending.unsettled
    )
    return f"{money(spending.cost)} for {plural(spending.calls, 'call')}{tokens}.{unsettled}"
