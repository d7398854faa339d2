"""Hermes on made-up quotes, with a real key, and a clock and a plan that tests set."""

import contextlib
import functools
from datetime import UTC, datetime
from unittest import mock

import numpy as np
import pandas as pd
import tomlkit

from hmas.engines.desk.analysis.surface import Surface
from hmas.engines.desk.operations.research import chain
from hmas.engines.desk.requests import ChainRequest
from hmas.engines.desk.workplace import Desk
from hmas.engines.hermes.approval import approve, reject
from hmas.engines.hermes.execution.executor import execute
from hmas.engines.hermes.loop.running import RunOptions, run_loop
from hmas.engines.hermes.proposals import filed
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.project import Project
from hmas.harness.approval.keys import throwaway_key
from hmas.harness.approval.signers import Signer
from hmas.harness.config import Config, parse_config

from support.desk import NEAR, RIGHTS, quotes


def closes(end="2024-02-14", last=100.0, wild_days=0):
    """At a volatility of 16%, under the 25% of the quotes."""
    moves = np.resize([0.01, -0.01], 400) * np.where(np.arange(400) >= 400 - wild_days, 2.2, 1)
    levels = np.exp(moves.cumsum())
    return pd.DataFrame({"date": pd.bdate_range(end=end, periods=400), "close": last * levels / levels[-1]})


@functools.cache
def _config(text):
    return Config(parse_config({"hmas.toml": text}))


_SURFACES, _surface_of = {}, Surface.of


def _surface(chain):
    """Most tests load the same quotes, and what one has worked out on them the next need not."""
    if chain.chain not in _SURFACES:
        _SURFACES[chain.chain] = _surface_of(chain)
    return _SURFACES[chain.chain]


class Floor:
    def __init__(self, folder, **sections):
        folder.mkdir(exist_ok=True)
        self.folder, self.now = folder, datetime(2024, 2, 14, 22, tzinfo=UTC)
        self.rules = {"execution": {"enabled": True}, "hermes": {"capital": 100_000}} | sections
        self.signer, self.signers = Signer("ann", folder / "key"), {"ann": (throwaway_key(folder / "key"),)}
        self.history()
        self.load()

    @property
    def project(self):
        config = _config(tomlkit.dumps(self.rules))
        return Project(root=self.folder, store_folder=self.folder, config=config, clock=lambda: self.now)

    @contextlib.contextmanager
    def working(self):
        with (
            mock.patch.object(Hermes, "signers", self.signers),
            mock.patch.object(Surface, "of", _surface),
            Hermes.at_work(self.project) as hermes,
        ):
            yield hermes

    def history(self, **how):
        closes(**how).to_csv(self.folder / "prices.csv", index=False)

    def load(self, edit=lambda table: table, **how):
        edit(quotes(**{"expiries": [NEAR], "strikes": range(76, 125)} | how)).to_csv(
            file := self.folder / "chain.csv", index=False
        )
        chain(Desk(self.project), ChainRequest(file=file, exercise="european", **RIGHTS))

    def do(self, function, *arguments):
        with self.working() as hermes:
            return function(hermes, *arguments)

    def run(self, **options):
        return self.do(run_loop, RunOptions(**{"prices": self.folder / "prices.csv"} | options))

    def filed(self, id=1):
        return self.do(lambda hermes: filed(hermes.store, id))

    def approve(self, id=1):
        return self.do(approve, self.filed(id), self.signer)

    def reject(self, id=1, reason="No."):
        return self.do(reject, self.filed(id), reason, self.signer)

    def execute(self, id=1):
        return self.do(execute, self.filed(id))

    def trade(self, **options):
        self.approve(self.run(**options).proposal)
        return self.run()

    def rows(self, sql, *values):
        with self.project.records() as store:
            return [tuple(row) for row in store.rows(sql, values)]

    def append(self, table, row):
        with self.project.store() as store:
            store.append(table, row)
