"""Where Hermes works: a project, its store, and the desk's saved quotes."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from hmas.engines.desk.analysis.surface import Surface
from hmas.engines.desk.workplace import Desk
from hmas.engines.hermes.settings import LOCK, TradingPlan
from hmas.engines.market.project import Project
from hmas.harness.approval.signers import Signers, trusted_signers
from hmas.harness.errors import Exit, HmasError
from hmas.harness.locks import alone
from hmas.harness.monitoring.monitor import Monitor
from hmas.harness.store.store import Store


class Refused(HmasError):
    """A gate or a rule has said no. Nothing is wrong with Hermes."""

    exit_status = Exit.FAILED


@dataclass(frozen=True)
class Hermes:
    project: Project
    store: Store
    progress: Callable[[str], None] = lambda _: None
    _surfaces: dict[str | None, Surface] = field(default_factory=dict)

    @classmethod
    @contextlib.contextmanager
    def at_work(cls, project: Project, progress: Callable[[str], None] = lambda _: None) -> Iterator[Self]:
        """One at a time, so that what a gate has seen is still so when an order goes out."""
        with project.store() as store, alone(project.store_folder / LOCK, what="Hermes in this store"):
            yield cls(project, store, progress)

    @classmethod
    @contextlib.contextmanager
    def reading(cls, project: Project) -> Iterator[Self]:
        with project.records() as store:
            yield cls(project, store)

    @property
    def plan(self) -> TradingPlan:
        return self.project.config.section("hermes", TradingPlan())

    @property
    def now(self) -> datetime:
        return self.project.clock()

    @property
    def monitor(self) -> Monitor:
        return self.project.monitor(self.store)

    @functools.cached_property
    def desk(self) -> Desk:
        return Desk(self.project)

    @functools.cached_property
    def signers(self) -> Signers:
        return trusted_signers(self.project.repository)

    def surface(self, underlying: str, chain: str | None) -> Surface | None:
        """Of the quotes that have this digest."""
        if chain not in self._surfaces:
            if not (found := next((each for each in self.desk.shelf.chains(underlying) if each.chain == chain), None)):
                return None
            self._surfaces[chain] = Surface.of(found)
        return self._surfaces[chain]
