"""Whole replies in the APIs that the relay passes on, and a router whose calls can be read back."""

import sqlite3
from contextlib import closing

import tomlkit

from hmas.harness.agents.router import Router
from hmas.harness.config import config_on_disk

KEY = "the-real-key-0417"


def response(*items, usage=(10, 5), status="completed"):
    def written(item):
        content = [{"type": "output_text", "text": item, "annotations": []}]
        return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}

    output = [written(item) if isinstance(item, str) else item for item in items]
    counts = usage and {"input_tokens": usage[0], "output_tokens": usage[1], "total_tokens": sum(usage)}
    return {"id": "r", "object": "response", "model": "scripted-1", "status": status, "output": output, "usage": counts}


def message(*blocks):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    usage = {"input_tokens": 3, "cache_read_input_tokens": 6, "cache_creation_input_tokens": 1, "output_tokens": 5}
    stop = "tool_use" if content[-1]["type"] == "tool_use" else "end_turn"
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted-1"}
    return head | {"content": content, "stop_reason": stop, "stop_sequence": None, "usage": usage}


def router_of(folder, monkeypatch, agents, *, personal=False, **sections):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, KEY)
    models = {name: agent for name, agent in agents.items() if agent["kind"] != "command"}
    folder.mkdir(exist_ok=True)
    own = folder.with_name("personal.toml")
    own.write_text(tomlkit.dumps({"agents": agents if personal else models}))
    (folder / "hmas.toml").write_text(tomlkit.dumps({"agents": {} if personal else agents, **sections}))
    return Router(config_on_disk(folder, personal=own), folder=folder, store=folder.with_name("store"))


def calls_of(router):
    if not (router.store / "hmas.db").exists():
        return []
    with closing(sqlite3.connect(router.store / "hmas.db")) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute("SELECT * FROM calls ORDER BY id")]
