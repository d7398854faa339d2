"""Each call of a strategy has a fresh process, so none can remember what another was shown."""

import contextlib
import importlib
import mmap
import os
import pickle
import signal
import sys
import traceback
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hmas.engines.research.market_data import Market
from hmas.engines.research.strategies.code import Declaration, Parameters, StrategyCode
from hmas.engines.research.strategies.contract import Misdeclared, Misshapen, loaded, weights_of
from hmas.harness.text import MEGABYTE

_LONGEST_MESSAGE = 400
_BESIDE_THE_WEIGHTS = 2 * MEGABYTE
_ADVICE = {"ModuleNotFoundError": ". Only what is installed beside HMAS, or lies beside the strategy, can be imported"}


@dataclass
class Called:
    weights: np.ndarray | None = None
    declaration: Declaration | None = None
    error: str | None = None
    is_misdeclared: bool = False
    opened: str | None = None
    """A file of the market that it read for itself."""
    modules: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Forker:
    code: StrategyCode
    parameters: Parameters
    worktree: Path
    timeout: float
    watched: tuple[str, ...] = ()

    def __call__(self, market: Market) -> Called:
        # Shared memory and no file, or a full disk would pass for the strategy's crash.
        with mmap.mmap(-1, 8 * market.prices.size + _BESIDE_THE_WEIGHTS) as reply:
            if not (child := os.fork()):
                try:
                    signal.setitimer(signal.ITIMER_REAL, self.timeout)
                    reply.write(pickle.dumps(self._here(market), pickle.HIGHEST_PROTOCOL))
                finally:
                    os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status == -signal.SIGALRM:
                return Called(error=f"it ran for more than {self.timeout:g} s")
            if status or not reply[0]:
                return Called(error=f"its process ended with {f'signal {-status}' if status < 0 else 'no answer'}")
            called: Called = pickle.loads(reply)
        _keep_loaded(called.modules)
        return called

    def _here(self, market: Market) -> Called:
        called, before = Called(), set(sys.modules)
        file = self.code.path or self.worktree / "strategy.py"
        os.dup2(nothing := os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(nothing, 2)
        if self.code.path:
            sys.path.append(str(file.parent))
        else:
            os.chdir(self.worktree)
        np.random.seed()  # A fork would repeat its parent's draws, and hide an unseeded strategy.

        def watch(event: str, arguments: tuple[object, ...]) -> None:
            if event == "open" and isinstance(name := arguments[0], str | os.PathLike):
                called.opened = called.opened or (str(name) if os.path.realpath(name) in self.watched else None)

        if self.watched:
            sys.addaudithook(watch)
        try:
            function, called.declaration = loaded(self.code, str(file))
            called.weights = weights_of(function, called.declaration, self.parameters, market)
        except (Misdeclared, Misshapen) as error:
            called.error, called.is_misdeclared = str(error), isinstance(error, Misdeclared)
        except BaseException as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
            kind, words = type(error).__name__, " ".join(str(error).split())[:_LONGEST_MESSAGE]
            where = f" on line {lines[-1]}" if lines else ""
            called.error = f"it crashed{where}: {kind}: {words}".removesuffix(": ") + _ADVICE.get(kind, "")
        called.modules = [name for name in sys.modules if name not in before and _is_installed(name)]
        return called


def _is_installed(name: str) -> bool:
    file = str(getattr(sys.modules[name], "__file__", None))
    return name.startswith("hmas.") or file.startswith((sys.prefix, sys.base_prefix))


def _keep_loaded(modules: list[str]) -> None:
    """Or each call would import them again, which can take a hundred times as long as the call."""
    for name in modules:
        with contextlib.suppress(Exception):  # The call that needs it meets the error again, and reports it.
            importlib.import_module(name)
