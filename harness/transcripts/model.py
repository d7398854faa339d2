"""What HMAS keeps of an agent's transcript."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Command:
    """A shell command that the agent ran. `step` orders commands and edits."""

    step: int
    text: str
    exit_status: int | None
    """Of the whole command line; None if the transcript does not tell, or the command never finished."""
    output: str
    """Its last few thousand characters."""
    folder: str | None = None
    """Where the line started to run."""
    lost_start: bool = False
    """Something before the end of `output` was cut, by the agent's tool or by HMAS."""
    lost_end: bool = False
    """The agent's tool kept only the start of the output."""


@dataclass(frozen=True)
class Edit:
    """A file that the agent wrote or deleted, with a file tool or from the shell."""

    step: int
    path: str | None
    """As the agent spelled it; None for a command that rewrites files without naming them."""
    deleted: bool = False
    folder: str | None = None
    """What a relative `path` starts from."""
    cause: str | None = None
    """For an edit from the shell, the program that made it: `sed`, `git stash pop`."""
    cosmetic: bool = False
    """A formatter made it."""


@dataclass(frozen=True)
class Transcript:
    format: str
    last_message: str
    commands: tuple[Command, ...] = ()
    edits: tuple[Edit, ...] = ()
    other_calls: tuple[str, ...] = ()
    """The name and the start of the arguments of each call to any other tool."""
    author: str | None = None
    """The agent and its model: `claude-code/claude-opus-4-6`."""
    task: str | None = None
    """The start of the user's last request."""
    folder: str | None = None
    started_at: datetime | None = None
    gaps: tuple[str, ...] = ()
    """Why something may have happened that is not here: a cut-off line, work given to a subagent, a size limit."""
    parting_words: str | None = None
    """What the agent passed to a `finish` tool beside its last message. OpenHands puts its report there."""
