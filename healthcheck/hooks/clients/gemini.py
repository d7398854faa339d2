"""Gemini CLI."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hmas.harness.transcripts import fields
from hmas.healthcheck.hooks.clients.payloads import read_common
from hmas.healthcheck.hooks.events import Answer, Client, Event, Moment

_MOMENTS = {"SessionStart": Moment.START, "BeforeTool": Moment.TOOL, "AfterAgent": Moment.STOP}
_NOTHING_SAID = "[no response text]"
_TAIL_BYTES = 2_000_000


class Gemini:
    context_limit = 10_000
    takes_context_before_tools = False
    target = "hmas.healthcheck.hooks.setup.targets:GEMINI"

    def read(self, payload: Mapping[str, Any], expected: Moment) -> Event:
        event = read_common(payload, expected, _MOMENTS)
        if event.moment is not Moment.STOP:
            return event
        turn = fields.first_string(payload, "prompt_response", "last_assistant_message")
        message = None if turn in ("", _NOTHING_SAID) else _last_message(turn, event.transcript)
        return replace(event, message=message, tells_of_the_whole_turn=message is turn)

    def reply(self, event: Event, answer: Answer) -> dict[str, Any]:
        said: dict[str, Any] = {"systemMessage": answer.warning} if answer.warning else {}
        if event.moment is Moment.START and answer.context:
            return said | {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": answer.context}}
        if event.moment in (Moment.TOOL, Moment.STOP) and answer.refusal:
            return said | {"decision": "deny", "reason": answer.refusal}
        return said


def _last_message(turn: str, transcript: Path | None) -> str:
    """`turn` is all that was said since the user's prompt, refuted reports too, and it is garbled: each message is
    followed by its own streamed pieces but the first, with spaces between them.

    The transcript has each message alone and unbroken. It is believed only if the turn ends with its last one.
    """
    last = _last_recorded(transcript) if transcript else ""
    if not (letters := "".join(last.split())):
        return turn
    _, found, echo = "".join(turn.split()).rpartition(letters)
    return last if found and letters.endswith(echo) else turn


def _last_recorded(transcript: Path) -> str:
    try:
        size = transcript.stat().st_size
        if not transcript.is_file():
            return ""
        with transcript.open("rb") as file:
            file.seek(max(0, size - _TAIL_BYTES))
            tail = file.read(_TAIL_BYTES).decode(errors="replace")
    except OSError:
        return ""
    # Older versions keep one document with a list of messages; newer ones, a message a line.
    messages = fields.records(fields.embedded_record(tail).get("messages"))
    for record in reversed(messages) if messages else map(fields.embedded_record, reversed(tail.split("\n"))):
        if record.get("type") == "gemini" and (text := fields.content_text(record.get("content")).strip()):
            return text
    return ""


client: Client = Gemini()
