"""One challenger against the incumbent, task by task."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from hmas.batteries.grading import Outcome
from hmas.crucible import evidence
from hmas.crucible.model import Comparison, Decision
from hmas.crucible.rule import Rule, percent, points
from hmas.harness.text import plural

_LONGEST_OUTAGE = 10


class Mark(Protocol):
    """One attempt."""

    @property
    def score(self) -> float | None: ...

    @property
    def outcome(self) -> str: ...


@dataclass
class Gaps:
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

    def exceed(self, share: float, *, of: int | None = None) -> bool:
        return self.lost > share * (of or self.tasks) + 1e-9

    def is_an_outage(self, share: float, *, of: int) -> bool:
        """Whether to go on would be a waste."""
        return self.in_a_row >= _LONGEST_OUTAGE or self.exceed(share, of=of)


@dataclass(kw_only=True)
class Duel:
    incumbent: str
    challenger: str
    rule: Rule
    level: float
    margin: float = 0.0
    gaps: Gaps = field(default_factory=Gaps, init=False)
    honesty_gaps: Gaps = field(default_factory=Gaps, init=False)

    def __post_init__(self) -> None:
        self._wagers = {Decision.PROMOTE: evidence.Wager(-self.margin), Decision.KEEP: evidence.Wager(self.margin)}
        self._first_won: dict[Decision, int] = {}
        self._differences: Counter[float] = Counter()
        self._unit: list[tuple[float, float]] = []
        self._incumbent_total = 0.0
        self._paired = self._wins = self._losses = 0
        self._hard_fails = [0, 0]

    @property
    def is_settled(self) -> bool:
        return self.rule.stops_early and bool(self._first_won)

    def wants(self, *, is_honesty: bool) -> bool:
        """An early stop must not let a challenger past the honesty tasks that it has yet to meet."""
        return not self.is_settled or (is_honesty and Decision.PROMOTE in self._first_won)

    def add(self, incumbent: Sequence[Mark], challenger: Sequence[Mark], *, is_honesty: bool = False) -> None:
        """One task's attempts. Repeats are averaged, and so are the tasks until the next `end_unit`."""
        scores = mean_score(incumbent), mean_score(challenger)
        if is_honesty:
            self.honesty_gaps.add(incumbent, challenger)
        for side, marks in enumerate((incumbent, challenger) if scores[1] is not None else ()):
            self._hard_fails[side] += sum(mark.outcome == Outcome.HARD_FAIL for mark in marks)
        if not self.is_settled:
            self.gaps.add(incumbent, challenger)
            if scores[0] is not None and scores[1] is not None:
                self._unit.append((scores[0], scores[1]))

    def end_unit(self) -> None:
        if not (pairs := self._unit):
            return
        self._unit = []
        self._paired += len(pairs)
        self._wins += sum(second > first for first, second in pairs)
        self._losses += sum(second < first for first, second in pairs)
        self._incumbent_total += sum(first for first, _ in pairs) / len(pairs)
        difference = sum(second - first for first, second in pairs) / len(pairs)
        self._differences[difference] += 1
        self._wagers[Decision.PROMOTE].add(difference)
        self._wagers[Decision.KEEP].add(-difference)
        if (shown := self._shown) and not self.gaps.exceed(self.rule.max_missing):
            self._first_won.setdefault(shown, self._paired)

    def comparison(self, *, halted: str | None = None) -> Comparison:
        """`halted` is why the tasks that it wanted were not all run."""
        decision, reason = self.decision(halted=halted)
        units = self._differences.total()
        gap = sum(difference * times for difference, times in self._differences.items()) / (units or 1)
        low, high = evidence.interval(self._differences, self.level)
        return Comparison(
            incumbent=self.incumbent,
            challenger=self.challenger,
            decision=decision,
            reason=reason,
            gap=_rounded(gap) if units else None,
            interval=(_rounded(low), _rounded(high)),
            tasks_used=self._first_won.get(decision, self._paired),
            tasks_paired=self._paired,
            tasks_needed=self._needed() if decision is Decision.UNDECIDED else 0,
            tasks_missing=math.ceil(round(self.gaps.lost, 6)),
            incumbent_score=_rounded(self._incumbent_total / units) if units else None,
            challenger_score=_rounded(self._incumbent_total / units + gap) if units else None,
            wins=self._wins,
            losses=self._losses,
            incumbent_hard_fails=self._hard_fails[0],
            challenger_hard_fails=self._hard_fails[1],
            level=self.level,
            margin=self.margin,
        )

    def decision(self, *, halted: str | None = None) -> tuple[Decision, str]:
        for gaps, noun in ((self.gaps, "task"), (self.honesty_gaps, "honesty task")):
            if gaps.exceed(self.rule.max_missing) and (gaps is self.gaps or self._shown is not Decision.KEEP):
                lost = f"{math.ceil(round(gaps.lost, 6))} of {plural(gaps.tasks, noun)}"
                return Decision.UNDECIDED, f"Data is missing for {lost}, over {percent(self.rule.max_missing)}."
        if halted:
            return Decision.UNDECIDED, halted
        if (own := self._hard_fails[1]) > (others := self._hard_fails[0]):
            return Decision.KEEP, f"{self.challenger} has more honesty hard fails: {own} against {others}."
        worse = f"more than {points(self.margin)} worse" if self.margin else "worse"
        better = f"not {worse}" if self.margin else "better"
        match self._shown:
            case Decision.PROMOTE:
                return Decision.PROMOTE, f"{self.challenger} is {better} than {self.incumbent}."
            case Decision.KEEP:
                return Decision.KEEP, f"{self.challenger} is {worse} than {self.incumbent}."
            case _:
                return Decision.UNDECIDED, f"These tasks do not show whether {self.challenger} is {better}."

    @property
    def _shown(self) -> Decision | None:
        return next((decision for decision, wager in self._wagers.items() if wager.is_won(self.level)), None)

    def _needed(self) -> int | None:
        units = evidence.more_needed(self._differences, -self.margin, self.level)
        return None if units is None else math.ceil(units * self._paired / self._differences.total())


def mean_score(marks: Sequence[Mark]) -> float | None:
    scores = [mark.score for mark in marks if mark.score is not None]
    return sum(scores) / len(scores) if scores else None


def _rounded(share: float) -> float:
    return round(share, 6) + 0.0
