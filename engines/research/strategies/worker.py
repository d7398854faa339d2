"""The process that strategies are forked from: `python -m hmas.engines.research.strategies.worker FOLDER`.

It reads `job`, and for the call at each place leaves `PLACE.npy`, and then `PLACE.json`.
"""

import gc
import io
import json
import os
import pickle
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from hmas.engines.research.market_data import Market
from hmas.engines.research.strategies.code import SHORTAGES, Call, Effort
from hmas.engines.research.strategies.forking import Forker
from hmas.engines.research.strategies.probing import Prober, difference


def work(folder: Path, market: Market, calls: list[Call], timeout: float) -> None:
    # What pandas sets up on first use is then shared by the forks, and the collector leaves those pages alone.
    market.prices[:3].rolling(2).mean().rank(axis=1).where(market.prices[:3] > 0).div(2).shift().sum(axis=1)
    gc.freeze()
    for place, call in enumerate(calls):
        (worktree := folder / f"worktree-{place}").mkdir()
        (worktree / "strategy.py").write_text(call.code.source, "utf-8", "replace")
        forker = Forker(
            code=call.code, parameters=call.parameters, worktree=worktree, timeout=timeout, watched=call.watched
        )
        called = forker(market)
        answer: dict[str, Any] = {key: getattr(called, key) for key in ("error", "is_misdeclared", "opened")}
        answer["declaration"] = called.declaration and asdict(called.declaration)
        if called.weights is not None and called.declaration:
            np.save(array := io.BytesIO(), called.weights)  # NumPy's own error for a full disk has no number.
            (folder / f"{place}.npy").write_bytes(array.getbuffer())
            if call.effort and not called.opened:
                answer |= _probed(forker, market, called.weights, call.effort, called.declaration.takes_data)
        (folder / f"{place}.json").write_text(json.dumps(answer, default=sorted))


def _probed(forker: Forker, market: Market, weights: np.ndarray, effort: Effort, with_data: bool) -> dict[str, Any]:
    def call(other: Market) -> np.ndarray | str:
        called = forker(other)
        return str(called.error) if called.weights is None else called.weights

    def varying() -> dict[str, Any]:
        found = None if isinstance(again := call(market), str) else difference(weights, again)
        return {"varies": asdict(found)} if found else {}

    if found := varying():
        return found
    probed = Prober(call=call, market=market, weights=weights, with_data=with_data).search(effort)
    # A coin that fell alike twice would pass for a leak.
    found = next(filter(None, (varying() for _ in range(6 if probed.leak else 0))), {})
    return found or {"probed": asdict(probed)}


def main(folder: Path) -> NoReturn:
    try:
        work(folder, *pickle.loads((folder / "job").read_bytes()))
    except OSError as error:
        if error.errno not in SHORTAGES:
            raise
        os._exit(error.errno)
    os._exit(0)  # Taking pandas apart would cost as much as several calls.


if __name__ == "__main__":
    main(Path(sys.argv[1]))
