"""One holder's turn at a request: its call, and the retries."""

import contextlib
import dataclasses
import math
import random
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from time import sleep
from typing import Any

from hmas.harness.agents.meter import Call, worst_case
from hmas.harness.agents.model import Agent, AgentError, InvalidReply, Piece, Reply, Request, Usage
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.settings import RouterSettings
from hmas.harness.agents.sureness import margin_of

_ABSURD = 10**9

Check = Callable[[Reply], object]
"""Reads a reply, or raises ValueError with the reason why it is of no use."""


@dataclass(frozen=True)
class Answer:
    reply: Reply
    agent: AgentSpec
    calls: tuple[Call, ...] = ()
    """All that were made for it, in order: retries and escalations too."""
    value: Any = None
    """What the check returned."""
    unsure: bool = False
    """Its margin was low, and nobody above could answer."""

    @property
    def cost(self) -> float:
        return sum(call.cost for call in self.calls)


@dataclass(kw_only=True)
class Turn:
    spec: AgentSpec
    request: Request
    engage: Callable[[Call, Usage], contextlib.AbstractContextManager[Agent]]
    """Gives the agent for one metered call."""
    settings: RouterSettings
    check: Check | None
    is_last: bool
    streams: bool
    calls: list[Call] = field(default_factory=list)
    has_spoken: bool = False
    """Part of its reply was passed on, so nobody can answer in its place."""

    def take(self) -> Generator[Piece, None, Answer]:
        while True:
            self.calls.append(call := Call(self.spec.name, transcript={"request": dataclasses.asdict(self.request)}))
            try:
                return (yield from self._call(call))
            except AgentError as error:
                if not error.transient or self.has_spoken or len(self.calls) > self.settings.retries:
                    raise
                wait = self._wait_after(error)
            sleep(wait)

    def _wait_after(self, error: AgentError) -> float:
        if (asked := error.retry_after) is None:
            return min(2.0 ** min(len(self.calls), 10) * random.uniform(0.2, 0.3), self.settings.longest_wait)
        if asked > self.settings.longest_wait:
            raise AgentError(f"{error} (it asks for a wait of {asked:g} s)", retry_after=asked) from error
        return asked

    def _call(self, call: Call) -> Generator[Piece, None, Answer]:
        with self.engage(call, worst_case(self.request)) as agent:
            if self.streams and hasattr(agent, "stream"):
                reply = yield from self._relayed(agent.stream(self.request))
            else:
                reply = agent.reply(self.request)
            self._note(reply, call)
            value = self._judged(reply, call)
        if call.status == "invalid":
            raise InvalidReply(str(call.problem))
        return Answer(reply, self.spec, value=value, unsure=call.status == "unsure")

    def _relayed(self, stream: Generator[Piece | Reply, None, None]) -> Generator[Piece, None, Reply]:
        with contextlib.closing(stream):
            for part in stream:
                if isinstance(part, Reply):
                    return part
                self.has_spoken = True
                yield part
        raise AgentError("its stream ended before the reply did", transient=True)

    def _note(self, reply: Reply, call: Call) -> None:
        call.build = reply.build
        call.transcript["reply"] = dataclasses.asdict(replace(reply, tokens=()))
        note_usage(call, reply.usage, self.request.max_tokens)

    def _judged(self, reply: Reply, call: Call) -> object:
        try:
            value = self.check(reply) if self.check else None
        except ValueError as error:
            call.mark("invalid", str(error))
            return None
        may_be_empty = self.is_last and (reply.finish != "stop" or self.request.stop)  # The caller can tell why.
        if not (reply.text.strip() or reply.tool_calls or may_be_empty):
            call.mark("invalid", "its reply is empty")
        elif not self.is_last and (margin := margin_of(reply)) is not None and margin < self.settings.margin:
            call.mark("unsure", f"its margin was {margin:.2f}")
        return value


def note_usage(call: Call, usage: Usage | None, cap: int | None) -> None:
    """No request is free of input, so a count of nothing is a backend that does not count."""
    if usage and 0 < usage.input_tokens < _ABSURD and 0 <= usage.output_tokens < _ABSURD:
        call.usage = usage
        if usage.output_tokens > (cap or math.inf):
            call.problem = f"it wrote {usage.output_tokens} tokens, above the cap of {cap}"
