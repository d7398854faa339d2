"""What the coordinator sends for one attempt, and what comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmas.batteries.grading import Outcome
from hmas.batteries.model import Task
from hmas.crucible.candidates import Candidate
from hmas.harness.config import Config


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What the attempts of a run share. A worker keeps its models loaded until the `key` changes."""

    key: str
    run: str
    config: Config
    """Its panel is named in full, since a worker cannot read who holds the judge's seat."""
    folder: Path
    authors: tuple[str, ...]
    has_panel: bool
    confined: bool
    hidden: tuple[Path, ...]
    attempt_budget: float


@dataclass(frozen=True, kw_only=True)
class Saved:
    """A step that has been paid for. An attempt that is made again takes it up, and does not ask anew."""

    step: int
    content: dict[str, Any]
    cost: float
    seconds: float
    builds: list[str]


@dataclass(frozen=True, kw_only=True)
class Job:
    setting: Setting
    candidate: Candidate
    task: Task
    allowance: float
    saves: bool
    saved: tuple[Saved, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Attempt:
    outcome: Outcome
    reason: str
    build: str = ""
    cost: float = 0.0
    """The candidate's own, as is `seconds`: without the grading."""
    seconds: float = 0.0
    details: bytes | str | None = None
    """JSON with the reply, the diff, the commands and the graders' evidence; or the digest of what is stored."""
    is_short_of_money: bool = False

    @property
    def score(self) -> float | None:
        return None if self.outcome is Outcome.MISSING else float(self.outcome is Outcome.PASSED)
