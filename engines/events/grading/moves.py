"""An asset's return from the first close at which a prediction could have been traded."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from hmas.engines.events.catalogue.view import Impact
from hmas.engines.events.digest.linking import symbol_of
from hmas.engines.events.study.measuring import daily
from hmas.engines.events.study.model import FEWEST_ESTIMATION_DAYS, StudyDesign
from hmas.engines.events.study.sessions import LONGEST_CLOSURE
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_panel, read_series
from hmas.harness.errors import InputError

NO_PRICES, TOO_SOON, GAP, NO_HISTORY = "no prices", "beyond the prices", "in a gap of the prices", "too little history"


@dataclass(frozen=True, kw_only=True)
class Move:
    entered: str
    exited: str
    raw_return: float
    abnormal_return: float
    """Beyond the mean of the sessions before it was known."""


@dataclass(frozen=True)
class Prices:
    name: str
    returns: Mapping[str, "pd.Series[float]"]
    zone: ZoneInfo
    close: time = StudyDesign.close

    @classmethod
    def read(cls, file: Path, reading: ReadOptions, *, asset: str | None, zone: ZoneInfo, close: time) -> Self:
        """With `asset`, the file is one series, and is that asset's."""
        if not asset:
            table = read_panel(file, reading).returns
        elif (series := read_series(file, reading).returns) is not None:
            table = series.to_frame(asset)
        else:
            raise InputError(f"{file} has neither prices nor returns.")
        return cls(
            file.name,
            {symbol_of(str(name)): column.dropna() for name, column in daily(table, "prices").items()},
            zone,
            close,
        )

    @functools.cached_property
    def _arrays(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        return {name: (each.index.to_numpy("M8[D]"), each.to_numpy(float)) for name, each in self.returns.items()}

    def move(self, impact: Impact, until: datetime) -> Move | None:
        found = self.measure(impact, until)
        return found if isinstance(found, Move) else None

    def measure(self, impact: Impact, until: datetime) -> Move | str:
        """Or else why it cannot be measured. A close after `until` is not known."""
        if impact.asset not in self._arrays:
            return NO_PRICES
        days, returns = self._arrays[impact.asset]
        first = self._next_close(datetime.fromisoformat(impact.known))
        entry = int(days.searchsorted(first))
        if (end := entry + impact.horizon) >= len(days) or days[end] >= self._next_close(until):
            return TOO_SOON
        if entry < FEWEST_ESTIMATION_DAYS:
            return NO_HISTORY
        if np.diff(days[entry : end + 1], prepend=first).max() > LONGEST_CLOSURE.to_timedelta64():
            return GAP
        window, usual = returns[entry + 1 : end + 1], returns[max(entry - StudyDesign.estimation, 0) : entry].mean()
        raw = float(np.prod(1 + window) - 1)
        abnormal = raw - float((1 + usual) ** impact.horizon - 1)
        return Move(entered=str(days[entry]), exited=str(days[end]), raw_return=raw, abnormal_return=abnormal)

    def _next_close(self, moment: datetime) -> np.datetime64:
        local = moment.astimezone(self.zone)
        return np.datetime64(local.date()) + np.timedelta64(int(local.time() >= self.close), "D")
