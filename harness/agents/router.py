"""Send a request to the cheapest holder of a seat who can settle it."""

import contextlib
import dataclasses
import difflib
import functools
import math
import os
import random
import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import sleep
from typing import Any, Self

from hmas.harness.agents.hosts.placement import Placement
from hmas.harness.agents.meter import Call, Meter, worst_case
from hmas.harness.agents.model import (
    Agent,
    AgentError,
    Entailments,
    InvalidReply,
    Message,
    OverBudget,
    Pair,
    Piece,
    Reply,
    Request,
    Unsupported,
    Usage,
)
from hmas.harness.agents.purse import purses_for
from hmas.harness.agents.roster import AgentSpec, Roster
from hmas.harness.agents.seats import Seat, current_seats
from hmas.harness.agents.settings import RouterSettings
from hmas.harness.agents.sureness import margin_of
from hmas.harness.config import Config, config_on_disk
from hmas.harness.errors import HmasError, InputError, exit_as_crash
from hmas.harness.git.repository import Repository
from hmas.harness.plugins import registered
from hmas.harness.redaction import Redactor
from hmas.harness.store.chain import Clock, utc_now
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.text import listing

Check = Callable[[Reply], object]
"""Reads a reply, or raises ValueError with the reason why it is of no use."""

_RIVALS = 5


@dataclass(frozen=True)
class Answer:
    reply: Reply
    agent: AgentSpec
    calls: tuple[Call, ...]
    """All that were made for it, in order: retries and escalations too."""
    value: Any = None
    """What the check returned."""
    unsure: bool = False
    """Its margin was low, and nobody above could answer."""

    @property
    def cost(self) -> float:
        return sum(call.cost for call in self.calls)


class Router:
    """Any thread may use it. One router is one run, for the budget, unless `HMAS_RUN` names a run to share."""

    def __init__(
        self,
        config: Config,
        *,
        folder: Path,
        store: Path,
        clock: Clock = utc_now,
        objection: Callable[[AgentSpec], str | None] = lambda _: None,
    ) -> None:
        """`objection` gives the caller's reason why an agent must not be called, if it has one."""
        self.config = config
        self.folder = folder
        self.store = store
        self.roster = Roster(config, folder)
        self.redactor = Redactor(folder)
        self.meter = Meter(
            purses_for(config, store, clock=clock),
            run=os.environ.get("HMAS_RUN") or uuid.uuid4().hex[:16],
            limits=config.section("store", StoreConfig()),
            redactor=self.redactor,
        )
        self.placement = Placement(config)
        self._settings = config.section("router", RouterSettings())
        self._objection = objection
        self._agents: dict[AgentSpec, Agent] = {}
        self._making = threading.Lock()

    @classmethod
    def open(cls, folder: Path | None = None, *, config: Path | None = None) -> Self:
        """For the project at `folder`, with its rules as they are on disk. `config` is the personal file."""
        repository = Repository.find(folder := (folder or Path.cwd()).resolve())
        root = repository.root if repository else folder
        return cls(config_on_disk(root, personal=config), folder=root, store=store_folder(repository))

    @property
    def seats(self) -> dict[str, Seat]:
        return current_seats(self.config, self.store)

    def holders(self, seat: str) -> list[AgentSpec]:
        """Cheapest tier first, and within a tier as they are listed. Empty if nobody holds it."""
        names = self.seats.get(seat, Seat(seat, ())).holders
        return sorted((self.roster[name] for name in dict.fromkeys(names)), key=lambda spec: spec.tier)

    def candidates(self, name: str) -> list[AgentSpec]:
        """The holders of the seat of this name, or else the one agent."""
        if holders := self.holders(name):
            return holders
        if name in self.roster:
            return [self.roster[name]]
        if name in self.seats:
            raise InputError(f"Nobody holds the seat {name}. Name an agent in [seats], or run `hmas seat set`.")
        known = [*(seat.name for seat in self.seats.values() if seat.holders), *self.roster.names]
        close = difflib.get_close_matches(name, known, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"Known: {listing(known, most=10) or 'none'}, and hf:MODEL."
        raise InputError(f"There is no seat or agent {name!r}. {advice}")

    def ask(
        self, whom: str | AgentSpec, request: Request, *, check: Check | None = None, seat: str | None = None
    ) -> Answer:
        """`whom` is a seat or an agent; `seat` is for the record, where the caller has picked one of its holders.

        If nobody answers, an AgentError gives each one's reason.
        """
        *_, answer = self._route(whom, request, check, seat, streams=False)
        assert isinstance(answer, Answer)
        return answer

    def stream(self, whom: str | AgentSpec, request: Request) -> Generator[Piece | Answer, None, None]:
        """Each piece, and last the answer. Close it to leave early.

        What was sent cannot be taken back, so a holder who may be escalated from is heard out first, and comes as one
        piece.
        """
        return self._route(whom, request, None, None, streams=True)

    def can_entail(self, spec: AgentSpec) -> bool:
        return hasattr(self.agent(spec), "entail")

    def entail(self, spec: AgentSpec, pairs: Sequence[Pair], *, seat: str | None = None) -> Entailments:
        """Weigh many pairs in one call, for an agent that can."""
        most = sum(worst_case(Request.of(pair.document + pair.claim)).input_tokens for pair in pairs)
        call = Call(spec.name)
        with self.meter.metered(call, spec, Usage(most, len(pairs)), seat=seat), self._guarded(spec):
            weighed: Entailments = getattr(self.agent(spec), "entail")(pairs)  # noqa: B009
            call.usage, call.build = weighed.usage, weighed.build
            if len(weighed.log_odds) != len(pairs) or not all(map(math.isfinite, weighed.log_odds)):
                raise AgentError("it gave scores that are missing or not numbers")
        return weighed

    def agent(self, spec: AgentSpec) -> Agent:
        """For what is not a call, such as loading a model early. Calls go through the router, to be metered."""
        with self._making:
            if spec not in self._agents:
                self._agents[spec] = registered("agent_kinds")[spec.settings.kind].load()(spec)
            return self._agents[spec]

    def _route(
        self, whom: str | AgentSpec, request: Request, check: Check | None, seat: str | None, *, streams: bool
    ) -> Generator[Piece | Answer, None, None]:
        line = self.candidates(whom) if isinstance(whom, str) else [whom]
        if isinstance(whom, str) and [whom] != [spec.name for spec in line]:
            seat = whom
        for spec in line:
            spec.cost(Usage(0, 0))  # An unknown price is told now, and not on the day of the first escalation.
        calls: list[Call] = []
        failures: dict[str, AgentError] = {}
        fallback: Answer | None = None
        for spec in line:
            is_last = spec is line[-1]
            attempt = _Attempt(spec, self._prepared(request, spec, is_last), check, seat, is_last, streams and is_last)
            try:
                fallback = yield from self._with_retries(attempt, calls)
            except AgentError as error:
                failures[spec.name] = error
                if attempt.has_spoken:
                    raise _all_failed(failures) from error
                continue
            if not fallback.unsure:
                break
        if fallback is None:
            raise _all_failed(failures)
        if streams and not attempt.has_spoken:
            yield Piece(fallback.reply.text, fallback.reply.reasoning, _indexed(fallback.reply.tool_calls))
        yield replace(fallback, calls=tuple(calls))

    def _prepared(self, request: Request, spec: AgentSpec, is_last: bool) -> Request:
        return replace(
            request,
            messages=tuple(map(self._redacted, request.messages)),
            tools=tuple(self.redactor.document(request.tools)),
            max_tokens=request.max_tokens or spec.settings.max_tokens,
            logprobs=request.logprobs if is_last or not self._settings.margin else max(request.logprobs, _RIVALS),
        )

    def _redacted(self, message: Message) -> Message:
        content, tool_calls = self.redactor.document([message.content, message.tool_calls])
        return replace(message, content=content, tool_calls=tuple(tool_calls))

    def _with_retries(self, attempt: "_Attempt", calls: list[Call]) -> Generator[Piece, None, Answer]:
        retries = 0
        while True:
            calls.append(call := Call(attempt.spec.name))
            try:
                return (yield from self._call(attempt, call))
            except AgentError as error:
                if not error.transient or attempt.has_spoken or retries == self._settings.retries:
                    raise
                backoff = min(2**retries * random.uniform(0.4, 0.6), self._settings.longest_wait)
                if (wait := backoff if error.retry_after is None else error.retry_after) > self._settings.longest_wait:
                    raise AgentError(f"{error} (it asks for a wait of {wait:g} s)", retry_after=wait) from error
            retries += 1
            sleep(wait)

    def _call(self, attempt: "_Attempt", call: Call) -> Generator[Piece, None, Answer]:
        spec, request, value = attempt.spec, attempt.request, None
        call.transcript = {"request": dataclasses.asdict(request)}
        with self.meter.metered(call, spec, worst_case(request), seat=attempt.seat), self._guarded(spec):
            agent = self.agent(spec)
            if attempt.streams and hasattr(agent, "stream"):
                reply = yield from _relayed(agent.stream(request), attempt)
            else:
                reply = agent.reply(request)
            _note(call, request, reply)
            try:
                value = (attempt.check or functools.partial(_has_content, is_last=attempt.is_last))(reply)
            except ValueError as error:
                call.mark("invalid", str(error))
            else:
                margin = None if attempt.is_last else margin_of(reply)
                if margin is not None and margin < self._settings.margin:
                    call.mark("unsure", f"its margin was {margin:.2f}")
        if call.status == "invalid":
            raise InvalidReply(str(call.problem))
        return Answer(reply, spec, (), value, unsure=call.status == "unsure")

    @contextlib.contextmanager
    def _guarded(self, spec: AgentSpec) -> Iterator[None]:
        if refusal := self._objection(spec) or self.placement.refusal(spec):
            raise AgentError(refusal, may_be_billed=False)
        try:
            with exit_as_crash():
                yield
        except HmasError:
            raise
        except Exception as error:
            raise AgentError(f"the {spec.settings.kind} kind crashed: {type(error).__name__}: {error}") from error


@dataclass
class _Attempt:
    spec: AgentSpec
    request: Request
    check: Check | None
    seat: str | None
    is_last: bool
    streams: bool
    has_spoken: bool = False


def _relayed(stream: Generator[Piece | Reply, None, None], attempt: _Attempt) -> Generator[Piece, None, Reply]:
    with contextlib.closing(stream):
        for part in stream:
            if isinstance(part, Reply):
                return part
            attempt.has_spoken = True
            yield part
    raise AgentError("its stream ended before the reply did", transient=True)


def _note(call: Call, request: Request, reply: Reply) -> None:
    call.build = reply.build
    call.transcript["reply"] = dataclasses.asdict(replace(reply, tokens=()))
    # No request is free of input, so a count of nothing is a backend that does not count.
    if reply.usage and reply.usage.input_tokens > 0 and reply.usage.output_tokens >= 0:
        call.usage = reply.usage
        if reply.usage.output_tokens > (request.max_tokens or math.inf):
            call.problem = f"it wrote {reply.usage.output_tokens} tokens, above the cap of {request.max_tokens}"


def _has_content(reply: Reply, *, is_last: bool) -> None:
    if not (reply.text.strip() or reply.tool_calls or is_last):
        raise ValueError("its reply is empty")


def _indexed(tool_calls: Sequence[Any]) -> tuple[dict[str, Any], ...]:
    return tuple({"index": index, **call} for index, call in enumerate(tool_calls))


def _all_failed(failures: dict[str, AgentError]) -> AgentError:
    """Of the last one's class, so that a caller can tell a spent budget or a bad reply from an outage."""
    last = next(reversed(failures.values()))
    message = "; ".join(f"{name}: {str(error).rstrip('.')}" for name, error in failures.items())
    if isinstance(last, OverBudget | InvalidReply | Unsupported):
        return type(last)(message)
    return AgentError(message, transient=last.transient, retry_after=last.retry_after)
