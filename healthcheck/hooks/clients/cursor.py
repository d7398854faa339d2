"""Cursor."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hmas.harness.transcripts import fields
from hmas.healthcheck.hooks.clients.payloads import path_in, read_common
from hmas.healthcheck.hooks.events import Answer, Client, Event, Moment

_MOMENTS = {
    "sessionStart": Moment.START,
    "preToolUse": Moment.TOOL,
    "afterAgentResponse": Moment.SAID,
    "stop": Moment.STOP,
    "subagentStop": Moment.STOP,
}


class Cursor:
    context_limit = 10_000
    takes_context_before_tools = False
    target = "hmas.healthcheck.hooks.setup.targets:CURSOR"

    def read(self, payload: Mapping[str, Any], expected: Moment) -> Event:
        folder = path_in(payload, "cwd") or workspace(payload)
        event = replace(
            read_common({**payload, "cwd": str(folder)}, expected, _MOMENTS),
            session=fields.first_string(payload, "conversation_id", "session_id")[:200],
            message=fields.first_string(payload, "text", "summary", "last_assistant_message") or None,
            was_sent_back=(fields.integer(payload.get("loop_count")) or 0) > 0,
        )
        if event.moment is Moment.STOP and payload.get("status") in ("aborted", "error"):
            return replace(event, moment=Moment.OTHER)
        if event.name == "subagentStop":
            return replace(event, agent=_subagent(payload), transcript=path_in(payload, "agent_transcript_path"))
        return event

    def reply(self, event: Event, answer: Answer) -> dict[str, Any]:
        if event.moment is Moment.START and answer.context:
            return {"additional_context": answer.context}
        if event.moment is Moment.TOOL and answer.refusal:
            return {"permission": "deny", "user_message": answer.refusal, "agent_message": answer.refusal}
        if event.moment is Moment.STOP and answer.refusal:
            return {"followup_message": answer.refusal}
        return {}


def workspace(payload: Mapping[str, Any]) -> Path:
    """A project's hooks run in its root, which tells the roots of a workspace with several apart."""
    listed = payload.get("workspace_roots")
    names = map(fields.string, listed if isinstance(listed, list) else [])
    roots = [Path(name) for name in names if name and "\0" not in name]
    if len(roots) == 1:
        return roots[0]
    here = Path.cwd()
    return here if not roots or here in (root.resolve() for root in roots) else roots[0]


def _subagent(payload: Mapping[str, Any]) -> str:
    """Cursor documents no id at a subagent's stop, so what is constant over its follow-ups stands in for one."""
    transcript = path_in(payload, "agent_transcript_path")
    name = fields.string(payload.get("subagent_id")) or (transcript.stem if transcript else "")
    return (name or fields.first_string(payload, "description", "task", "subagent_type") or "subagent")[:200]


client: Client = Cursor()
