"""A meter for work that may not write the store. Whoever sent the work has reserved for it, and records its calls."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from hmas.harness.agents.meter import Call, Held, Meter
from hmas.harness.agents.model import OverBudget
from hmas.harness.agents.purse import money
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.store.store import Record


@dataclass(frozen=True)
class Exposure:
    """Told before and after a paid call: the most that has been spent, if nothing more is ever heard."""

    amount: float


@dataclass(frozen=True)
class Settled:
    record: Record
    cost: float


class Tab(Meter):
    """Any thread may use it."""

    def __init__(self, meter: Meter, *, allowance: float, tell: Callable[[Exposure | Settled], None]) -> None:
        super().__init__((), run=meter.run, limits=meter._limits, redactor=meter._redactor)
        self.allowance = allowance
        self.limit = math.inf
        """No paid call is begun once this much is spent."""
        self.spent = 0.0
        self.builds: set[str] = set()
        self.has_refused = False
        self.last: Settled | None = None
        self._tell = tell
        self._open: dict[int, float] = {}
        self._lock = threading.Lock()

    def _hold(self, most: float, spec: AgentSpec, reservations: Held) -> None:
        with self._lock:
            if self.spent >= self.limit:
                raise OverBudget(f"it has spent {money(self.spent)}")
            exposure = self.spent + sum(self._open.values()) + most
            if exposure > self.allowance + 1e-12:
                self.has_refused = True
                raise OverBudget(f"the call could cost {money(most)}, more than is left of {money(self.allowance)}")
            self._open[id(reservations)] = most
            self._tell(Exposure(exposure))

    def _settle(self, call: Call, spec: AgentSpec, reservations: Held, seat: str | None) -> None:
        record = self._record(call, spec, seat)
        with self._lock:
            was_held = self._open.pop(id(reservations), None)
            self.spent += call.cost
            if build := record[1]["build"]:
                self.builds.add(str(build))
            self.last = Settled(record, call.cost)
            self._tell(self.last)
            if was_held or call.cost:
                self._tell(Exposure(self.spent + sum(self._open.values())))
