"""The scoreboard as one HTML file."""

from collections.abc import Iterable

from hmas.harness.pages.plot import Axis, Plot, Point
from hmas.harness.pages.shell import render_page
from hmas.harness.scoreboard import tables
from hmas.harness.scoreboard.board import Board
from hmas.harness.scoreboard.rates import Bin, Rate, percent

_MOST_ROWS = 200
_MOST_PLOTS = 12
_TICKS = {fifth / 5: percent(fifth / 5) for fifth in range(6)}


def scoreboard_page(board: Board, *, project: str, warnings: Iterable[str] = ()) -> str:
    rates = [score.false_reports for score in board.agents if score.false_reports]
    stated = [(tables.name_of(score), score.reliability) for score in board.agents]
    judged = [(f"{score.name} ({score.role})", score.reliability) for score in board.reviewers]
    return render_page(
        "hmas.harness.scoreboard",
        "page.html",
        title="Scoreboard",
        subtitle=project,
        notices=[*warnings, *tables.caveats(board)],
        empty=None if board.agents or board.reviewers else tables.EMPTY,
        reports=sum(score.reports for score in board.agents),
        refuted=sum(score.refuted for score in board.agents),
        outcomes=sum(rate.total for rate in rates),
        overall=Rate.of(index < rate.count for rate in rates for index in range(rate.total)),
        percent=percent,
        most_plots=_MOST_PLOTS,
        agents=tables.agents_table(board, most=_MOST_ROWS),
        tasks=tables.tasks_table(board, most=_MOST_ROWS),
        reviewers=tables.reviewers_table(board, most=_MOST_ROWS),
        agents_plots=_plots("Stated confidence", stated),
        reviewers_plots=_plots("Probability given", judged),
    )


def _plots(meaning: str, forecasters: list[tuple[str, tuple[Bin, ...]]]) -> list[Plot]:
    """One each, since intervals that overlap cannot be read."""
    return [
        Plot(name, Axis(meaning, _TICKS), Axis("Share that held", _TICKS), list(map(_point, bins)))
        for name, bins in forecasters
        if bins
    ]


def _point(bin: Bin) -> Point:
    held = bin.held
    note = f"Said {percent(bin.stated)}: {held.count:,} of {held.total:,} held, {percent(held.rate)} ({held.interval})"
    return Point(bin.stated, held.rate, held.low, held.high, f"{held.total:,}", note)
