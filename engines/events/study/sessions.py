"""The first session whose close could show each event."""

from collections import Counter
from dataclasses import dataclass
from datetime import time

import numpy as np
import pandas as pd

LONGEST_CLOSURE = pd.Timedelta(days=7)


@dataclass(frozen=True)
class Placed:
    rows: list[int]
    """In order, and each once."""
    moved: Counter[str]
    left_out: Counter[str]


def placed(times: pd.DatetimeIndex, sessions: pd.DatetimeIndex, close: time) -> Placed:
    """`sessions` are those of one asset that have a return. A time of midnight means the day alone."""
    days = times.normalize()
    is_late = np.array([each >= close for each in times.time], bool) & (times != days)
    earliest = days + pd.to_timedelta(is_late.astype(int), unit="D")
    rows, moved, left_out = set[int](), Counter[str](), Counter[str]()
    for day, first, row in zip(days, earliest, sessions.searchsorted(earliest), strict=True):
        if row == len(sessions) or first < sessions[0]:
            left_out["outside the prices"] += 1
        elif sessions[row] - first > LONGEST_CLOSURE:
            left_out["in a gap of the prices"] += 1
        elif row in rows:
            left_out["in the session of another"] += 1
        else:
            rows.add(int(row))
            if sessions[row] != day:
                moved["after the close" if day in sessions else "on a day with no session"] += 1
    return Placed(sorted(rows), moved, left_out)
