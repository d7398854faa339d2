"""Codex CLI."""

from collections.abc import Mapping
from typing import Any

from hmas.healthcheck.hooks.clients import claude_style
from hmas.healthcheck.hooks.events import Answer, Client, Event, Moment


class Codex:
    context_limit = 8_000
    """Codex allows 2,500 tokens, which it reckons at four bytes each. The rest is room for wide characters."""
    takes_context_before_tools = True
    target = "hmas.healthcheck.hooks.setup.targets:CODEX"

    def read(self, payload: Mapping[str, Any], expected: Moment) -> Event:
        return claude_style.read(payload, expected)

    def reply(self, event: Event, answer: Answer) -> dict[str, Any]:
        return claude_style.reply(event, answer)


client: Client = Codex()
