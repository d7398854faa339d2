"""Send a request to the cheapest holder of a seat who can settle it."""

import contextlib
import copy
import difflib
import functools
import math
import os
import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, cast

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
    Request,
    TimedOut,
    Unsupported,
    Usage,
)
from hmas.harness.agents.purse import purses_for
from hmas.harness.agents.roster import AgentSpec, Roster
from hmas.harness.agents.seats import Seat, current_seats, seats_in
from hmas.harness.agents.settings import RouterSettings
from hmas.harness.agents.turn import Answer, Check, Turn
from hmas.harness.config import Config, config_on_disk
from hmas.harness.errors import HmasError, InputError, NewerStoreError, StoreError, exit_as_crash
from hmas.harness.git.repository import Repository
from hmas.harness.plugins import registered
from hmas.harness.redaction import Redactor
from hmas.harness.store.chain import Clock, utc_now
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.text import listing

_RIVALS = 5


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

    def metered_by(self, meter: Meter) -> Self:
        """The same agents, with their calls reserved and recorded in another way."""
        other = copy.copy(self)
        other.meter = meter
        return other

    @property
    def seats(self) -> dict[str, Seat]:
        try:
            return current_seats(self.config, self.store)
        except NewerStoreError:
            raise
        except StoreError as error:
            self.meter.problem = f"The holders are those of [seats], since changes to them cannot be read. {error}"
            return seats_in(self.config, None)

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
        *_, answer = self._route(self._turns(whom, request, check, seat, streams=False))
        assert isinstance(answer, Answer)
        return answer

    def stream(self, whom: str | AgentSpec, request: Request) -> Generator[Piece | Answer, None, None]:
        """Each piece, and last the answer. Close it to leave early.

        What was sent cannot be taken back, so a holder who may be escalated from is heard out first, and comes as one
        piece.
        """
        yield from self._route(self._turns(whom, request, None, None, streams=True))

    def can_entail(self, spec: AgentSpec) -> bool:
        return hasattr(self.agent(spec), "entail")

    def entail(self, spec: AgentSpec, pairs: Sequence[Pair], *, seat: str | None = None) -> Entailments:
        """Weigh many pairs in one call, for an agent that can."""
        most = sum(worst_case(Request.of(pair.document + pair.claim)).input_tokens for pair in pairs)
        call = Call(spec.name)
        with self.engaged(spec, seat, call, Usage(most, len(pairs))) as agent:
            weighed: Entailments = cast(Any, agent).entail(pairs)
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

    @contextlib.contextmanager
    def engaged(self, spec: AgentSpec, seat: str | None, call: Call, worst: Usage) -> Iterator[Agent]:
        """The agent, for one call. Every call is made inside this, and settled however it ends."""
        with self.meter.metered(call, spec, worst, seat=seat):
            if refusal := ban() or self._objection(spec) or self.placement.refusal(spec):
                raise AgentError(refusal, may_be_billed=False)
            try:
                with exit_as_crash():
                    yield self.agent(spec)
            except HmasError:
                raise
            except Exception as error:
                raise AgentError(f"the {spec.settings.kind} kind crashed: {type(error).__name__}: {error}") from error

    def _route(self, turns: Sequence[Turn]) -> Generator[Piece | Answer, None, None]:
        failures: dict[str, AgentError] = {}
        answer: Answer | None = None
        for turn in turns:
            try:
                answer = yield from turn.take()
            except AgentError as error:
                failures[turn.spec.name] = error
                if turn.has_spoken:
                    raise _all_failed(failures) from error
            if answer and not answer.unsure:
                break
        if answer is None:
            raise _all_failed(failures)
        if not turns[-1].has_spoken:
            yield Piece(answer.reply.text, answer.reply.reasoning, _indexed(answer.reply.tool_calls))
        yield replace(answer, calls=tuple(call for turn in turns for call in turn.calls))

    def _turns(
        self, whom: str | AgentSpec, request: Request, check: Check | None, seat: str | None, *, streams: bool
    ) -> list[Turn]:
        line = self.candidates(whom) if isinstance(whom, str) else [whom]
        if isinstance(whom, str) and [whom] != [spec.name for spec in line]:
            seat = whom
        for spec in line:
            spec.cost(Usage(0, 0))  # An unknown price is told now, and not on the day of the first escalation.
        return [
            Turn(
                spec=spec,
                request=self._prepared(request, spec, is_last=spec is line[-1]),
                engage=functools.partial(self.engaged, spec, seat),
                settings=self._settings,
                check=check,
                is_last=spec is line[-1],
                streams=streams and spec is line[-1],
            )
            for spec in line
        ]

    def _prepared(self, request: Request, spec: AgentSpec, *, is_last: bool) -> Request:
        return replace(
            request,
            messages=tuple(map(self._redacted, request.messages)),
            options=self.redactor.document(request.options),
            tools=tuple(self.redactor.document(request.tools)),
            max_tokens=request.max_tokens or spec.settings.max_tokens,
            logprobs=request.logprobs if is_last or not self._settings.margin else max(request.logprobs, _RIVALS),
        )

    def _redacted(self, message: Message) -> Message:
        content, tool_calls = self.redactor.document([message.content, message.tool_calls])
        return replace(message, content=content, tool_calls=tuple(tool_calls))


def ban() -> str | None:
    return "no model may be called, since HMAS_NO_MODELS is set" if os.environ.get("HMAS_NO_MODELS") else None


def _indexed(tool_calls: Sequence[Any]) -> tuple[dict[str, Any], ...]:
    return tuple({"index": index, **call} for index, call in enumerate(tool_calls))


def _all_failed(failures: dict[str, AgentError]) -> AgentError:
    """Of the last one's class, so that a caller can tell a spent budget or a bad reply from an outage."""
    last = next(reversed(failures.values()))
    message = "; ".join(f"{name}: {str(error).rstrip('.')}" for name, error in failures.items())
    if isinstance(last, OverBudget | InvalidReply | TimedOut | Unsupported):
        return type(last)(message)
    return AgentError(message, transient=last.transient, retry_after=last.retry_after)
