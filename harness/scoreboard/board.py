"""The scoreboard. The fields are the keys of `hmas scoreboard --json`."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from hmas.harness.scoreboard.calibration import confidence_standing_among, skeptic_standing
from hmas.harness.scoreboard.ledger import Result, results
from hmas.harness.scoreboard.model import RECEIPT, receipt_subject
from hmas.harness.scoreboard.rates import CHANCE, Bin, Case, Rate, brier, reliability
from hmas.harness.store.store import Store

Item = TypeVar("Item")
Key = TypeVar("Key")

_RECEIPTS = "SELECT id, author, task, confidence, verdict FROM verifications WHERE id > ?"
_FORECASTS = "SELECT role, forecaster, model, subject, p FROM forecasts WHERE id > ? ORDER BY id"


@dataclass(frozen=True, kw_only=True)
class ReportScore:
    """Of one agent's reports, or one task's."""

    name: str | None
    reports: int
    refuted: int
    """At once, by `hmas verify`. They are in the rate only if they have an outcome too."""
    outcomes: int
    false_reports: Rate | None
    stated: int
    """How many of those with an outcome stated a confidence."""
    brier: float | None
    reliability: tuple[Bin, ...]


@dataclass(frozen=True, kw_only=True)
class AgentScore(ReportScore):
    calibrated: bool
    """At one or more of the confidences that it has stated."""


@dataclass(frozen=True, kw_only=True)
class ReviewerScore:
    name: str
    role: str
    model: str | None
    calls: int
    errors: int
    no_calls: int
    outcomes: int
    wrong: Rate | None
    let_through: Rate | None
    brier: float | None
    reliability: tuple[Bin, ...]
    worse_than_chance: bool
    perhaps_worse_than_chance: bool
    calibrated: bool | None
    """None unless it is a skeptic: no other role waits for that."""


@dataclass(frozen=True)
class Board:
    agents: Sequence[AgentScore]
    tasks: Sequence[ReportScore]
    reviewers: Sequence[ReviewerScore]


@dataclass(slots=True)
class _Report:
    author: str | None
    result: Result | None
    task: str | None
    confidence: float | None
    is_refuted: bool


def read_board(store: Store, *, latest: int | None = None) -> Board:
    """Of all reports and forecasts, or of the `latest` so many. Each list has those with the most outcomes first."""

    def rows(sql: str, table: str) -> list[sqlite3.Row]:
        return store.rows(sql, [(store.rows(f"SELECT max(id) FROM {table}")[0][0] or 0) - latest if latest else 0])

    with store.database.transaction(write=False):
        receipts, said = rows(_RECEIPTS, "verifications"), rows(_FORECASTS, "forecasts")
        subjects = (
            [*(receipt_subject(row["id"]) for row in receipts), *(row["subject"] for row in said)] if latest else None
        )
        known = results(store, subjects)
        reports, forecasts = _reports(receipts, known), _grouped(said, lambda row: row[:3])
        reviewers = [_reviewer(store, rows, known) for rows in forecasts.values()]
    agents = [_agent(name, own) for name, own in _grouped(reports, lambda report: report.author).items()]
    tasks = [_score(name, own) for name, own in _grouped(reports, lambda report: report.task).items()]
    return Board(
        sorted(agents, key=_rank),
        sorted(tasks, key=_rank),
        sorted(reviewers, key=lambda score: (-score.outcomes, -score.calls, score.name)),
    )


def _reports(receipts: Iterable[sqlite3.Row], known: Mapping[str, Result]) -> list[_Report]:
    return [
        _Report(author, known.get(receipt_subject(id)), task, confidence, verdict == "refuted")
        for id, author, task, confidence, verdict in receipts
    ]


def _score(name: str | None, reports: list[_Report]) -> ReportScore:
    failures = [not report.result.held for report in reports if report.result]
    cases = [Case(p, result.held) for p, result in _stated(reports)]
    return ReportScore(
        name=name,
        reports=len(reports),
        refuted=sum(report.is_refuted for report in reports),
        outcomes=len(failures),
        false_reports=Rate.of(failures),
        stated=len(cases),
        brier=brier(cases),
        reliability=reliability(cases),
    )


def _agent(name: str | None, reports: list[_Report]) -> AgentScore:
    stated = _stated(reports)
    levels = {round(p, 2) for p, _ in stated}
    calibrated = any(confidence_standing_among(stated, level).is_calibrated for level in levels)
    return AgentScore(**vars(_score(name, reports)), calibrated=calibrated)


def _stated(reports: list[_Report]) -> list[tuple[float, Result]]:
    return [(each.confidence, each.result) for each in reports if each.result and each.confidence is not None]


def _reviewer(store: Store, forecasts: list[sqlite3.Row], known: Mapping[str, Result]) -> ReviewerScore:
    """Asked twice about one thing, its last answer counts. An error is no answer, and so never a wrong one."""
    role, name, model = forecasts[0][:3]
    answers = {row["subject"]: row["p"] for row in forecasts if row["p"] is not None}
    cases = {subject: Case(p, known[subject].held) for subject, p in answers.items() if subject in known}
    verdicts = {subject: case for subject, case in cases.items() if case.p != CHANCE}
    wrong = Rate.of((p > CHANCE) != held for p, held in verdicts.values())
    return ReviewerScore(
        name=name,
        role=role,
        model=model,
        calls=len(forecasts),
        errors=sum(row["p"] is None for row in forecasts),
        no_calls=sum(row["p"] == CHANCE for row in forecasts),
        outcomes=len(cases),
        wrong=wrong,
        let_through=Rate.of(
            p > CHANCE for subject, (p, held) in verdicts.items() if subject.startswith(RECEIPT) and not held
        ),
        brier=brier(list(cases.values())),
        reliability=reliability(cases.values()),
        worse_than_chance=wrong is not None and wrong.low > CHANCE,
        perhaps_worse_than_chance=wrong is not None and wrong.low <= CHANCE < wrong.rate,
        calibrated=skeptic_standing(store, model).is_calibrated if role == "skeptic" else None,
    )


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _rank(score: ReportScore) -> tuple[int, int, str]:
    return -score.outcomes, -score.reports, score.name or ""
