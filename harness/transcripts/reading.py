"""Tell a transcript's format by its content, and read it."""

from pathlib import Path
from typing import Protocol

from hmas.harness.errors import InputError
from hmas.harness.plugins import registered
from hmas.harness.transcripts import fields
from hmas.harness.transcripts.cursor import ELISION, WINDOW
from hmas.harness.transcripts.fields import Record
from hmas.harness.transcripts.model import Transcript
from hmas.harness.transcripts.source import Source

_MEND = "Save the agent's last message to a file, and give that as the report."

# Formats that are often taken for ours, by the keys of their first record.
_UNSUPPORTED = {
    "a NeMo Gym rollout": {"responses_create_params"},
    "a SWE-agent trajectory": {"environment", "trajectory"},
    "a mini-swe-agent trajectory": {"info", "messages"},
    "a Gemini CLI session": {"sessionId", "projectHash"},
    "a bare list of chat messages, as mini-swe-agent writes": {"role", "content"},
    "a Cursor transcript": {"role", "message"},
}


class TranscriptReader(Protocol):
    def recognises(self, record: Record) -> bool:
        """Whether one of a file's first records, which may be cut short, marks the file as this format."""

    def read(self, source: Source) -> Transcript:
        """`last_message` is empty if there is none."""


def read_transcript(path: Path, *, needs_a_report: bool = True) -> Transcript:
    """`-` is standard input."""
    try:
        with open(0, "rb", closefd=False) if str(path) == "-" else path.open("rb") as file:
            source = Source(path, file)
            transcript = _reader_for(source).read(source)
    except OSError as error:
        raise InputError(
            f"{path}: cannot read the transcript: {error.strerror or error}. Give the path of the agent's log file."
        ) from error
    if needs_a_report and not transcript.last_message.strip():
        gaps = f" ({'; '.join(transcript.gaps)})" if transcript.gaps else ""
        raise InputError(
            f"{path}: this {transcript.format} transcript has no message from the agent{gaps}. "
            "Let the agent finish, or give the whole file."
        )
    if ELISION in transcript.last_message:
        raise InputError(f"{path}: the last message is over the limit of {WINDOW:,} characters. Give a shorter report.")
    return transcript


def _reader_for(source: Source) -> TranscriptReader:
    registrations = registered("transcript_readers")
    readers: list[TranscriptReader] = [registration.load() for registration in registrations.values()]
    first: Record = {}
    for sample in source.samples():
        first = first or sample
        for reader in readers:
            if reader.recognises(sample):
                return reader
    raise InputError(f"{source.path}: {_describe(first)}. HMAS reads {', '.join(registrations)}. {_MEND}")


def _describe(first: Record) -> str:
    if any("role" in step for step in fields.records(first.get("steps"))):
        return "this is an ATIF viewer's export (atif-viewer), not native ATIF"
    for name, keys in _UNSUPPORTED.items():
        if keys <= first.keys():
            return f"this is {name}"
    return "this is JSON, but not a known transcript format" if first else "this is not a JSON transcript"
