"""Run strategies in a subprocess, or in the sandbox, and take nothing back but numbers and words."""

import json
import os
import pickle
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hmas.engines.research.market_data import Market
from hmas.engines.research.strategies.code import SHORTAGES, Call, Declaration, StrategyError
from hmas.harness.errors import Exit, HmasError, InputError
from hmas.harness.process import Finished, project_environment, supervise
from hmas.harness.redaction import Redactor
from hmas.harness.sandbox.box import Sandbox, require_sandbox
from hmas.harness.sandbox.own_code import own_packages
from hmas.harness.text import MEGABYTE

TIMEOUT = 60.0
"""Seconds for one call."""

_START_SECONDS = 120
_BYTES_AT_A_TIME = 256 * MEGABYTE
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


class WorkerError(HmasError):
    """No strategy could be run, which is no fault of theirs."""

    exit_status = Exit.UNDECIDED


@dataclass(frozen=True, kw_only=True)
class Answer:
    weights: np.ndarray | None = None
    declaration: Declaration = field(default_factory=Declaration)
    error: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def required(self, call: Call) -> np.ndarray:
        if self.weights is None:
            kind = InputError if self.details.get("is_misdeclared") else StrategyError
            raise kind(f"{call.code.file_name}: {str(self.error).rstrip('.')}.")
        return self.weights


def answers(calls: Sequence[Call], market: Market, *, timeout: float = TIMEOUT, hash_seed: int = 1) -> Iterator[Answer]:
    """In order, and only one in memory at a time. Code that is confined shares its sandbox with no other."""
    start, most = 0, max(_BYTES_AT_A_TIME // (8 * market.prices.size), 1)
    while start < len(calls):
        first, batch = calls[start].code, list[Call]()
        for call in calls[start : start + most]:
            if call.code != first and (first.is_confined or call.code.is_confined):
                break
            batch.append(call)
        for answer in _of_one_worker(batch, market, timeout, hash_seed):
            start += 1
            yield answer


def answer_to(call: Call, market: Market, *, timeout: float = TIMEOUT, hash_seed: int = 1) -> Answer:
    (answer,) = answers([call], market, timeout=timeout, hash_seed=hash_seed)
    return answer


def _of_one_worker(calls: list[Call], market: Market, timeout: float, hash_seed: int) -> Iterator[Answer]:
    """Up to the call that ended the worker, if one did."""
    with tempfile.TemporaryDirectory(prefix="hmas-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        # Slices are copied by the pickle, so a market that was cut takes nothing later with it.
        (folder / "job").write_bytes(
            pickle.dumps((replace(market, spells=None, data=dict(market.data)), calls, timeout))
        )
        runs = sum(8 * call.effort.points + 20 if call.effort else 1 for call in calls)
        finished = _run(folder, calls[0].code.is_confined, _START_SECONDS + runs * timeout, hash_seed)
        if finished.exit_status in SHORTAGES:
            raise WorkerError(f"Strategies cannot be run in {folder.parent}: {os.strerror(finished.exit_status)}.")
        cause = finished.problem or f"status {finished.exit_status}"
        if not (folder / "worktree-0").exists() and not (folder / "0.json").exists():
            said = (finished.errors or finished.output).strip()[-500:]
            raise WorkerError(f"The process for strategies did not start ({cause}). {said}")
        for place in range(len(calls)):
            if not (folder / f"{place}.json").exists():
                yield Answer(error=f"its process was ended: {cause}")
                return
            yield _read(folder, place, market)


def _run(folder: Path, is_confined: bool, timeout: float, hash_seed: int) -> Finished:
    command = [sys.executable, "-P", "-W", "ignore", "-m", "hmas.engines.research.strategies.worker", str(folder)]
    settings = _ONE_THREAD | {"PYTHONHASHSEED": str(hash_seed)}
    if not is_confined:
        return supervise(command, cwd=Path.cwd(), env=project_environment() | settings, timeout=timeout)
    require_sandbox()
    return Sandbox(writable=(folder,), readable=own_packages()).run(command, cwd=folder, env=settings, timeout=timeout)


def _read(folder: Path, place: int, market: Market) -> Answer:
    """The strategy could have written these files itself."""
    said, array = folder / f"{place}.json", folder / f"{place}.npy"
    try:
        details = json.loads(_own_file(said, MEGABYTE).read_bytes())
        declaration = Declaration.from_json(details["declaration"] or {})
        if details["error"]:
            return Answer(declaration=declaration, error=Redactor().text(details["error"][:1000]), details=details)
        weights = np.load(_own_file(array, 8 * market.prices.size + 1024))
        array.unlink()
        if weights.shape != market.prices.shape or weights.dtype != float or np.isinf(weights).any():
            raise ValueError
    except (OSError, ValueError, KeyError, TypeError, AttributeError, EOFError, MemoryError):
        return Answer(error="what it left behind is no answer")
    return Answer(weights=weights, declaration=declaration, details=details)


def _own_file(file: Path, most: int) -> Path:
    if file.is_symlink() or not file.is_file() or file.stat().st_size > most:
        raise ValueError
    return file
