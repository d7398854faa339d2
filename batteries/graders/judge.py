"""The `judge` grader: the blind panel, which can only take away."""

from dataclasses import dataclass
from typing import ClassVar

from hmas.batteries.model import STRICT, Submission
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.gates import GateResult
from hmas.harness.git.tree import Entry
from hmas.harness.panel.model import ERROR, REFUTED
from hmas.harness.text import wide_or_marked_encoding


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
        against = [opinion for opinion in decision.opinions if opinion.verdict == REFUTED]
        if decision.verdict == REFUTED:
            quotes = [opinion.quote for opinion in against if opinion.quote]
            return GateResult.failed(f"the panel refutes it: {against[-1].reason}", evidence=quotes)
        if decision.verdict is None and (against or any(opinion.verdict == ERROR for opinion in decision.opinions)):
            return GateResult.undecided(f"the panel could not decide. {decision.reason}")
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
    after = before.replacing({path: entry and _legible(entry) for path, entry in submission.changes.items()})
    return [
        diff_between(before, after, path) or Exhibit(f"change to {path}", f"{path} was changed, and cannot be shown.")
        for path in sorted(submission.changes)
    ]


def _legible(entry: Entry) -> Entry:
    """A few zero bytes must not make a script pass for a binary file, which no reviewer is shown."""
    content = entry.content or b""
    is_text = 0 < content.count(0) < len(content) / 4 and not wide_or_marked_encoding(content)
    return Entry.holding(content.replace(b"\0", rb"\0"), mode=entry.mode) if is_text else entry
