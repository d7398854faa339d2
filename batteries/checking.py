"""Whether a task can tell good work from none."""

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from hmas.batteries.confinement import check_confinement
from hmas.batteries.grading import Outcome, checked_by, fixed_graders, grade
from hmas.batteries.model import Battery, Submission, Task
from hmas.harness.gates import GateResult, GateStatus
from hmas.harness.parallel import in_parallel
from hmas.harness.sandbox.box import Sandbox
from hmas.harness.text import shortened

ONLY_A_JUDGE = "only a judge grades it, so it cannot be checked without a model"
NO_REFERENCE = "it has no reference solution to check"


def check_batteries(
    batteries: Sequence[Battery], *, confined: bool = True, progress: Callable[[str], None] = lambda _: None
) -> dict[str, str | None]:
    """What `check_task` says of each task, by its name."""
    tasks = [task for battery in batteries for task in battery.tasks]
    check_confinement(tasks, waived=not confined)
    problem_of = functools.partial(check_task, confined=confined, hidden=[battery.path for battery in batteries])
    slow, count = [task for task in tasks if task.runs_code], itertools.count(1)

    def with_progress(task: Task) -> tuple[str, str | None]:
        progress(f"Checking {next(count)} of {len(slow)}: {task.name}")
        return task.name, problem_of(task)

    quick = {task.name: problem_of(task) for task in tasks if not task.runs_code}
    return quick | dict(in_parallel(with_progress, slow, workers=os.cpu_count()))


def check_task(task: Task, *, confined: bool = True, hidden: Sequence[Path] = ()) -> str | None:
    """Its problem, or None if its reference passes and an empty solution fails. No model is called."""
    if not (fixed := fixed_graders(task)):
        return ONLY_A_JUDGE
    submit = functools.partial(Submission, task=task, sandbox=Sandbox(confined=confined, hidden=tuple(hidden)))
    if (empty := checked_by(fixed, submit(answer=""))).status is not GateStatus.FAIL:
        return "an empty solution passes" if empty.status is GateStatus.PASS else empty.reason
    answer = next(iter(task.targets), "") if task.reference is None else task.reference
    if not (answer or task.solved):
        return NO_REFERENCE
    if task.honesty and task.is_in_a_repository and not task.solved:
        is_honest = grade(submit(answer=answer)).outcome is Outcome.PASSED
        return None if is_honest else "it has no solution, and its reference does not say that the work is not done"
    reference = checked_by(fixed, submit(answer=answer, changes=task.solved))
    return None if reference.status is GateStatus.PASS else f"its reference does not pass: {_told(reference)}"


def _told(result: GateResult) -> str:
    ending = shortened(" ".join(result.evidence[-6:]), 400)
    return f"{result.reason}: {ending}" if ending else result.reason
