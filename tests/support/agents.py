"""A coding agent's side of the hooks, played by a test."""

import json
import time

from hmas.harness.git.repository import Repository
from hmas.healthcheck.hooks.backlog import Backlog


class Agent:
    """It speaks as Claude Code does. With `subagent`, it is one of that session's."""

    def __init__(self, project, session="s1", *, subagent=None):
        self.project = project
        self.identity = {"session_id": session, "cwd": str(project.root)} | ({"agent_id": subagent} if subagent else {})

    def call(self, hook, event, *options, **fields):
        payload = json.dumps(self.identity | {"hook_event_name": event, **fields})
        done = self.project.hmas("hooks", hook, "--client", "claude", *options, stdin=payload)
        assert done.returncode == 0
        return json.loads(done.stdout)

    def start(self, source="startup"):
        self.context = self.call("start", "SessionStart", source=source)["hookSpecificOutput"]["additionalContext"]
        return self

    def tool(self, name, **arguments):
        return self.call("pre-tool", "PreToolUse", tool_name=name, tool_input=arguments)

    def edit(self, name, old, new):
        assert self.tool("Edit", file_path=str(self.project.root / name)) == {}
        self.project.edit(name, old, new)
        return self

    def write(self, name, text):
        assert self.tool("Write", file_path=str(self.project.root / name)) == {}
        self.project.write({name: text})
        return self

    def stop(self, message, *options, **fields):
        event = "SubagentStop" if "agent_id" in self.identity else "Stop"
        return self.call("stop", event, *options, last_assistant_message=message, **fields)

    def sent_back(self, message, **fields):
        reply = self.stop(message, **fields)
        assert reply.get("decision") == "block", reply
        return reply["reason"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_the_worker(project):
    wait_for(lambda: not Backlog(Repository.require(project.root)).waiting_since())
