"""Send attempts out, record what comes back, and hand the results on in the order in which they were asked for.

So a decision never depends on which attempt was the quicker, on a resume, or on a lost worker.
"""

import itertools
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from hmas.batteries.grading import Outcome
from hmas.batteries.model import Task
from hmas.crucible.attempt import attempt
from hmas.crucible.candidates import Candidate
from hmas.crucible.costs import worst_cost, worst_first_call
from hmas.crucible.funds import Funds, Hold
from hmas.crucible.job import Attempt, Job, Saved, Setting
from hmas.crucible.ledger import Ledger
from hmas.crucible.plan import Plan
from hmas.harness.agents.tab import Exposure, Settled
from hmas.harness.executor.model import Crashed, Done, Event, Executor, Progress
from hmas.harness.process import undisturbed
from hmas.harness.store.store import Record

Label = TypeVar("Label")

_TASKS_AHEAD = 4
"""For each job that can run, while an earlier task is awaited. What lies beyond the decision is paid for in vain."""
_MOST_SENDINGS = 3
_TO_FINISH = 30.0
_TO_GATHER = 0.005
"""What ends within so many seconds shares one write to the disk."""


@dataclass(slots=True)
class Ticket:
    candidate: Candidate
    task: Task
    repeat: int
    may_be_run: bool = True
    result: Attempt | None = None
    key: str = ""
    sendings: int = 0


@dataclass(frozen=True)
class _Sent:
    ticket: Ticket
    hold: Hold
    has_many_calls: bool
    is_short: bool
    """The budget had less left than its worst case."""


class Dispatcher(Generic[Label]):
    def __init__(self, plan: Plan, ledger: Ledger, funds: Funds, executor: Executor, tick: Callable[[], None]) -> None:
        self.is_out_of_money = False
        self.spent = 0.0
        self._plan, self._ledger, self._funds, self._executor, self._tick = plan, ledger, funds, executor, tick
        self._numbers = itertools.count()
        self._unsent: deque[Ticket] = deque()
        self._sent: dict[int, _Sent] = {}
        self._heard: list[Event] = []

    def results(
        self, rounds: Iterator[tuple[Label, Sequence[Ticket]]], setting: Setting
    ) -> Generator[tuple[Label, Sequence[Ticket]], None, None]:
        """Each round, once its tickets have results. Call `finish` after it, however it ends."""
        window: deque[tuple[Label, Sequence[Ticket]]] = deque()
        while True:
            while window and all(ticket.result for ticket in window[0][1]):
                yield window.popleft()
            self._send_what_can_be(setting)
            has_room = len(self._sent) < (capacity := self._executor.capacity) and not self._unsent
            if has_room and len(window) < _TASKS_AHEAD * capacity and (new := next(rounds, None)):
                window.append(new)
                self._unsent += filter(self._must_be_run, new[1])
            elif self._sent:
                self._wait()
            else:
                return

    def why_it_ended(self) -> str:
        """Before the rounds did, which only a budget brings about."""
        return f"The {self._funds.tightest()} has too little left. Raise it, and run the same command to go on."

    def finish(self, *, at_once: bool = False) -> None:
        """What is under way is heard out for a while, since it is paid for and can be reused."""
        self._unsent.clear()
        deadline = time.monotonic() + (0 if at_once else _TO_FINISH)
        try:
            while self._sent and time.monotonic() < deadline:
                self._wait()
        finally:
            if self._sent:
                self._executor.stop()
                self._take()
            self._unsent.clear()

    def _must_be_run(self, ticket: Ticket) -> bool:
        ticket.key = self._ledger.key(ticket.candidate, ticket.task, ticket.repeat)
        ticket.result = self._ledger.stored(ticket.key, even_missing=not ticket.may_be_run)
        if not (ticket.result or ticket.may_be_run):
            ticket.result = Attempt(outcome=Outcome.MISSING, reason="")
        return ticket.result is None

    def _send_what_can_be(self, setting: Setting) -> None:
        while self._unsent and len(self._sent) < self._executor.capacity and not self.is_out_of_money:
            ticket = self._unsent[0]
            worst = worst_cost(self._plan, ticket.candidate, ticket.task, setting.config)
            job = self._job(ticket, setting)
            with undisturbed():
                if (hold := self._funds.hold(worst, ticket.candidate.model.name, or_less=not self._sent)) is None:
                    self.is_out_of_money = not self._sent
                    return
                self._send(replace(job, allowance=hold.allowance), hold, is_short=hold.allowance < worst)

    def _job(self, ticket: Ticket, setting: Setting) -> Job:
        candidate, task = ticket.candidate, ticket.task
        saves = candidate.has_relay or task.runs_code or self._plan.is_judged(task)
        saved = self._ledger.saved_steps(ticket.key) if saves else ()
        return Job(setting=setting, candidate=candidate, task=task.portable(), allowance=0, saves=saves, saved=saved)

    def _send(self, job: Job, hold: Hold, *, is_short: bool) -> None:
        if job.saves and hold.allowance:
            # Its hold may be the whole budget, which a kill before its first call must not leave charged.
            first = min(worst_first_call(job.candidate, job.task), hold.allowance)
            self._ledger.store.append_all([self._funds.of_exposure(replace(hold, exposure=first))])
        ticket, number = self._unsent.popleft(), next(self._numbers)
        ticket.sendings += 1
        self._sent[number] = _Sent(ticket, hold, job.saves, is_short)
        self._executor.submit(number, attempt, job, gpus=job.candidate.gpus)

    def _wait(self) -> None:
        self._heard += self._executor.events(0.5)
        time.sleep(_TO_GATHER)
        self._take()

    def _take(self) -> None:
        """All in one transaction, so that no attempt is stored without its calls and its settlement."""
        with undisturbed():
            events, self._heard = self._heard + self._executor.events(0), []
            if records := [record for event in events for record in self._records_of(event)]:
                self._ledger.store.append_all(records)
        self._tick()

    def _records_of(self, event: Event) -> Iterator[Record]:
        if isinstance(event, Progress):
            yield from self._of_progress(self._sent[event.key], event.value)
            return
        sent = self._sent.pop(event.key)
        ticket, hold = sent.ticket, sent.hold
        yield from self._funds.settle(hold, hold.exposure)
        if isinstance(event, Done) and isinstance(event.value, Attempt):
            result = event.value
        elif isinstance(event, Crashed):
            result = Attempt(outcome=Outcome.MISSING, reason=f"the attempt could not be made: {event.message}")
        elif ticket.sendings < _MOST_SENDINGS:
            self._unsent.appendleft(ticket)
            return
        else:
            result = Attempt(outcome=Outcome.MISSING, reason=f"its worker was lost {ticket.sendings} times")
        if result.is_short_of_money and sent.is_short:
            self.is_out_of_money = True
            self._unsent.appendleft(ticket)
            return
        ticket.result = result
        yield self._ledger.of_attempt(ticket.key, ticket.candidate, ticket.task, ticket.repeat, result)

    def _of_progress(self, sent: _Sent, news: object) -> Iterator[Record]:
        match news:
            case Settled():
                self.spent += news.cost
                if (agent := str(news.record[1]["agent"])) != sent.ticket.candidate.model.name:
                    sent.hold.judging[agent] += news.cost
                yield news.record
            case Exposure():
                sent.hold.exposure = news.amount
                if sent.has_many_calls:
                    yield self._funds.of_exposure(sent.hold)
            case Saved():
                yield self._ledger.of_step(sent.ticket.key, news)
