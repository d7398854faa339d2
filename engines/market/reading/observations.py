"""Values in order of time, once each, and the calendar that they keep."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hmas.engines.market.options import Kind, ReadOptions
from hmas.engines.market.reading.frequency import Frequency, frequency_of, is_intraday
from hmas.engines.market.reading.headings import words
from hmas.engines.market.reading.limits import check_size
from hmas.engines.market.reading.numbers import is_numeric, numbers, without_marks
from hmas.engines.market.reading.table import Column, Table
from hmas.engines.market.reading.timeline import bar_times, date_columns, main_date, times_of
from hmas.engines.market.series import Reading

YEAR = np.timedelta64(31_557_600, "s")


@dataclass(frozen=True)
class Observations:
    table: Table
    values: pd.DataFrame
    """Oldest first. Each row has a value."""
    rows: np.ndarray
    """The table's row for each value."""
    mark: str | None
    dates: pd.Index
    """With those of the rows that have no value."""

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        """Names the first value that is wrong, if any is."""
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            what = f"{self.values.to_numpy()[row, column]:g} in {self.values.columns[column]!r}"
            raise self.table.error(f"{what} {cause}", int(self.rows[row, column]))


def observe(
    table: Table, columns: dict[str, Column], options: ReadOptions, symbols: np.ndarray | None = None
) -> Observations:
    """A column for each of `columns`; or, with `symbols` for the rows of one column, for each symbol."""
    parsed = [numbers(table, column) for column in columns.values()]
    values = without_marks(table, np.column_stack([each.values for each in parsed]))
    marks = {each.mark for each in parsed if np.nan_to_num(each.values).any()}
    if "%" in marks and len(marks) > 1:
        raise table.error("some columns have % signs, and others have none. Write them all in one way.")
    rows, names = np.arange(len(table)), list(columns)
    if date := _date_for(table, next(iter(columns.values()))):
        if len(date_columns(table)) > 1:
            table.note(f"The dates are those of {date.name!r}.")
        times = bar_times(times_of(table, date, options.dayfirst))
        table.note_left_out(rows[np.isnat(times) & ~np.isnan(values).all(axis=1)], "with no date")
        rows = rows[~np.isnat(times)]
        places, distinct = pd.factorize(times[rows], sort=True)
        if symbols is None and (np.diff(places) > 0).any() and (np.diff(places) < 0).any():
            table.note("The rows were not in order of time, and have been sorted.")
        index: pd.Index = pd.DatetimeIndex(distinct)
    else:
        _check_undated(table)
        places, index = rows, pd.RangeIndex(len(rows))
    codes = np.zeros(len(rows), int)
    if symbols is not None:
        codes, found = pd.factorize(symbols[rows])
        names = list(found)
    width = len(names) if symbols is not None else 1
    check_size(table.source, len(index), width)
    kept = _once_each(table, values, rows, places * width + codes)
    origin = np.full((len(index), width), -1)
    origin[places[kept], codes[kept]] = rows[kept]
    grid = values[origin[:, 0]] if symbols is None else np.where(origin < 0, np.nan, values[origin, 0])
    valued = np.asarray(~np.isnan(grid).all(axis=1))
    if not valued.any():
        raise table.error(f"{next(iter(columns))!r} has no values. Name another column with --column.")
    frame = pd.DataFrame(grid[valued], index[valued] if date else None, names)
    seen = Observations(table, frame, np.broadcast_to(origin, grid.shape)[valued], next(iter(marks), None), index)
    seen.refuse(np.isinf(grid[valued]), "is infinite, as after a division by a price of 0. Mend it, or remove the row.")
    return seen


def _date_for(table: Table, column: Column) -> Column | None:
    """Series that are pasted side by side each have dates of their own, on their left."""
    main = main_date(table)
    stem = words(main.name).rstrip("0123456789 ") if main else ""
    alike = [each for each in date_columns(table) if each.labels and words(each.name).rstrip("0123456789 ") == stem]
    return next((each for each in reversed(alike) if each.number < column.number), main)


def _check_undated(table: Table) -> None:
    for column in table.columns[:3]:
        if words(column.name) in ("date", "datetime", "datum") and not is_numeric(column):
            raise table.error(f"{column.shown(0)} in {column.name!r} is not a date. Write dates as 2024-01-31.", 0)


def _once_each(table: Table, values: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The places in `rows` to keep. A repeated date is dropped if it says nothing new, and refused otherwise."""
    is_empty = np.isnan(values).all(axis=1)[rows]
    order = np.lexsort((is_empty, keys))
    repeats = np.flatnonzero(np.diff(keys[order]) == 0) + 1
    earlier, later = rows[order[repeats - 1]], rows[order[repeats]]
    same = np.isclose(values[earlier], values[later], rtol=1e-9, atol=0, equal_nan=True).all(axis=1)
    if (clash := ~same & ~is_empty[order[repeats]]).any():
        raise table.error(
            f"the date is that of {table.place(earlier[clash][0])}, with another value. Keep one of them; or, if each "
            "row is a trade, give --kind trades.",
            later[clash][0],
        )
    table.note_left_out(later, "with a repeated date")
    return np.delete(order, repeats)


def iso(times: pd.Index, *places: int) -> list[str]:
    """Dates, with a time only if some of the index has one."""
    stamps = pd.DatetimeIndex(times)
    return [stamps[place].isoformat()[: 10 if stamps.is_normalized else 19] for place in places]


def _doubt(table: Table, times: np.ndarray, frequency: Frequency) -> None:
    years = (times[-1] - times[0]) / YEAR
    first, last = times[[0, -1]].astype("M8[D]")
    if years < 1 / 52 and np.is_busday(np.arange(first, last + 1)).all() and is_intraday(times):
        cause = "with no weekend among the bars, the market's hours and days are uncertain"
    elif len(times) > 30 and years > 0.1 and not 0.75 < len(times) / years / frequency.per_year < 1.25:
        cause = f"the rows look {frequency.name}, but come {len(times) / years:,.0f} times a year on average"
    else:
        return
    assumed = f"The annual figures assume {frequency.per_year:,g} a year"
    table.note(f"Warning: {cause}. {assumed}; --periods-per-year sets another number.")


def _missing_inside(seen: Observations) -> int:
    valued = seen.values.index
    if not (isinstance(valued, pd.DatetimeIndex) and isinstance(seen.dates, pd.DatetimeIndex)):
        return int(np.ptp(seen.rows[:, 0])) + 1 - len(valued)
    blank = seen.dates[(seen.dates > valued[0]) & (seen.dates < valued[-1]) & ~seen.dates.isin(valued)]
    return len(blank) if (valued.day_of_week > 4).any() else int((blank.day_of_week < 5).sum())


def calendar_of(seen: Observations, options: ReadOptions, *, is_needed: bool = True) -> Reading:
    """A reading that still lacks its column, kind and unit."""
    table, index, per_year = seen.table, seen.values.index, options.periods_per_year
    first = last = name = None
    gaps: list[tuple[str, str]] = []
    if isinstance(index, pd.DatetimeIndex):
        first, last = iso(index, 0, -1)
        times = index.to_numpy()
        if frequency := frequency_of(times):
            holes = np.flatnonzero(frequency.holes)
            gaps = list(zip(iso(index, *holes), iso(index, *(holes + 1)), strict=True))
            if not per_year:
                _doubt(table, times, frequency)
        if frequency := frequency or frequency_of(seen.dates.to_numpy()):
            name, per_year = frequency.name, per_year or frequency.per_year
    if per_year is None and len(index) > 1 and is_needed:
        cause = "the dates are not evenly spaced" if first else "there are no dates"
        raise table.error(f"{cause}, so the frequency is unknown. Give --periods-per-year, such as 252 or 12.")
    return Reading(
        source=table.source,
        column=None,
        kind=Kind.PRICES,
        unit="",
        rows=len(index),
        first=first,
        last=last,
        frequency=name,
        periods_per_year=per_year,
        utc_offsets=tuple(sorted(table.utc_offsets)) if first and "T" in first else (),
        missing=len(seen.dates) - len(index),
        missing_inside=_missing_inside(seen),
        gaps=tuple(gaps),
    )
