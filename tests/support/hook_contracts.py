"""Payloads shaped as the clients send them, and Codex's schemas for the replies."""

import json
import mmap
import re
import shutil
from pathlib import Path

START, TOOL, STOP, SUBAGENT = range(4)
EVENTS = {
    "claude": ("SessionStart", "PreToolUse", "Stop", "SubagentStop"),
    "codex": ("SessionStart", "PreToolUse", "Stop", "SubagentStop"),
    "gemini": ("SessionStart", "BeforeTool", "AfterAgent"),
    "cursor": ("sessionStart", "preToolUse", "stop", "subagentStop"),
}


def payload(client, event, folder="/app", **more):
    name = EVENTS[client][event] if isinstance(event, int) else event
    if client == "cursor":
        common = {"conversation_id": "s1", "cursor_version": "2.4.0", "workspace_roots": [str(folder)]}
    else:
        common = {"session_id": "s1", "cwd": str(folder)}
    return common | {"hook_event_name": name, "transcript_path": None} | more


def codex_schemas():
    """By title, such as `stop.command.output`. Codex's npm package has them inside its program. Empty without it."""
    launcher = shutil.which("codex")
    if launcher is None:
        return {}
    found = Path(launcher).resolve()
    scope = next((folder for folder in found.parents if folder.name == "@openai"), None)
    program = next(scope.rglob("vendor/*/*/codex"), found) if scope else found
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        schemas = {}
        for title in re.finditer(rb'"title": "([a-z-]+\.command\.output)"', content):
            start = content.rfind(b'{\n  "$schema"', 0, title.start())
            text = content[start : title.end() + 1000].decode(errors="replace")
            schemas[title[1].decode()] = json.JSONDecoder().raw_decode(text)[0]
    return schemas
