"""Budgets. The worst case of a call is charged before it is made, and the difference is given back after.

A process that is killed in between therefore leaves the worst case charged, and nothing needs to clean up after it.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from hmas.harness.agents.model import OverBudget
from hmas.harness.agents.settings import Budget
from hmas.harness.config import Config
from hmas.harness.store.chain import Clock, utc_now
from hmas.harness.store.config import NO_CAP
from hmas.harness.store.database import Value
from hmas.harness.store.location import store_folder
from hmas.harness.store.store import Record, Store

NANOS = 10**9
"""Charges are whole billionths, so that sums are exact."""


@dataclass(frozen=True)
class Reservation:
    id: int
    row: Mapping[str, Value]
    nanos: int

    def settlement(self, cost: float) -> Record:
        """It counts on the day of the reservation, which is the day whose budget made room for it."""
        return "charges", {**self.row, "nanos": _nanos(cost) - self.nanos, "settles": self.id}, {}

    def settlements(self, cost: float, shares: Mapping[str, float]) -> list[Record]:
        """Where `shares` of the cost are those of other agents than the one that it was made for."""
        rows = ({**self.row, "agent": agent, "nanos": _nanos(share)} for agent, share in shares.items() if share)
        others: list[Record] = [("charges", {**row, "settles": self.id}, {}) for row in rows]
        return [self.settlement(max(cost - sum(shares.values()), 0)), *others]


@dataclass(frozen=True)
class Purse:
    """Limits, and the store that counts against them."""

    owner: str
    folder: Path
    limits: Mapping[str, float]
    clock: Clock = utc_now

    def open(self) -> Store:
        return Store.open(self.folder, config=NO_CAP, clock=self.clock)

    def reserve(self, worst: float, *, agent: str, run: str) -> Reservation:
        """Raises OverBudget, or a StoreError. The check and the charge are one transaction."""
        with self.open() as store:
            return self.reserve_in(store, worst, agent=agent, run=run)

    def reserve_in(self, store: Store, worst: float, *, agent: str, run: str) -> Reservation:
        """For a caller that keeps this purse's store open."""
        row: dict[str, Value] = {"run": run, "agent": agent}

        def if_there_is_room() -> Iterator[Record]:
            row["day"] = day = self.today
            for period, limit in self.limits.items():
                if (spent := _charged(store, period, day=day, run=run)) + _nanos(worst) > round(limit * NANOS):
                    raise OverBudget(
                        f"the call could cost {money(worst)}, and the {self.owner} budget of {money(limit)} a {period} "
                        f"has {money(max(limit - spent / NANOS, 0))} left"
                    )
            yield "charges", {**row, "nanos": _nanos(worst)}, {}

        (charge,) = store.append_all(if_there_is_room())
        return Reservation(charge.id, row, _nanos(worst))

    def left_in(self, store: Store, *, run: str) -> float:
        """Under the tightest of its limits."""
        spent = {period: _charged(store, period, day=self.today, run=run) for period in self.limits}
        return min(((round(self.limits[each] * NANOS) - spent[each]) / NANOS for each in spent), default=math.inf)

    def spent(self, period: str, *, run: str = "") -> float:
        """In this `day`, `month` or `run`, with the reservations that are not settled."""
        with Store.open_for_reading(self.folder) as store:
            return _charged(store, period, day=self.today, run=run) / NANOS

    @property
    def today(self) -> str:
        return self.clock().astimezone(UTC).date().isoformat()


def purses_for(config: Config, store: Path, *, clock: Clock = utc_now) -> list[Purse]:
    """The project's first. A personal budget holds across projects, so it is counted in a store of its own."""
    project, personal = (sections.get("budget", Budget()).limits for sections in (config.project, config.personal))
    purses = [Purse("project's", store, project, clock)]
    return [*purses, Purse("personal", store_folder(None) / "budget", personal, clock)] if personal else purses


def money(amount: float) -> str:
    """With cents, and with three digits of an amount that is less than a dollar."""
    places = min(9, 2 - math.floor(math.log10(amount))) if 0 < amount < 1 else 2
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0').ljust(2, '0')}"


def _charged(store: Store, period: str, *, day: str, run: str) -> int:
    # Later days count too, so that setting the clock back frees nothing.
    condition, value = {"day": ("day >= ?", day), "month": ("day >= ?", day[:7]), "run": ("run = ?", run)}[period]
    return int(store.rows(f"SELECT coalesce(sum(nanos), 0) FROM charges WHERE {condition}", [value])[0][0])


def _nanos(amount: float) -> int:
    # Up, but for the noise of floating point.
    return min(math.ceil(round(amount * NANOS, 3)), 2**50)
