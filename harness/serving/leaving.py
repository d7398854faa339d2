"""A router that another thread can make leave its call.

A generator that waits for a backend cannot be closed from outside. So the agent works in a thread of its own, and the
router waits for it at a queue, where it can be woken to settle the call at once.
"""

import contextlib
import queue
import threading
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

from hmas.harness.agents.meter import Call
from hmas.harness.agents.model import Agent, Piece, Reply, Request, Usage
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.process import INTERRUPTION

Parts = Generator[Piece | Reply, None, None]


class Abandoned(BaseException):
    """Like an interrupt, it is no fault of the agent's, and nothing is retried after it."""


class LeavableRouter(Router):
    """For one request. It shares the agents, the budgets and the run of `router`."""

    def __init__(self, router: Router) -> None:
        vars(self).update(vars(router))
        self._is_wanted = True
        self._interruption = threading.Event()
        self._heard: queue.SimpleQueue[Piece | Reply | BaseException | None] = queue.SimpleQueue()

    def call_no_more(self) -> None:
        """The call in flight is heard out, and is neither retried nor escalated."""
        self._is_wanted = False

    def abandon(self) -> None:
        self.call_no_more()
        self._interruption.set()
        self._heard.put(Abandoned())

    @contextlib.contextmanager
    def engaged(self, spec: AgentSpec, seat: str | None, call: Call, worst: Usage) -> Iterator[Agent]:
        if not self._is_wanted:
            raise Abandoned
        with super().engaged(spec, seat, call, worst) as agent:
            yield _Detached(agent, self._from_a_thread)

    def _from_a_thread(self, parts: Parts) -> Parts:
        threading.Thread(target=self._listen, args=(parts,), daemon=True).start()
        while (part := self._heard.get()) is not None:
            if isinstance(part, BaseException):
                raise part
            yield part

    def _listen(self, parts: Parts) -> None:
        """It puts exactly one last word, so that a retry finds nothing left over."""
        INTERRUPTION.set(self._interruption)
        last: Reply | BaseException | None = None
        try:
            with contextlib.closing(parts):
                for part in parts:
                    if isinstance(part, Reply):
                        last = part
                        break
                    if self._interruption.is_set():
                        return
                    self._heard.put(part)
        except BaseException as error:
            last = error
        self._heard.put(last)


@dataclass(frozen=True)
class _Detached:
    agent: Agent
    from_a_thread: Callable[[Parts], Parts]

    def reply(self, request: Request) -> Reply:
        reply = next(self.from_a_thread(self._at_once(request)))
        assert isinstance(reply, Reply)
        return reply

    def stream(self, request: Request) -> Parts:
        return self.from_a_thread(getattr(self.agent, "stream", self._at_once)(request))

    def _at_once(self, request: Request) -> Parts:
        yield self.agent.reply(request)
