"""Claude Code."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hmas.harness.transcripts import fields
from hmas.healthcheck.hooks.clients import claude_style
from hmas.healthcheck.hooks.events import Answer, Client, Event, Moment

_FINISHED = frozenset({"completed", "failed", "killed", "stopped", "cancelled", "canceled", "error", "done"})


class ClaudeCode:
    context_limit = 10_000
    takes_context_before_tools = True
    target = "hmas.healthcheck.hooks.setup.targets:CLAUDE"

    def read(self, payload: Mapping[str, Any], expected: Moment) -> Event:
        if "cursor_version" in payload or ("conversation_id" in payload and "workspace_roots" in payload):
            return _sent_by_cursor(payload, expected)
        event = claude_style.read(payload, expected)
        if event.moment is Moment.TOOL and payload.get("tool_name") == "SubagentHandback":
            return _handback(event, payload)
        if event.name == "SubagentStop" and payload.get("agent_type") == "":
            return replace(event, moment=Moment.OTHER)  # One of the client's own errands, such as a suggested prompt.
        if event.moment is Moment.STOP:
            return replace(event, has_background_work=_has_background_work(payload, event.agent))
        return event

    def reply(self, event: Event, answer: Answer) -> dict[str, Any]:
        return claude_style.reply(event, answer)


def _handback(event: Event, payload: Mapping[str, Any]) -> Event:
    """A tool's payload names only the parent's transcript, beside which the subagent's is kept."""
    parent = fields.string(payload.get("transcript_path")).removesuffix(".jsonl")
    own = f"{parent}/subagents/agent-{event.agent}.jsonl"
    return replace(
        event,
        moment=Moment.STOP,
        agent=event.agent or "subagent",
        transcript=event.transcript or (Path(own) if os.path.isfile(own) else None),  # noqa: PTH113
        message=fields.string(fields.record(payload.get("tool_input")).get("message")) or None,
        is_handback=True,
    )


def _has_background_work(payload: Mapping[str, Any], agent: str | None) -> bool:
    """The lists are the whole session's: a subagent finds itself and its siblings there, and waits for no schedule."""
    work = fields.records(payload.get("background_tasks"))
    if agent:
        work = [task for task in work if task.get("type") != "subagent" and task.get("id") != agent]
    else:
        work += fields.records(payload.get("session_crons"))
    return any(fields.string(task.get("status")) not in _FINISHED for task in work)


def _sent_by_cursor(payload: Mapping[str, Any], expected: Moment) -> Event:
    """Cursor runs Claude Code's hooks too, with payloads of its own, and takes Claude Code's replies."""
    from hmas.healthcheck.hooks.clients import cursor

    event = cursor.client.read(payload, expected)
    return replace(event, moment=Moment.OTHER) if _has_cursor_hooks(cursor.workspace(payload)) else event


def _has_cursor_hooks(project: Path) -> bool:
    try:
        return b"--client cursor" in (project / ".cursor" / "hooks.json").read_bytes()
    except OSError:
        return False


client: Client = ClaudeCode()
