"""The protocol that Claude Code defined and Codex follows."""

from dataclasses import replace
from typing import Any

from hmas.harness.transcripts import fields
from hmas.harness.transcripts.fields import Record
from hmas.healthcheck.hooks.clients.payloads import path_in, read_common
from hmas.healthcheck.hooks.events import Answer, Event, Moment

_MOMENTS = {"SessionStart": Moment.START, "PreToolUse": Moment.TOOL, "Stop": Moment.STOP, "SubagentStop": Moment.STOP}


def read(payload: Record, expected: Moment) -> Event:
    event = read_common(payload, expected, _MOMENTS)
    if event.name == "SubagentStop" or event.agent:
        # In a subagent, transcript_path may be the parent's.
        event = replace(event, agent=event.agent or "subagent", transcript=path_in(payload, "agent_transcript_path"))
    if event.moment is Moment.STOP:
        return replace(event, message=fields.string(payload.get("last_assistant_message")) or None)
    return event


def reply(event: Event, answer: Answer) -> dict[str, Any]:
    said: dict[str, Any] = {"systemMessage": answer.warning} if answer.warning else {}
    if event.moment is Moment.TOOL or event.is_handback:
        # No decision is given for a call that may go on: "allow" would skip the client's own question to the user.
        if answer.refusal:
            return said | _specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=answer.refusal)
        if answer.context and not event.is_handback:
            return said | _specific("PreToolUse", additionalContext=answer.context)
    elif event.moment is Moment.START and answer.context:
        return said | _specific("SessionStart", additionalContext=answer.context)
    elif event.moment is Moment.STOP and answer.refusal:
        return said | {"decision": "block", "reason": answer.refusal}
    return said


def _specific(name: str, **output: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": name, **output}}
