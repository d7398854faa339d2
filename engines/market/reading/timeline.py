"""Which columns of a table hold dates, and the time of each row."""

from dataclasses import replace
from datetime import UTC, tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]

from hmas.engines.market.reading.dates import CLOCK, DATE_TEXT, calendar_days, clock_times, month_named, text_dates
from hmas.engines.market.reading.frequency import distinct, is_intraday
from hmas.engines.market.reading.headings import DATE, MAIN_DATE, Role, role, says, words
from hmas.engines.market.reading.numbers import is_numeric, numbers
from hmas.engines.market.reading.table import MISSING, Column, Table, matches, spread

# As in `open time` and `close date`.
_DATE_ROLES = (Role.UNKNOWN, Role.ASIDE, Role.QUOTE, Role.CLOSE)
_EXCEL_EPOCH = np.datetime64("1899-12-30", "us")
_MONTH, _DAY = r"^(month|monat|mois|mo)$", r"^(day|tag|jour)$"


def date_columns(table: Table) -> list[Column]:
    # In a wide table the dates are at one side, and a ticker such as T is no heading for them.
    sides = table.columns if len(table.columns) <= 60 else [*table.columns[:4], table.columns[-1]]
    written = [column for column in sides if holds_dates(column)]
    is_enough = any(says(column, MAIN_DATE) for column in written)
    numbered = [] if is_enough else [c for c in sides if c not in written and (not written or says(c, MAIN_DATE))]
    return [*written, *(column for column in numbered if holds_date_numbers(table, column))]


def main_date(table: Table) -> Column | None:
    found = date_columns(table)
    return min(found, key=lambda column: (_is_constant(column), not says(column, MAIN_DATE)), default=None)


def time_columns(table: Table) -> list[Column]:
    """All that tell the time, and so hold no values."""
    dates = date_columns(table)
    return [*dates, *(part for column in dates for part in (_clock_of(table, column), *_parts(table, column)) if part)]


def _times_and_offsets(
    table: Table, column: Column, dayfirst: bool | None, *, needs_zones: bool = False
) -> tuple[np.ndarray, np.ndarray | None]:
    offsets = None
    if pa.types.is_timestamp(column.cells.type):
        stamps = pd.DatetimeIndex(column.cells.to_pandas()).as_unit("us")
        times = stamps.tz_localize(None).to_numpy()
        offsets = times - stamps.tz_convert(None).to_numpy() if stamps.tz else None
    elif holds_dates(column):
        times, offsets = text_dates(table, column, dayfirst, needs_zones=needs_zones)
    else:
        times = _number_dates(table, column, dayfirst)
    if clock := _clock_of(table, column):
        times = times + clock_times(table, clock, _clock_text(table, clock))
    return times, offsets


def times_in_zone(table: Table, column: Column, dayfirst: bool | None, zone: tzinfo) -> np.ndarray:
    """As a clock in that zone showed them. One that names no zone stays as it is, and so does a bare day."""
    times, offsets = _times_and_offsets(table, column, dayfirst, needs_zones=True)
    if offsets is None:
        if holds_dates(column) or _form_of(numbers(table, column).values) != "epoch":
            return times
        offsets = np.zeros(len(times), "m8[s]")  # The time since 1970 is in UTC.
    moved = pd.DatetimeIndex(times - offsets, tz=UTC).tz_convert(zone).tz_localize(None).to_numpy()
    return np.where(np.isnat(offsets) | (times == times.astype("M8[D]")), times, moved)


def times_of(table: Table, column: Column, dayfirst: bool | None) -> np.ndarray:
    """With no zone, as the local clock showed them. NaT where a row has no date."""
    times, offsets = _times_and_offsets(table, column, dayfirst)
    if offsets is None:
        return times
    universal: np.ndarray = times - np.where(np.isnat(offsets), np.timedelta64(0, "m"), offsets)
    if repeats_an_hour := len(distinct(universal)) > len(distinct(times)):
        table.note("The times are in UTC, because the local clock repeats an hour.")
    # Bars that turn at midnight in UTC, shown on a clock that has summer time, are those of UTC's days.
    if repeats_an_hour or (_clocks(universal) == {0} and len(_clocks(times)) > 1):
        table.utc_offsets.add(0)
        return universal
    table.utc_offsets.update(distinct(offsets[~np.isnat(times - offsets)]).astype("m8[m]").astype(int).tolist())
    return times


def bar_times(times: np.ndarray) -> np.ndarray:
    """A bar of a day or more is known by its date alone."""
    known = times[~np.isnat(times)]
    if is_intraday(known):
        return times
    # London's midnight is 23:00 in UTC for half of the year.
    is_london = _clocks(known) == {0, 23}
    return np.asarray((times + np.timedelta64(int(is_london), "h")).astype("M8[D]"), "M8[us]")


def _clocks(times: np.ndarray) -> set[float]:
    known = times[~np.isnat(times)]
    return set(distinct(known - known.astype("M8[D]")) / np.timedelta64(1, "h"))


def _share(column: Column, pattern: str) -> float:
    present = column.cells.take(spread(len(column.cells), 200))
    present = present.filter(~matches(present, MISSING))
    return float(matches(present, pattern).mean()) if len(present) else 0


def holds_dates(column: Column) -> bool:
    return _share(column, DATE_TEXT) >= 0.5 if column.is_text else bool(pa.types.is_timestamp(column.cells.type))


def _is_constant(column: Column) -> bool:
    return len(column.cells.unique()) == 1


def holds_date_numbers(table: Table, column: Column, *, is_named: bool = False) -> bool:
    is_named = is_named or (says(column, DATE) and not column.is_ticker and role(column) in _DATE_ROLES)
    is_outer = column is table.columns[0] or (
        column is table.columns[-1] and not column.labels and bool(table.columns[0].labels)
    )
    is_index = is_outer and len(table.columns) > 1 and role(column) in (Role.UNKNOWN, Role.ASIDE)
    if not (is_named or is_index) or not is_numeric(column):
        return False
    sample = column.cells.take(spread(len(table), 200)).cast("string").to_pandas().str.replace(",", ".")
    values = pd.to_numeric(sample, errors="coerce").dropna().to_numpy(float)
    values = values[np.isfinite(values)]
    if not len(values) or not (form := _form(values)):
        return False
    if is_named or form == "packed":
        return is_named
    is_ordered = pd.Index(values).is_monotonic_increasing or pd.Index(values).is_monotonic_decreasing
    is_calendar = (
        form in ("day", "month") and np.isin(values // (100 if form == "day" else 1) % 100, range(1, 13)).all()
    )
    is_index = not column.labels or says(column, r"^(index|unnamed 0|0)$")
    return bool((values % 1 == 0).all() and (is_calendar or (is_ordered and (is_index or form == "epoch"))))


def _form(values: np.ndarray) -> str | None:
    low, middle, high = np.quantile(values, [0, 0.5, 1], method="nearest")
    for form, scale in (("year", 1), ("month", 1e2), ("day", 1e4), ("minute", 1e8), ("second", 1e10)):
        is_calendar = scale == 1 or np.isin(values // (scale / 100) % 100, range(1, 13)).mean() > 0.9
        if 1700 * scale <= middle < 2100 * scale and low >= 1000 * scale and is_calendar:
            return form
    if low >= 3000 and high < 80000 and middle > 10000:
        return "serial"
    if low >= 1e4 and high < 32e6 and not (values % 1).any():
        return "packed"
    return "epoch" if 1e8 <= max(high, -low) < 5e18 else None


def _form_of(values: np.ndarray) -> str | None:
    known = values[np.isfinite(values)]
    return _form(known[spread(len(known), 200)])


def _number_dates(table: Table, column: Column, dayfirst: bool | None) -> np.ndarray:
    values = numbers(table, column).values
    known = np.isfinite(values)
    form = _form_of(values)
    values = np.where(known, values, 0)
    whole = values.astype(np.int64)
    if form == "serial":
        table.note(f"Took the numbers in {column.name!r} for Excel's dates.")
        times = _EXCEL_EPOCH + np.round(values * 86400).astype("m8[s]")
    elif form == "epoch":
        per_second = next((scale for scale in (1, 1e3, 1e6) if np.abs(values).max() < 1e10 * scale), 1e9)
        times = np.round(values * (1e6 / per_second)).astype("M8[us]")
    elif form == "packed":
        # As 240131 and 31012024 are.
        scale = 10**4 if whole.max() >= 10**6 else 100
        texts = [f"{n // scale // 100:02}/{n // scale % 100:02}/{n % scale:02}" if n else "" for n in whole.tolist()]
        times = text_dates(table, replace(column, cells=pa.array(texts)), dayfirst)[0]
    elif form == "year":
        times = _years(table, column, values)
    elif form == "month":
        times = calendar_days(whole // 100, whole % 100, 1)
    else:
        day, clock = np.divmod(whole * {"minute": 100, "second": 1}.get(str(form), 10**6), 10**6)
        seconds = clock // 10000 * 3600 + clock // 100 % 100 * 60 + clock % 100
        times = calendar_days(day // 10000, day // 100 % 100, day % 100) + seconds.astype("m8[s]")
    if (wrong := known & np.isnat(times)).any():
        row = int(wrong.argmax())
        raise table.error(f"{column.shown(row)} in {column.name!r} is not a date. Mend it, or remove the row.", row)
    return np.where(known, times, np.datetime64("NaT"))


def _years(table: Table, column: Column, values: np.ndarray) -> np.ndarray:
    """Alone, with columns for the month and day, or with the month for a fraction, as in Shiller's 1871.01."""
    month, day = (_part_numbers(table, part) if part else 1 for part in _parts(table, column))
    if (fractions := values % 1).any():
        month = np.round(fractions * 100 if fractions.max() < 0.125 else np.floor(fractions * 12 + 0.1) + 1).astype(int)
    return calendar_days(values.astype(int), month, day)


def _parts(table: Table, column: Column) -> list[Column | None]:
    others = table.columns if says(column, r"^(year|jahr|annee|yr)$") else []
    return [next((other for other in others if says(other, pattern)), None) for pattern in (_MONTH, _DAY)]


def _part_numbers(table: Table, column: Column) -> np.ndarray:
    if is_numeric(column):
        return np.asarray(np.nan_to_num(numbers(table, column).values).astype(int))
    return np.array([month_named(words(text)) or 0 for text in column.cells.to_pylist()])


def _clock_of(table: Table, column: Column) -> Column | None:
    """The time of day, where it has its own column: the next one, or one that is headed so."""
    after = [other for other in table.columns if other.number == column.number + 1]
    for other in [*after, *(other for other in table.columns[:20] if says(other, r"^(time|uhrzeit|zeit|heure|hora)$"))]:
        if other.is_text and _share(other, CLOCK) > 0.5:
            return other
        if other is not column and says(other, "^time$") and is_numeric(other):
            text = replace(other, cells=other.cells.cast("string"))
            return other if _share(text, r"^\d{1,6}$") == 1 else None
    return None


def _clock_text(table: Table, clock: Column) -> pa.Array:
    if not is_numeric(clock):
        return clock.cells
    digits = clock.cells.cast("string")
    return pc.utf8_lpad(digits, 6 if pc.max(pc.utf8_length(digits)).as_py() > 4 else 4, "0")
