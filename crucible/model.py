"""What a bake-off found."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from hmas.harness.errors import Exit


class Decision(StrEnum):
    PROMOTE = "promote"
    KEEP = "keep"
    UNDECIDED = "undecided"


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """Scores and gaps are shares of one. A gap is the challenger's score less the incumbent's."""

    incumbent: str
    challenger: str
    decision: Decision
    reason: str
    gap: float | None
    """None if no task has a result on both sides."""
    interval: tuple[float, float]
    """Each end is wrong with a probability of at most `level`, whenever the run stopped."""
    tasks_used: int
    """How many tasks, in the seeded order, the decision took."""
    tasks_paired: int
    """How many the gap is measured on. It is more than `tasks_used` where results beyond the decision were at hand."""
    tasks_independent: int
    """Of those, with each cluster counted once."""
    tasks_needed: int | None
    """How many more a decision would likely need, if the gap stays as it is. None where more would not help."""
    tasks_missing: int
    incumbent_score: float | None
    challenger_score: float | None
    wins: int
    """Tasks on which the challenger did better."""
    losses: int
    incumbent_hard_fails: int
    challenger_hard_fails: int
    level: float
    """After the corrections for other challengers and earlier tries."""
    margin: float
    """By how much a cheaper challenger may be worse."""


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How one candidate did, on the attempts that the comparisons looked at."""

    name: str
    models: tuple[str, ...] = ()
    """As its server reported them."""
    sampling: dict[str, Any] = field(default_factory=dict)
    outcomes: dict[str, int]
    """Attempts that `passed`, `failed`, `timed_out`, were `truncated`, `over_budget`, a `hard_fail` or `missing`."""
    score: float | None
    cost_per_attempt: float | None = None
    median_seconds: float | None = None
    problem: str | None = None
    """The commonest cause of its missing attempts."""


@dataclass(frozen=True, kw_only=True)
class Spending:
    """From the ledger of all calls of the bake-off, the judges' too, across every resume."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    cost: float = 0.0
    unsettled: float = 0.0
    """Reserved for attempts that were killed or lost. Some of it may have been spent, so it stays charged."""


@dataclass(frozen=True, kw_only=True)
class Side:
    score: float
    outcome: str
    reason: str = ""
    answer: str = ""
    diff: str = ""


@dataclass(frozen=True, kw_only=True)
class Difference:
    """A task on which a challenger and the incumbent differ. Long texts are cut."""

    challenger: str
    task: str
    input: str
    incumbent_side: Side
    challenger_side: Side


@dataclass(frozen=True, kw_only=True)
class BakeOff:
    id: int | None
    """None if it could not be recorded."""
    sources: tuple[str, ...]
    """The batteries, or the files of results."""
    rule: str
    """In words."""
    comparisons: tuple[Comparison, ...]
    candidates: tuple[Standing, ...]
    """The incumbent first."""
    spending: Spending | None = None
    """None for results that were made elsewhere."""
    seat: str | None = None
    seated: str | None = None
    """The challenger that took the seat."""
    warnings: tuple[str, ...] = ()
    differences: tuple[Difference, ...] = ()
    """The first hundred of each comparison."""

    @property
    def exit_status(self) -> Exit:
        decisions = {comparison.decision for comparison in self.comparisons}
        if Decision.PROMOTE in decisions:
            return Exit.HOLDS
        return Exit.FAILED if decisions == {Decision.KEEP} else Exit.UNDECIDED
