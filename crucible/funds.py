"""The coordinator's side of the budget: it reserves for an attempt before it is sent, and settles when it ends."""

import contextlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from hmas.harness.agents.model import OverBudget
from hmas.harness.agents.purse import Purse, Reservation, money
from hmas.harness.store.store import Record, Store


@dataclass
class Hold:
    allowance: float
    reservations: dict[str, Reservation]
    """By the purse's owner."""
    exposure: float = 0.0
    """The most that it has spent, if it is never heard from again."""
    judging: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """What of that went to each judge."""


class Funds(contextlib.ExitStack):
    """`store` is the project's, whose records are returned for the caller to append with the attempt's own."""

    def __init__(self, purses: Sequence[Purse], store: Store, *, run: str, budget: float | None) -> None:
        super().__init__()
        project, *others = purses
        if budget is not None:
            project = replace(project, limits={**project.limits, "run": min(budget, project.limits.get("run", budget))})
        self._purses, self._run = [project, *others], run
        self._stores = {project.owner: store}

    def __enter__(self) -> Self:
        super().__enter__()
        self._settle_what_was_killed()
        return self

    def hold(self, worst: float, agent: str, *, or_less: bool) -> Hold | None:
        """None if there is no room for the worst case. With `or_less`, what is left will do."""
        if worst and or_less:
            worst = min(worst, *(purse.left_in(self._store(purse), run=self._run) for purse in self._purses))
        hold = Hold(max(worst, 0), {})
        try:
            for purse in self._purses if hold.allowance else ():
                hold.reservations[purse.owner] = purse.reserve_in(self._store(purse), worst, agent=agent, run=self._run)
        except OverBudget:
            self._store(self._purses[0]).append_all(self.settle(hold, 0))
            return None
        return hold

    def tightest(self) -> str:
        """The budget that has least left, in words."""
        parts = [
            replace(purse, limits={period: most}) for purse in self._purses for period, most in purse.limits.items()
        ]
        purse = min(parts, key=lambda purse: purse.left_in(self._store(purse), run=self._run))
        ((period, most),) = purse.limits.items()
        return f"{'' if period == 'run' else f'{purse.owner} '}budget of {money(most)} a {period}"

    def of_exposure(self, hold: Hold) -> Record:
        held = json.dumps({owner: asdict(reservation) for owner, reservation in hold.reservations.items()})
        return "exposures", {"run": self._run, "reservations": held, "amount": hold.exposure}, {}

    def settle(self, hold: Hold, cost: float) -> list[Record]:
        project, *others = self._purses
        for purse in others:
            if reservation := hold.reservations.get(purse.owner):
                self._store(purse).append_all(reservation.settlements(cost, hold.judging))
        reservation = hold.reservations.get(project.owner)
        return reservation.settlements(cost, hold.judging) if reservation else []

    def _store(self, purse: Purse) -> Store:
        if purse.owner not in self._stores:
            self._stores[purse.owner] = self.enter_context(purse.open())
        return self._stores[purse.owner]

    def _settle_what_was_killed(self) -> None:
        """An attempt of many calls may hold the whole budget. Only the calls that it had begun stay charged."""
        latest = "SELECT reservations, amount, max(id) FROM exposures WHERE run = ? GROUP BY reservations"
        for reservations, amount, _ in self._store(self._purses[0]).rows(latest, [self._run]):
            held = json.loads(reservations)
            for purse in (purse for purse in self._purses if purse.owner in held):
                reservation, store = Reservation(**held[purse.owner]), self._store(purse)
                if not store.rows("SELECT 1 FROM charges WHERE settles = ?", [reservation.id]):
                    store.append_all([reservation.settlement(amount)])
