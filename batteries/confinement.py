"""No code of a task or a candidate runs outside a sandbox, unless the user has said so."""

from collections.abc import Iterable

from hmas.batteries.model import Task
from hmas.harness.sandbox.box import SandboxError, sandbox_problem


def check_confinement(tasks: Iterable[Task], *, waived: bool, for_any_task: bool = False) -> None:
    """`for_any_task` is for a candidate that runs commands of its own, whatever it is asked."""
    if not waived and (for_any_task or any(task.runs_code for task in tasks)) and (problem := sandbox_problem()):
        raise SandboxError(
            f"This runs code, and there is no working sandbox. {problem.rstrip('.')}. "
            "To run it with your own rights, files and network, give --no-sandbox."
        )
