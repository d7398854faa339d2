import json
from types import SimpleNamespace

import pytest
import tomlkit

from hmas.harness.agents.model import Reply
from hmas.harness.agents.router import Router
from hmas.harness.config import Config, parse_config
from hmas.harness.panel.panel import Panel
from hmas.harness.plugins import registered
from hmas.harness.store.store import Store


class Scripted:
    """Its replies in turn, the last for ever. One is a verdict, a `Reply`, an error, or a function of the prompt."""

    def __init__(self, name, script):
        self.name, self.script, self.requests = name, script if isinstance(script, list) else [script], []

    @property
    def prompts(self):
        return [request.messages[0].content for request in self.requests]

    def reply(self, request):
        self.requests.append(request)
        step = self.script[min(len(self.requests), len(self.script)) - 1]
        step = step(self.prompts[-1]) if callable(step) else step
        if isinstance(step, Exception):
            raise step
        if isinstance(step, Reply):
            return step
        words = {"quote": "if not rows: return 0", "reason": f"So thinks {self.name}."}
        return Reply(json.dumps(words | (step if isinstance(step, dict) else {"verdict": step})), build="build-7")


class Court:
    def __init__(self, folder):
        self.folder, self.agents = folder, {}

    def router(self, **sections):
        return Router(Config(parse_config({"t": tomlkit.dumps(sections)})), folder=self.folder, store=self.folder / "s")

    def panel(self, *scripts, top=(), author=None, names=(), **settings):
        """The reviewers are `a`, `b` and so on, and the top tier `x`, `y`."""
        reviewers, above = dict(zip("abc", scripts, strict=False)), dict(zip("xy", top, strict=False))
        self.agents = {name: Scripted(name, script) for name, script in (reviewers | above).items()}
        router = self.router(
            agents={name: {"kind": "scripted", "tier": 0} for name in self.agents},
            panel={"reviewers": list(reviewers), "top": list(above)} | settings,
        )
        return Panel(router, author=author, names=names)

    def rows(self, sql):
        with Store.open_for_reading(self.folder / "s") as store:
            return [tuple(row) for row in store.rows(sql)]


@pytest.fixture
def court(tmp_path, monkeypatch):
    court = Court(tmp_path)
    kind = SimpleNamespace(load=lambda: lambda spec: court.agents[spec.name])
    monkeypatch.setitem(registered("agent_kinds"), "scripted", kind)
    return court
