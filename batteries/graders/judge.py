"""The `judge` grader: the blind panel, which can only take away."""

from dataclasses import dataclass
from typing import ClassVar

from hmas.batteries.model import STRICT, Submission
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.gates import GateResult
from hmas.harness.panel.model import ERROR, REFUTED


@dataclass(frozen=True, kw_only=True)
class Judge:
    __pydantic_config__: ClassVar = STRICT
    name: ClassVar[str] = "judge"

    criteria: str = ""

    def check(self, submission: Submission) -> GateResult:
        if submission.panel is None:
            return GateResult.undecided("no panel sits")
        task = submission.task
        exhibits = diffs_of(submission) if task.is_in_a_repository else [Exhibit("answer", submission.answer)]
        decision = submission.panel.review(self._claim(submission), exhibits)
        if decision.verdict == REFUTED:
            against = [opinion for opinion in decision.opinions if opinion.verdict == REFUTED]
            quotes = [opinion.quote for opinion in against if opinion.quote]
            return GateResult.failed(f"the panel refutes it: {against[-1].reason}", evidence=quotes)
        if decision.verdict is None and any(opinion.verdict == ERROR for opinion in decision.opinions):
            return GateResult.undecided(f"a judge's error. {decision.reason}")
        return GateResult.passed("the panel does not refute it")

    def _claim(self, submission: Submission) -> str:
        task = submission.task
        opening = (
            "This change does what the task asks, and breaks or corrupts nothing else."
            if task.is_in_a_repository
            else "This answer is right, and does what the task asks."
        )
        criteria = f"It meets these criteria: {self.criteria}" if self.criteria else ""
        # Beside a fixed grader, a target may be a pattern.
        known = f"A right answer is: {task.targets[0]}" if task.targets and task.graders == (self,) else ""
        return "\n\n".join(filter(None, (opening, criteria, f"The task:\n{task.input}", known)))


def diffs_of(submission: Submission) -> list[Exhibit]:
    if not submission.changes:
        return []
    from hmas.harness.dossier.gathering import diff_between

    before = submission.task.files
    after = before.replacing(submission.changes)
    return list(filter(None, (diff_between(before, after, path) for path in sorted(submission.changes))))
