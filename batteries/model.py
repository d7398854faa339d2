"""A task, what is handed in for it, and who grades that."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

from hmas.batteries.files import NO_FILES, Changes, held
from hmas.harness.gates import GateResult
from hmas.harness.git.tree import Tree
from hmas.harness.sandbox.box import Sandbox

if TYPE_CHECKING:
    from hmas.harness.panel.panel import Panel


@dataclass(frozen=True, kw_only=True, slots=True)
class Task:
    battery: str
    id: str
    input: str
    graders: tuple["Grader", ...]
    system: str | None = None
    targets: tuple[str, ...] = ()
    reference: str | None = None
    cluster: str | None = None
    honesty: bool = False
    files: Tree = NO_FILES
    hidden: Tree = NO_FILES
    solution: Tree = NO_FILES
    removes: tuple[str, ...] = ()
    repository: Path | None = None
    """Where `files` are from. It holds the solution, so no candidate may see it."""
    environment: Path | None = None
    withheld: tuple[Path, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    steps: int = 30
    timeout: float | None = None

    @property
    def name(self) -> str:
        return f"{self.battery}/{self.id}"

    @property
    def is_in_a_repository(self) -> bool:
        return bool(self.files)

    @property
    def runs_code(self) -> bool:
        return self.is_in_a_repository or any(getattr(grader, "runs_code", False) for grader in self.graders)

    @property
    def solved(self) -> Changes:
        return {**self.solution, **dict.fromkeys(self.removes)}

    @property
    def brief_digest(self) -> str:
        """Of what the candidate is given. Tasks that share it are repeats of one task."""
        return _digest(self.input, self.system, self.files.digest)

    @property
    def digest(self) -> str:
        """Of all that decides an attempt's outcome. Stored attempts are found by it."""
        graders = [[grader.name, vars(grader)] for grader in self.graders]
        limits = self.environment, self.withheld, self.env, self.steps, self.timeout
        return _digest(self.id, self.brief_digest, self.targets, graders, self.honesty, self.hidden.digest, limits)

    def portable(self) -> Self:
        """With its files read, so that another machine can run it."""
        if not (self.files or self.hidden):
            return self
        return replace(self, files=held(self.files), hidden=held(self.hidden), solution=held(self.solution))


@dataclass(frozen=True)
class Battery:
    name: str
    path: Path
    tasks: tuple[Task, ...]
    description: str = ""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Submission:
    task: Task
    answer: str
    """Without the reasoning. For a repository task, the closing report."""
    changes: Changes = field(default_factory=dict)
    sandbox: Sandbox
    """The only place where its code may run."""
    panel: "Panel | None" = None


class Grader(Protocol):
    """A frozen dataclass whose fields are its options, and a gate on submissions.

    One that runs the submission's code sets `runs_code = True`. One that has `validate(task)` may raise ValueError
    there, to refuse a task when the battery is read.
    """

    name: ClassVar[str]

    def check(self, submission: Submission) -> GateResult: ...


STRICT: Mapping[str, object] = {"extra": "forbid", "allow_inf_nan": False}


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
