"""What a transcript proves about the runs in it, for when HMAS cannot run things itself."""

from collections.abc import Mapping
from dataclasses import dataclass

from hmas.harness.transcripts.invocations import Purpose
from hmas.harness.transcripts.model import Command, Edit, Transcript
from hmas.harness.transcripts.outcome import Line
from hmas.harness.transcripts.shell_edits import shell_edits
from hmas.harness.transcripts.staleness import Edits
from hmas.harness.transcripts.summaries import summary_counts

__all__ = ["Purpose", "Sighting", "sightings", "summary_counts"]


@dataclass(frozen=True)
class Sighting:
    """One run of a test suite or a check."""

    command: Command
    invocation: str
    """The simple command within the line: `pytest -q tests/a.py`."""
    tool: str
    """Equal for runs of the same suite: `pytest`, `npm test`, `make lint`."""
    passed: bool | None
    """None if it proves nothing."""
    why: str
    stale: bool
    narrowed: bool
    """It names files, packages or a filter, so it is not the whole suite."""
    counts: Mapping[str, int]
    folder: str | None = None
    """Where it ran, which tells apart two suites with the same tool."""


def sightings(transcript: Transcript, purpose: Purpose) -> list[Sighting]:
    """Every run for that purpose, oldest first."""
    edits = Edits(transcript, purpose)
    found = []
    for command in transcript.commands:
        line = Line(command)
        checks = [check for check in line.checks if purpose in check.invocation.purposes]
        own_edits = shell_edits(command) if checks else []
        for check in checks:
            outcome = line.outcome(check, purpose)
            # The commands that it is piped to run alongside it, and only save its output.
            end = check.position + len(check.simple.filters)
            later = (edit for position, edit in own_edits if position > end)
            edit = edits.first_after(command.step, check.simple, same_line=later)
            found.append(
                Sighting(
                    command=command,
                    invocation=check.simple.text,
                    tool=check.invocation.tool,
                    passed=None if edit else outcome.passed,
                    why=_describe(edit, transcript.folder) if edit else outcome.why,
                    stale=edit is not None,
                    narrowed=check.invocation.narrowed,
                    counts=outcome.counts,
                    folder=check.simple.folder,
                )
            )
    return found


def _describe(edit: Edit, project: str | None) -> str:
    if edit.path is None:
        return f"`{edit.cause}` changed files afterwards" if edit.cause else "files were edited afterwards"
    path = edit.path.removeprefix(f"{project}/") if project else edit.path
    return f"{path} was {'deleted' if edit.deleted else 'edited'} afterwards"
