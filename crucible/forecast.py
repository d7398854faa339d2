"""What a bake-off can be expected to find, and to cost."""

from dataclasses import dataclass

from hmas.crucible import doubts
from hmas.crucible.costs import likely_cost
from hmas.crucible.evidence import detectable_gap
from hmas.crucible.ledger import Ledger
from hmas.crucible.plan import Plan


@dataclass(frozen=True, kw_only=True)
class Outlook:
    challenger: str
    try_number: int
    level: float
    margin: float
    detectable_gap: float | None
    """The least that is found at least four times in five. None if the tasks are too few for any."""


@dataclass(frozen=True, kw_only=True)
class Forecast:
    resumes: int | None
    has_grown: bool
    """It has gained tasks, and so will not stop early."""
    rule: str
    tasks: int
    independent_tasks: int
    attempts: int
    """If it does not stop early, as is `likely_cost`."""
    stored_attempts: int
    likely_cost: float
    judges: tuple[str, ...]
    outlooks: tuple[Outlook, ...]
    warnings: tuple[str, ...]


def forecast(plan: Plan, ledger: Ledger, warnings: list[str]) -> Forecast:
    tasks, stored, cost = sum(map(len, plan.units)), 0, 0.0
    has_any = ledger.store.rows("SELECT 1 FROM attempts LIMIT 1")
    for task in plan.tasks:
        for candidate in plan.candidates:
            keys = (ledger.key(candidate, task, repeat) for repeat in range(1, plan.repeats + 1))
            stored += (reused := sum(ledger.stored(key) is not None for key in keys) if has_any else 0)
            cost += (plan.repeats - reused) * likely_cost(plan, candidate, task)
    outlooks = (
        Outlook(
            challenger=each.name,
            try_number=(this_try := ledger.tries[each.name]).number,
            level=this_try.level,
            margin=plan.margin_of(each),
            detectable_gap=detectable_gap(len(plan.units), -plan.margin_of(each), this_try.level),
        )
        for each in plan.challengers
    )
    return Forecast(
        resumes=ledger.id,
        has_grown=ledger.has_grown,
        rule=plan.rule.in_words,
        tasks=tasks,
        independent_tasks=len(plan.units),
        attempts=tasks * len(plan.candidates) * plan.repeats,
        stored_attempts=stored,
        likely_cost=round(cost, 9),
        judges=tuple(judge.name for judge in plan.judges),
        outlooks=tuple(outlooks),
        warnings=(*warnings, *doubts.before(plan, ledger)),
    )
