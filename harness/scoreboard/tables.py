"""The board in words, for the terminal and the page alike."""

from collections.abc import Iterator, Sequence

from hmas.harness.pages.table import Cell, Column, Table
from hmas.harness.scoreboard.board import AgentScore, Board, ReportScore, ReviewerScore
from hmas.harness.scoreboard.rates import Rate, percent

EMPTY = (
    "No reports are recorded here. `hmas verify REPORT --author NAME` records one, "
    "and `hmas outcome RECEIPT held|failed` what came of it."
)

NO_REVIEWS = "No reviews are recorded here. `hmas verify REPORT --rungs 0,1,2` records them."

_NONE = Cell("-", is_faint=True)
_OF_REPORTS = (
    Column("Reports"),
    Column("Refuted"),
    Column("Outcomes"),
    Column("False reports", is_number=False),
    Column("Brier"),
)
_OF_REVIEWERS = (
    Column("Reviewer", is_number=False),
    Column("Calls"),
    Column("Errors"),
    Column("No call"),
    Column("Wrong verdicts", is_number=False),
    Column("Let through"),
    Column("Brier"),
    Column("Standing", is_number=False),
)


def agents_table(board: Board, *, most: int) -> Table:
    columns = (Column("Agent", is_number=False), *_OF_REPORTS, Column("Confidence", is_number=False))
    rows = [(*_of_reports(score), _confidence(score)) for score in board.agents[:most]]
    return Table(columns, rows, left_out=len(board.agents) - len(rows))


def tasks_table(board: Board, *, most: int) -> Table:
    rows = [_of_reports(score) for score in board.tasks[:most]]
    return Table((Column("Task", is_number=False), *_OF_REPORTS), rows, left_out=len(board.tasks) - len(rows))


def reviewers_table(board: Board, *, most: int) -> Table:
    """One that is worse than chance is never among those left out."""
    shown = [score for index, score in enumerate(board.reviewers) if index < most or score.worse_than_chance]
    return Table(_OF_REVIEWERS, list(map(_of_reviewer, shown)), left_out=len(board.reviewers) - len(shown))


def caveats(board: Board) -> Iterator[str]:
    """What would mislead a reader of the tables."""
    rates = [score.false_reports for score in board.agents if score.false_reports]
    if board.agents and not rates:
        yield "No report has an outcome yet. `hmas outcome RECEIPT held|failed` records one; `hmas log` lists receipts."
    elif rates and all(rate.count == rate.total for rate in rates):
        yield (
            "Every outcome so far is a failure, so the rates overstate it. "
            "Record what went well too, with `hmas outcome RECEIPT held`."
        )


def name_of(score: ReportScore) -> str:
    return score.name or "(not named)"


def _of_reports(score: ReportScore) -> Sequence[Cell]:
    counts = (_count(number) for number in (score.reports, score.refuted, score.outcomes))
    return Cell(name_of(score), is_faint=not score.name), *counts, _rate(score.false_reports), _brier(score.brier)


def _of_reviewer(score: ReviewerScore) -> Sequence[Cell]:
    seat = f"{score.role}, {score.model}" if score.model and score.model != score.name else score.role
    counts = (_count(number) for number in (score.calls, score.errors, score.no_calls))
    missed = score.let_through
    let_through = Cell(percent(missed.rate), f"{missed.count:,} of {missed.total:,}") if missed else _NONE
    return Cell(score.name, seat), *counts, _rate(score.wrong), let_through, _brier(score.brier), _standing(score)


def _confidence(score: AgentScore) -> Cell:
    if score.calibrated:
        return Cell("calibrated")
    return Cell("not calibrated", is_faint=True) if score.stated else _NONE


def _standing(score: ReviewerScore) -> Cell:
    calibration = {True: "calibrated", False: "not calibrated", None: ""}[score.calibrated]
    if score.worse_than_chance:
        return Cell("worse than chance", calibration, tone="bad")
    if score.perhaps_worse_than_chance:
        return Cell("perhaps worse than chance", calibration, tone="warning")
    return Cell(calibration, tone="good") if score.calibrated else Cell(calibration, is_faint=True)


def _count(number: int) -> Cell:
    return Cell(f"{number:,}", is_faint=not number)


def _rate(rate: Rate | None) -> Cell:
    if rate is None:
        return _NONE
    detail = f"{rate.count:,} of {rate.total:,}; {rate.interval}"
    return Cell(percent(rate.rate), detail, interval=(rate.low, rate.rate, rate.high))


def _brier(score: float | None) -> Cell:
    return _NONE if score is None else Cell(f"{score:.3f}")
