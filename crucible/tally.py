"""What is kept of the attempts as they go by: each candidate's standing, and where two differ."""

import statistics
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar

from hmas.batteries.grading import Outcome
from hmas.crucible.duel import Mark, mean_score
from hmas.crucible.model import Standing

MOST_DIFFERENCES = 100
LONGEST_TEXT = 4000

_MOST_KINDS = 50


class Measured(Mark, Protocol):
    @property
    def reason(self) -> str: ...

    @property
    def cost(self) -> float | None: ...

    @property
    def seconds(self) -> float | None: ...


Attempted = TypeVar("Attempted", bound=Mark)


class Tally:
    def __init__(self, name: str) -> None:
        self.name = name
        self.builds: set[str] = set()
        self._outcomes: Counter[str] = Counter()
        self._problems: Counter[str] = Counter()
        self._scores, self._costs, self._seconds = array("d"), array("d"), array("d")

    def add(self, attempts: Sequence[Measured]) -> None:
        """Those at one task."""
        if (score := mean_score(attempts)) is not None:
            self._scores.append(score)
        for attempt in attempts:
            self._outcomes[attempt.outcome] += 1
            if attempt.score is None:
                if attempt.reason in self._problems or len(self._problems) < _MOST_KINDS:
                    self._problems[attempt.reason] += 1
                continue
            for figures, figure in ((self._costs, attempt.cost), (self._seconds, attempt.seconds)):
                if figure is not None:
                    figures.append(figure)

    def standing(self, sampling: Mapping[str, Any] = {}) -> Standing:
        return Standing(
            name=self.name,
            models=tuple(sorted(self.builds)),
            sampling=dict(sampling),
            outcomes={outcome.value: self._outcomes[outcome] for outcome in Outcome},
            score=round(statistics.fmean(self._scores), 6) if self._scores else None,
            cost_per_attempt=round(statistics.fmean(self._costs), 9) if self._costs else None,
            median_seconds=round(statistics.median(self._seconds), 3) if self._seconds else None,
            problem=next((problem for problem, _ in self._problems.most_common() if problem), None),
        )


def telling_pair(incumbent: Sequence[Attempted], challenger: Sequence[Attempted]) -> tuple[Attempted, Attempted] | None:
    """If the two differ on a task, the attempts that show it best: the winner's best and the loser's worst."""
    first, second = mean_score(incumbent), mean_score(challenger)
    if first is None or second is None or first == second:
        return None

    def shown(attempts: Sequence[Attempted], *, has_won: bool) -> Attempted:
        scored = (attempt for attempt in attempts if attempt.score is not None)
        return (max if has_won else min)(scored, key=lambda attempt: attempt.score or 0)

    return shown(incumbent, has_won=first > second), shown(challenger, has_won=second > first)


def cut(text: str) -> str:
    return (
        text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}\n[{len(text) - LONGEST_TEXT:,} more characters]"
    )
