"""Each request is an errand, with a thread in which the router may block."""

import asyncio
import contextlib
import threading
import time

from hmas.harness.agents.model import Piece, Unsupported
from hmas.harness.agents.router import Router
from hmas.harness.agents.turn import Answer
from hmas.harness.errors import StoreError
from hmas.harness.serving.journal import Journal
from hmas.harness.serving.leaving import Abandoned, LeavableRouter
from hmas.harness.serving.reading import Order
from hmas.harness.serving.refusals import Refusal, refusal_for

MOST_AT_ONCE = 256

_TO_SETTLE = 10.0


class Errand:
    """`parts` gets each piece, and last an answer or a refusal. By then its calls are settled."""

    def __init__(self, router: Router, order: Order, journal: Journal) -> None:
        self.order = order
        self.router = LeavableRouter(router)
        self.parts: asyncio.Queue[Piece | Answer | Refusal] = asyncio.Queue()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self._journal = journal
        self._loop = asyncio.get_running_loop()

    def leave(self) -> None:
        """A plain call cannot be stopped, so it is heard out for its true cost."""
        self.router.abandon() if self.order.stream else self.router.call_no_more()

    def _run(self) -> None:
        try:
            if self.order.stream:
                for part in self.router.stream(self.order.model, self.order.request):
                    self._post(part)
            else:
                self._post(self.router.ask(self.order.model, self.order.request))
        except Abandoned:
            self._post(_stopping())
        except Unsupported as error:
            self._post(refusal_for(error, self.router.redactor.text(str(error))))
        except Exception as error:
            self._post(refusal_for(error, self._journal.error(error)))
        problem, self.router.meter.problem = self.router.meter.problem, None
        if problem:
            self._journal.error(StoreError(problem))

    def _post(self, part: Piece | Answer | Refusal) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self.parts.put_nowait, part)


class Errands:
    def __init__(self, router: Router, journal: Journal) -> None:
        self._router, self._journal = router, journal
        self._started: list[Errand] = []
        self._is_open = True
        self._lock = threading.Lock()

    def start(self, order: Order) -> Errand:
        with self._lock:
            self._started = [errand for errand in self._started if errand.thread.is_alive()]
            if not self._is_open:
                raise _stopping()
            if len(self._started) >= MOST_AT_ONCE:
                message = f"The server is at its limit of {MOST_AT_ONCE} requests at once."
                raise Refusal(429, "rate_limit_exceeded", message, headers={"retry-after": "1"})
            self._started.append(errand := Errand(self._router, order, self._journal))
            errand.thread.start()
        return errand

    def abandon(self) -> None:
        """Settle the calls in flight, and start no more. One that only waits to retry has nothing to settle."""
        with self._lock:
            self._is_open = False
        for errand in self._started:
            errand.router.abandon()
        deadline = time.monotonic() + _TO_SETTLE
        for errand in self._started:
            errand.thread.join(max(deadline - time.monotonic(), 0))


def _stopping() -> Refusal:
    return Refusal(503, "shutting_down", "The server is shutting down.")
