"""Reserve before each call, and settle and record it on every way out."""

import contextlib
import dataclasses
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hmas.harness.agents.model import AgentError, OverBudget, Request, Usage
from hmas.harness.agents.purse import Purse, Reservation
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.errors import HmasError, NewerStoreError, StoreError
from hmas.harness.redaction import Redactor
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.store import Record, Store

# What a chat template adds: role markers, and a default system prompt or the preamble about tools.
_PER_MESSAGE, _PER_REQUEST, _FOR_TOOLS = 8, 64, 1024
_LONGEST_PROBLEM = 500

Held = list[tuple[Purse, Reservation]]


@dataclass
class Call:
    """One call to one agent. The router fills it in as it learns how the call went."""

    agent: str
    status: str = "ok"
    """Or `unsure`, `invalid`, `error`, `refused` (never made) or `abandoned` (the caller left)."""
    problem: str | None = None
    build: str = ""
    usage: Usage | None = None
    cost: float = 0.0
    estimated: bool = False
    """The backend gave no usage, so the worst case stays charged."""
    seconds: float = 0.0
    transcript: dict[str, object] = dataclasses.field(default_factory=dict, repr=False)

    def mark(self, status: str, problem: str) -> None:
        self.status, self.problem = status, "; ".join(filter(None, (self.problem, problem)))


def worst_case(request: Request) -> Usage:
    """No tokenizer makes more than one token of a byte."""
    said = [message.content for message in request.messages]
    extras = [request.tools, request.options, *(message.tool_calls for message in request.messages)]
    said += (json.dumps(extra, default=str) for extra in extras if extra)
    framing = _PER_REQUEST + _PER_MESSAGE * len(request.messages) + _FOR_TOOLS * bool(request.tools)
    return Usage(sum(len(text.encode(errors="replace")) for text in said) + framing, request.max_tokens or 0)


class Meter:
    """Any thread may use it. A call that costs nothing goes ahead even if it cannot be recorded."""

    def __init__(self, purses: Sequence[Purse], *, run: str, limits: StoreConfig, redactor: Redactor) -> None:
        self.purses = purses
        self.run = run
        self.problem: str | None = None
        """Why something could not be recorded."""
        self._limits = limits
        self._redactor = redactor

    @contextlib.contextmanager
    def metered(self, call: Call, spec: AgentSpec, worst: Usage, *, seat: str | None) -> Iterator[None]:
        reservations: Held = []
        most, started, may_be_billed = spec.cost(worst), time.monotonic(), False
        try:
            if most:
                self._hold(most, spec, reservations)
            may_be_billed = True
            yield
        except HmasError as error:
            call.mark("error" if may_be_billed else "refused", str(error))
            may_be_billed = may_be_billed and isinstance(error, AgentError) and error.may_be_billed
            raise
        except BaseException:
            call.status = "abandoned"
            raise
        finally:
            call.seconds = round(time.monotonic() - started, 3)
            call.estimated = call.usage is None and may_be_billed and most > 0
            call.cost = spec.cost(call.usage) if call.usage else most * call.estimated
            self._settle(call, spec, reservations, seat)

    def _hold(self, most: float, spec: AgentSpec, reservations: Held) -> None:
        for purse in self.purses:
            try:
                reservations.append((purse, purse.reserve(most, agent=spec.name, run=self.run)))
            except NewerStoreError:
                raise
            except StoreError as error:
                raise OverBudget(f"a call that costs money must be recorded first. {error}") from error

    def _settle(self, call: Call, spec: AgentSpec, reservations: Held, seat: str | None) -> None:
        settlements = {purse.folder: [reservation.settlement(call.cost)] for purse, reservation in reservations}
        for purse in self.purses:
            is_the_projects = purse is self.purses[0]
            records = settlements.get(purse.folder, []) + [self._record(call, spec, seat)] * is_the_projects
            try:
                if records:
                    limits = self._limits if is_the_projects else None
                    with Store.open(purse.folder, config=limits, clock=purse.clock) as store:
                        store.append_all(records)
            except StoreError as error:
                self.problem = f"A call to {spec.name} was not recorded. {error}"

    def _record(self, call: Call, spec: AgentSpec, seat: str | None) -> Record:
        row = {
            "run": self.run,
            "seat": seat,
            "agent": spec.name,
            "kind": spec.settings.kind,
            "model": spec.model,
            "build": self._redactor.text(call.build)[:_LONGEST_PROBLEM] or None,
            "tier": spec.tier,
            "status": call.status,
            "problem": call.problem and self._redactor.text(call.problem)[:_LONGEST_PROBLEM],
            **(vars(call.usage) if call.usage else {}),
            "cost": call.cost,
            "estimated": int(call.estimated),
            "seconds": call.seconds,
        }
        payload = json.dumps(self._redactor.document(call.transcript), default=str).encode()
        return "calls", row, {"payload": payload} if call.transcript else {}
