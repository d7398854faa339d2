"""Where an engine works: a folder, its rules and its store."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hmas.harness.config import Config, config_on_disk
from hmas.harness.git.repository import Repository
from hmas.harness.monitoring.monitor import Monitor
from hmas.harness.store.chain import Clock, utc_now
from hmas.harness.store.config import StoreConfig
from hmas.harness.store.location import store_folder
from hmas.harness.store.store import Store

if TYPE_CHECKING:
    from hmas.harness.agents.router import Router


@dataclass(frozen=True, kw_only=True)
class Project:
    root: Path
    store_folder: Path
    config: Config
    repository: Repository | None = None
    clock: Clock = utc_now

    @classmethod
    def open(cls, folder: Path | None = None, *, config: Path | None = None) -> Self:
        """`config` is the personal file."""
        repository = Repository.find(folder := folder or Path.cwd())
        root = repository.root if repository else folder
        rules = config_on_disk(root, personal=config)
        return cls(root=root, store_folder=store_folder(repository), config=rules, repository=repository)

    @classmethod
    def scratch(cls, folder: Path) -> Self:
        """With the default rules, and a store of its own."""
        return cls(root=folder, store_folder=folder, config=Config())

    def store(self) -> Store:
        return Store.open(self.store_folder, config=self._limits, clock=self.clock)

    def records(self) -> Store:
        """The store, for reading."""
        return Store.open_for_reading(self.store_folder)

    def router(self) -> "Router":
        from hmas.harness.agents.router import Router

        return Router(self.config, folder=self.root, store=self.store_folder)

    def monitor(self, store: Store) -> Monitor:
        return Monitor(store, self.root, self._limits)

    @property
    def _limits(self) -> StoreConfig:
        return self.config.section("store", StoreConfig())
