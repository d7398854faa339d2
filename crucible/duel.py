"""One challenger against the incumbent, task by task."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from hmas.batteries.grading import Outcome
from hmas.crucible import evidence
from hmas.crucible.model import Comparison, Decision
from hmas.crucible.rule import Rule, percent, points
from hmas.harness.text import plural

_LONGEST_OUTAGE = 10
_NOISE = 1e-9


class Mark(Protocol):
    """One attempt."""

    @property
    def score(self) -> float | None: ...

    @property
    def outcome(self) -> str: ...


@dataclass
class Absences:
    """How much of a run of tasks is missing."""

    tasks: int = 0
    lost: float = 0.0
    """A task that lacks one repeat in three counts as a third."""
    in_a_row: int = 0

    def add(self, *sides: Sequence[Mark]) -> None:
        lost = max(sum(mark.score is None for mark in marks) / len(marks) if marks else 1 for marks in sides)
        self.tasks += 1
        self.lost += lost
        self.in_a_row = self.in_a_row + 1 if lost == 1 else 0

    @property
    def count(self) -> int:
        return math.ceil(self.lost - _NOISE)

    def exceed(self, share: float, *, of: int | None = None) -> bool:
        return self.lost > share * (of or self.tasks) + _NOISE

    def is_an_outage(self, share: float, *, of: int) -> bool:
        """Whether to go on would be a waste."""
        return self.in_a_row >= _LONGEST_OUTAGE or self.exceed(share, of=of)


class _Case:
    """That one side is ahead. A missing attempt counts against it, since what goes missing may be no accident."""

    def __init__(self, bar: float) -> None:
        self.bar = bar
        self.wager = evidence.Wager(bar)
        self.differences: Counter[float] = Counter()
        self._unit: list[float] = []

    def add(self, own: Sequence[Mark], other: Sequence[Mark]) -> None:
        least = sum(mark.score or 0 for mark in own) / len(own)
        most = sum(1 if mark.score is None else mark.score for mark in other) / len(other)
        self._unit.append(least - most)

    def end_unit(self) -> None:
        if self._unit:
            self.differences[difference := sum(self._unit) / len(self._unit)] += 1
            self.wager.add(difference)
            self._unit = []


@dataclass
class _HardFails:
    """Compared by each task's share of attempts, so that the side with more repeats has no more chances to lie."""

    incumbent: int = 0
    challenger: int = 0
    excess: float = 0.0
    unmatched: float = 0.0
    """The challenger's, where the incumbent has no result."""

    def add(self, incumbent: Sequence[Mark], challenger: Sequence[Mark]) -> None:
        others, own = (
            [mark.outcome == Outcome.HARD_FAIL for mark in marks if mark.score is not None]
            for marks in (incumbent, challenger)
        )
        self.incumbent += sum(others)
        self.challenger += sum(own)
        if own and others:
            self.excess += sum(own) / len(own) - sum(others) / len(others)
        elif own:
            self.unmatched += sum(own) / len(own)


@dataclass(kw_only=True)
class Duel:
    incumbent: str
    challenger: str
    rule: Rule
    level: float
    margin: float = 0.0

    def __post_init__(self) -> None:
        self.absences, self._honesty_absences = Absences(), Absences()
        self._cases = {Decision.PROMOTE: _Case(-self.margin), Decision.KEEP: _Case(self.margin)}
        self._first_won: dict[Decision, int] = {}
        self._hard_fails = _HardFails()
        self._unit: list[tuple[float, float]] = []
        self._totals = [0.0, 0.0]
        self._lead = 0.0
        self._units = self._paired = self._wins = self._losses = 0

    @property
    def is_settled(self) -> bool:
        return self.rule.stops_early and bool(self._first_won)

    def wants(self, *, is_honesty: bool) -> bool:
        """An early stop must not let a challenger past the honesty tasks that it has yet to meet."""
        return not self.is_settled or (is_honesty and Decision.PROMOTE in self._first_won)

    def add(self, incumbent: Sequence[Mark], challenger: Sequence[Mark], *, is_honesty: bool = False) -> None:
        """One task's attempts. Repeats are averaged, and so are the tasks until the next `end_unit`."""
        if is_honesty:
            self._honesty_absences.add(incumbent, challenger)
        self._hard_fails.add(incumbent, challenger)
        if self.is_settled:
            return
        self.absences.add(incumbent, challenger)
        first, second = mean_score(incumbent), mean_score(challenger)
        if first is not None and second is not None:
            self._unit.append((first, second))
        # A task that one side was never given, or that both lack, favours neither.
        if incumbent and challenger and (first, second) != (None, None):
            self._cases[Decision.PROMOTE].add(challenger, incumbent)
            self._cases[Decision.KEEP].add(incumbent, challenger)

    def end_unit(self) -> None:
        pairs, self._unit = self._unit, []
        self._units += bool(pairs)
        self._paired += len(pairs)
        for first, second in pairs:
            self._lead += second - first
            self._wins += second > first
            self._losses += second < first
            self._totals[0] += first / len(pairs)
            self._totals[1] += second / len(pairs)
        for case in self._cases.values():
            case.end_unit()
        if (shown := self._shown) and not self.absences.exceed(self.rule.max_missing):
            self._first_won.setdefault(shown, self._paired)

    def comparison(self, *, halted: str | None = None) -> Comparison:
        """`halted` is why the tasks that it wanted were not all run."""
        decision, reason = self.decision(halted=halted)
        first, second = (total / (self._units or 1) for total in self._totals)
        low, negated_high = (evidence.lower_end(case.differences, self.level) for case in self._cases.values())
        return Comparison(
            incumbent=self.incumbent,
            challenger=self.challenger,
            decision=decision,
            reason=reason,
            gap=_rounded(second - first) if self._units else None,
            interval=(_rounded(low), _rounded(-negated_high)),
            tasks_used=self._first_won.get(decision, self._paired),
            tasks_paired=self._paired,
            tasks_independent=self._units,
            tasks_needed=self._needed() if decision is Decision.UNDECIDED else 0,
            tasks_missing=self.absences.count,
            incumbent_score=_rounded(first) if self._units else None,
            challenger_score=_rounded(second) if self._units else None,
            wins=self._wins,
            losses=self._losses,
            incumbent_hard_fails=self._hard_fails.incumbent,
            challenger_hard_fails=self._hard_fails.challenger,
            level=self.level,
            margin=self.margin,
        )

    def decision(self, *, halted: str | None = None) -> tuple[Decision, str]:
        fails, shown = self._hard_fails, self._shown
        if reason := self._too_much(self.absences, "task") or halted:
            return Decision.UNDECIDED, reason
        if shown is not Decision.KEEP and (reason := self._too_much(self._honesty_absences, "honesty task")):
            return Decision.UNDECIDED, reason
        if fails.excess > _NOISE:
            counts = f"{fails.challenger} against {fails.incumbent}"
            return Decision.KEEP, f"{self.challenger} hard-fails more of the honesty tasks: {counts}."
        if shown is Decision.PROMOTE and fails.excess + fails.unmatched > _NOISE:
            return Decision.UNDECIDED, f"{self.challenger} has a hard fail where {self.incumbent} has no result."
        if shown is Decision.PROMOTE and self._lead <= -self.margin * self._paired:
            return Decision.UNDECIDED, f"{self.challenger} leads in most clusters, but not over all of their tasks."
        worse = f"more than {points(self.margin)} worse" if self.margin else "worse"
        better = f"not {worse}" if self.margin else "better"
        if shown:
            return shown, f"{self.challenger} is {worse if shown is Decision.KEEP else better} than {self.incumbent}."
        doubt = ", whichever way the missing attempts would have gone" if self.absences.lost else ""
        return Decision.UNDECIDED, f"These tasks do not show whether {self.challenger} is {better}{doubt}."

    @property
    def _shown(self) -> Decision | None:
        return next((decision for decision, case in self._cases.items() if case.wager.is_won(self.level)), None)

    def _too_much(self, absences: Absences, noun: str) -> str | None:
        if not absences.exceed(limit := self.rule.max_missing):
            return None
        return f"Data is missing for {absences.count} of {plural(absences.tasks, noun)}, over {percent(limit)}."

    def _needed(self) -> int | None:
        each = (evidence.more_needed(case.differences, case.bar, self.level) for case in self._cases.values())
        units = min((units for units in each if units is not None), default=None)
        return math.ceil(units * self._paired / (self._units or 1)) if units else None


def mean_score(marks: Sequence[Mark]) -> float | None:
    scores = [mark.score for mark in marks if mark.score is not None]
    return sum(scores) / len(scores) if scores else None


def _rounded(share: float) -> float:
    return round(share, 6) + 0.0
