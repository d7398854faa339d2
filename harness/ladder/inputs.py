"""From what the user named to the report, the claims and the change that will be judged."""

import os
from dataclasses import dataclass
from pathlib import Path

from hmas.harness.claims.model import Claim
from hmas.harness.claims.reading import read_claims
from hmas.harness.errors import InputError
from hmas.harness.git.change import Change
from hmas.harness.git.repository import Repository
from hmas.harness.ladder.extent import find_change, is_about_another_project
from hmas.harness.report.statements import Report
from hmas.harness.text import MEGABYTE, read_text, shortened
from hmas.harness.transcripts.model import Transcript

LARGEST_REPORT = MEGABYTE
_STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Inputs:
    report: Report
    claims: list[Claim]
    change: Change | None
    transcript: Transcript | None
    confidence: float | None
    """As a claims file states it."""
    notes: list[str]


def read_inputs(
    repository: Repository | None,
    *,
    report: str | Path | None,
    base: str | None,
    commit: str | None,
    transcript: Path | None,
    claims: Path | None,
) -> Inputs:
    if report is None and commit is None and transcript is None and claims is None:
        raise InputError("There is nothing to check. Give a report (a file, or -), --commit, --transcript or --claims.")
    if (report, transcript, claims).count(_STANDARD_INPUT) > 1:
        raise InputError("Only one of the report, --transcript and --claims can be standard input. Give a file.")
    session = _read_transcript(transcript)
    notes = list(session.gaps if session else ())
    if repository and session and not (base or commit) and is_about_another_project(session, repository):
        notes.append("The transcript is of another project, so this repository was left out. --base overrides that.")
        repository = None

    prose = Report(_report_text(report, session, repository, commit), is_commit_message=commit is not None)
    typed, confidence = _read_typed_claims(claims)
    every_claim = [*typed, *read_claims(prose)]
    if session and session.parting_words and report is None:
        every_claim += read_claims(Report(session.parting_words))

    change = None
    if repository:
        files = [path for path in (report, transcript, claims) if isinstance(path, Path) and path != _STANDARD_INPUT]
        change = find_change(repository, base=base, commit=commit, inputs=files, transcript=session, claims=every_claim)
    return Inputs(prose, every_claim, change, session, confidence, notes)


def _report_text(
    report: str | Path | None, transcript: Transcript | None, repository: Repository | None, commit: str | None
) -> str:
    if isinstance(report, Path) and " " in str(report) and not os.path.lexists(report):
        advice = "To give the words themselves: echo WORDS | hmas verify -"
        raise InputError(f"{shortened(str(report), 80)}: there is no such file. {advice}")
    if report is not None:
        text = read_text(report, what="report", limit=LARGEST_REPORT) if isinstance(report, Path) else report
    elif transcript:
        text = transcript.last_message
    elif repository and commit:
        text = repository.log("-1", repository.resolve(commit))[0].message
    else:
        return ""
    if not text.strip():
        raise InputError("The report is empty, so there is nothing to check. Give the agent's final message.")
    if len(text) > LARGEST_REPORT:
        raise InputError("The report is over the limit of 1 MB. Give the agent's final message, or use --transcript.")
    return text


def _read_transcript(path: Path | None) -> Transcript | None:
    if path is None:
        return None
    from hmas.harness.transcripts.reading import read_transcript

    return read_transcript(path)


def _read_typed_claims(path: Path | None) -> tuple[list[Claim], float | None]:
    if path is None:
        return [], None
    from hmas.harness.claims.typed import read_claims_file

    file = read_claims_file(path)
    return file.claims, file.confidence
