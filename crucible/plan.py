"""All that is settled about a bake-off before its first call."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from hmas.batteries.grading import fixed_graders, judges_of
from hmas.batteries.model import Battery, Task
from hmas.crucible.candidates import Candidate, digest
from hmas.crucible.rule import Rule
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.errors import InputError
from hmas.harness.panel.seating import Seating, seating
from hmas.harness.panel.settings import PanelSettings
from hmas.harness.text import listing, plural

NO_PANEL = Seating((), (), ())

_HOW_TO_SEAT = "A panel is two reviewers of different families, or one agent in `top` of [panel]."


@dataclass(frozen=True, kw_only=True)
class Plan:
    batteries: Sequence[Battery]
    incumbent: Candidate
    challengers: Sequence[Candidate]
    rule: Rule
    repeats: int
    attempt_budget: float
    confined: bool
    panel: Seating = NO_PANEL

    @property
    def candidates(self) -> list[Candidate]:
        return [self.incumbent, *self.challengers]

    @property
    def authors(self) -> tuple[str, ...]:
        """None of them judges, so that every candidate meets the same panel."""
        return tuple(dict.fromkeys(name for each in self.candidates for name in (each.name, each.model.name)))

    @property
    def tasks(self) -> Iterator[Task]:
        return (task for battery in self.batteries for task in battery.tasks)

    @functools.cached_property
    def judges(self) -> tuple[AgentSpec, ...]:
        return (*self.panel.reviewers, *self.panel.top)

    @property
    def can_refute(self) -> bool:
        return len(self.panel.reviewers) > 1 or bool(self.panel.top)

    @functools.cached_property
    def units(self) -> list[list[Task]]:
        by_name = sorted(self.tasks, key=lambda task: (task.battery, task.id))
        return self.rule.in_order(by_name, _unit_names(by_name))

    @property
    def terms(self) -> dict[str, Any]:
        """With the tasks, these make it the bake-off that it is. How and where it runs does not."""
        described = {
            each.name: {"model": each.model.model, "sampling": each.sampling, "fingerprint": each.fingerprint}
            for each in self.candidates
        }
        rule = {key: value for key, value in asdict(self.rule).items() if key != "stops_early"}
        return rule | {
            "incumbent": self.incumbent.name,
            "candidates": described,
            "margins": {each.name: self.margin_of(each) for each in self.challengers},
            "repeats": self.repeats,
            "attempt_budget": self.attempt_budget,
            "confined": self.confined,
            "judges": self._judges_named,
        }

    def margin_of(self, challenger: Candidate) -> float:
        return self.rule.margin if self.rule.margin and challenger.is_cheaper_than(self.incumbent) else 0.0

    def pair(self, challenger: Candidate) -> str:
        return digest([self.incumbent.identity, challenger.identity])

    def is_judged(self, task: Task) -> bool:
        return bool(self.judges and judges_of(task))

    def key(self, candidate: Candidate, task: Task, repeat: int) -> str:
        """Attempts with the same key stand for one another, in any bake-off."""
        judges = self._judges_named if self.is_judged(task) else None
        limit = self.attempt_budget if any(candidate.model.prices) else None
        is_loose = not self.confined and (task.runs_code or candidate.has_relay)
        return digest([candidate.fingerprint, task.digest, repeat, judges, limit, is_loose])

    @functools.cached_property
    def _judges_named(self) -> dict[str, str]:
        return {judge.name: Candidate(judge, judge, 0).fingerprint for judge in self.judges}


def _unit_names(tasks: Sequence[Task]) -> Callable[[Task], str]:
    """Tasks are one unit if they share a cluster, or a brief: one under two ids is one task, asked twice."""
    joined: dict[str, str] = {}

    def root(name: str) -> str:
        while name in joined:
            name = joined[name]
        return name

    for task in tasks:
        if task.cluster and len(roots := {root(f"cluster {task.cluster}"), root(f"task {task.brief_digest}")}) > 1:
            joined[max(roots)] = min(roots)
    return lambda task: root(f"task {task.brief_digest}")


def with_panel(plan: Plan, router: Router) -> tuple[Plan, list[str]]:
    """The plan with the judges who can sit, and what the user should know of that."""
    if not any(map(judges_of, plan.tasks)):
        return plan, []
    seated = seating(router, router.config.section("panel", PanelSettings()), plan.authors)
    plan = replace(plan, panel=seated)
    if plan.can_refute:
        return plan, list(seated.notes)
    effect = "What it refutes is missing data." if plan.judges else "No panel sits, so the fixed graders alone decide."
    return plan, [*seated.notes, f"{effect} {_HOW_TO_SEAT}"]


def check_gradable(plan: Plan) -> None:
    if not plan.can_refute and (tasks := [task.name for task in plan.tasks if not fixed_graders(task)]):
        raise InputError(
            f"Only a judge can grade {plural(len(tasks), 'task')} ({listing(tasks, most=3)}), and no panel sits. "
            f"{_HOW_TO_SEAT} No candidate may judge."
        )
