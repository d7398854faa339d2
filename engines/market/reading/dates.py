"""Dates written as text. Whether the day or the month comes first is decided for the whole column."""

import datetime
import re

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.compute as pc  # type: ignore[import-untyped]

from hmas.engines.market.reading.frequency import frequency_of
from hmas.engines.market.reading.headings import words
from hmas.engines.market.reading.numbers import SPACES
from hmas.engines.market.reading.table import MISSING, Cells, Column, Table, matches
from hmas.engines.market.zones import written_zone

_MONTHS = (
    "jan|ene|gen", "feb|fev", "mar|mrz|mrt|maa|mae", "apr|avr|abr", "may|mai|mei|mag", "jun|juin|giu", "jul|juil|lug",
    "aug|aou|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|dic",
)  # fmt: skip
_LETTER = "[a-zÀ-ž]"
_MONTH = rf"({'|'.join(_MONTHS)}|mär|jän|fév|aoû|déc){_LETTER}{{0,7}}\.?"
DATE_TEXT = (
    rf"(?i)^({_LETTER}{{2,10}}\.?,? )?("
    r"\d{1,4}(-\d\d?-|/\d\d?/|\. ?\d\d?\. ?)\d{1,4}|\d{4} \d\d \d\d|\d{8}[T ]+\d\d|\d{4}年.*"
    rf"|(\d\d?[a-z]{{0,2}}\.?[-/ ]?(de )?|\d{{4}}[-/ ]?){_MONTH}([-/, ]*(de )?\d+)?|{_MONTH}[-/,' ]*\d+[a-z]{{0,2}}"
    r"|\d{4}[-/ ]?[MQ]\d\d?|\d{4}-W\d\d|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|Q[1-4][-/ ]?\d{2,4}|[1-4]Q ?\d{2,4}"
    r")($|[-T ,_/:.]|\d)"
)
CLOCK = r"(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]\.?m\.?)?$"

_PARTS = (
    r"(?i)^(?P<day>.*?)(?:(?:[T_:]|,?\s+(?:at )?)(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?|\d{6})"
    r"\s*(?P<zone>[a-z][a-z_/]*)?\s*(?P<offset>[-+]\d\d?:?(?:\d\d)?)?(?:\s*[\[(]?(?P<aside>[a-z][a-z_/ ]*)[\])]?)?"
    r"(?P<year> \d{4})?)?$"
)
_ORDERS = {"mdy": "month first", "dmy": "day first", "ymd": "year first"}
_NONE = (0, 0, 0)


def text_dates(
    table: Table, column: Column, dayfirst: bool | None, *, needs_zones: bool = False
) -> tuple[np.ndarray, np.ndarray | None]:
    """The times as the local clock showed them, NaT where missing; and their offsets from UTC, if they have any.

    A time with no zone has the offset NaT. So has one in an unknown zone, unless `needs_zones` refuses it.
    """
    missing = matches(column.cells, MISSING)
    cells = pc.if_else(missing, None, column.cells)
    try:
        return cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False), None
    except pa.ArrowInvalid:
        parts = pc.extract_regex(pc.replace_substring_regex(cells.fill_null(""), f"[{SPACES[1:]}\n]", " "), _PARTS)
    written = pc.binary_join_element_wise(parts.field("day"), parts.field("year"), "").dictionary_encode()
    codes = written.indices.to_numpy()
    days = _days(table, column, written.dictionary.to_pylist(), codes, dayfirst)
    times = days[codes] + clock_times(table, column, parts.field("clock"))
    offsets = _offsets(table, column, times, parts, needs_zones=needs_zones)
    return times, None if np.isnat(offsets).all() else offsets


def _offsets(table: Table, column: Column, times: np.ndarray, parts: Cells, *, needs_zones: bool) -> np.ndarray:
    written = parts.field("offset").dictionary_encode()
    distinct = np.array(list(map(_offset, written.dictionary.to_pylist())), "m8[m]")
    offsets: np.ndarray = distinct[written.indices.to_numpy()]
    for names in (parts.field(place).dictionary_encode() for place in ("zone", "aside")):
        if len(open_rows := np.flatnonzero(np.isnat(offsets))) == 0:
            break
        for code, places in pd.Series(open_rows).groupby(names.indices.to_numpy()[open_rows]):
            name, rows = names.dictionary[code].as_py().strip(), places.to_numpy()
            if zone := written_zone(name):
                local = pd.DatetimeIndex(times[rows])
                # Of an hour that comes twice, the later: nothing may be known too soon.
                zoned = local.tz_localize(zone, ambiguous=np.zeros(len(rows), bool), nonexistent="shift_forward")
                offsets[rows] = (zoned.tz_localize(None) - zoned.tz_convert(None)).to_numpy()
            elif needs_zones and re.fullmatch(r"[A-Z]{2,5}|\w+/.+", name):
                cause = f"{column.shown(rows[0])} in {column.name!r} is in an unknown zone. Write it as +05:30."
                raise table.error(cause, rows[0])
    return offsets


def clock_times(table: Table, column: Column, cells: Cells) -> np.ndarray:
    """The time since midnight."""
    coded = cells.dictionary_encode()
    codes = coded.indices.to_numpy()
    times: np.ndarray = np.array([_clock(text) for text in coded.dictionary.to_pylist()], "m8[us]")[codes]
    if np.isnat(times).any():
        row = int(np.isnat(times).argmax())
        raise table.error(f"{column.shown(row)} in {column.name!r} has no valid time of day. Mend it.", row)
    return times


def _clock(text: str) -> int | None:
    fields = [text[:2], text[2:4], text[4:]] if text.isdecimal() else re.findall(r"\d+(?:[.,]\d+)?", text)
    hour, minute, second = (float(field.replace(",", ".") or 0) for field in [*fields, "", "", ""][:3])
    if half := re.search(r"(?i)([ap])\.?m", text):
        hour = hour % 12 + 12 * (half[1] in "pP")
    return round((hour * 3600 + minute * 60 + second) * 1e6) if hour <= 24 and max(minute, second) < 61 else None


def _offset(text: str) -> int | None:
    found = re.fullmatch(r"([-+])(\d\d?):?(\d\d)?", text)
    return int(f"{found[1]}1") * (int(found[2]) * 60 + int(found[3] or 0)) if found else None


def _days(table: Table, column: Column, texts: list[str], codes: np.ndarray, dayfirst: bool | None) -> np.ndarray:
    """A day for each distinct text."""
    present = np.array([bool(text) for text in texts])
    tokens = [_tokens(text) for text in texts]
    orders = list(_ORDERS) if dayfirst is None else ["dmy" if dayfirst else "mdy"]
    fields = {order: np.array([_fields(each, order) for each in tokens]) for order in orders}
    readings = {order: _assembled(each) for order, each in fields.items()}
    faults = {order: present & np.isnat(days) for order, days in readings.items()}
    valid = {order: days for order, days in readings.items() if not faults[order].any()}
    best = min(orders, key=lambda order: faults[order].sum())
    # A slip in a column of days must not turn it into a column of years.
    is_slip = list(valid) == ["ymd"] and min(faults["mdy"].mean(), faults["dmy"].mean()) < 0.02
    if not valid or is_slip:
        best = min(orders[:2], key=lambda order: faults[order].sum())
        row = int(faults[best][codes].argmax())
        how = (
            f" with the {_ORDERS[best]}"
            if any(_fields(tokens[codes[row]], o) != _fields(tokens[codes[row]], best) for o in _ORDERS)
            else ""
        )
        raise table.error(
            f"{column.shown(row)} in {column.name!r} is not a date{how}. Mend it, or remove the row.", row
        )
    if any((days != valid[best])[present].any() for days in valid.values()):
        best = _settled(table, column, {order: days[present] for order, days in valid.items()}, texts)
    if (fields[best][present, 0] < 100).any():
        years = valid[best][present].astype("M8[Y]")
        table.note(f"Took the two-digit years to start in {years.min()}.")
    return valid[best]


def _settled(table: Table, column: Column, readings: dict[str, np.ndarray], texts: list[str]) -> str:
    """Of several readings, the only one that keeps a calendar, or else the only one in order."""
    regularity = {order: _regularity(days) for order, days in readings.items()}
    usual = [order for order in readings if order != "ymd"]
    if "ymd" in readings and regularity["ymd"] >= 0.9 and all(regularity[order] < 0.5 for order in usual):
        return "ymd"
    if len(usual) == 1 or (readings["mdy"] == readings["dmy"]).all():
        return usual[0]
    regular = [order for order in usual if regularity[order] >= 0.9]
    ordered = [order for order in usual if _is_monotonic(readings[order])]
    example = next(text for text in texts if text and len({_fields(_tokens(text), order) for order in usual}) > 1)
    if len(regular) == 1 and len(readings["mdy"]) > 3 and (regular[0] in ordered or not ordered):
        order, reason = regular[0], "only so are the dates evenly spaced"
    elif len(ordered) == 1 and len(readings["mdy"]) > 7:
        order, reason = ordered[0], "only so are the dates in order"
    elif re.fullmatch(r"\d+\.\d+\.\d+", example):
        order, reason = "dmy", "dates with dots are written so"
    else:
        raise table.error(
            f"the dates in {column.name!r}, such as {example!r}, can be read with the day or the month first. "
            "Give --dayfirst or --no-dayfirst."
        )
    flag = "--no-dayfirst" if order == "dmy" else "--dayfirst"
    table.note(f"Read {example} with the {_ORDERS[order]}: {reason}. {flag} reads it the other way.")
    return order


def _regularity(days: np.ndarray) -> float:
    frequency = frequency_of(np.unique(days))
    return frequency.regularity if frequency else 0


def _is_monotonic(values: np.ndarray) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def month_named(word: str) -> int | None:
    return next((month for month, names in enumerate(_MONTHS, 1) if re.match(names, word)), None)


def _tokens(text: str) -> tuple[list[str], int | None]:
    """The numbers in a date, and the month if it is named. A quarter is its first month."""
    # pandas writes a week as its first and last days.
    text = re.sub(r"^\d{4}-\d\d-\d\d/(?=\d{4}-)", "", text)
    if quarter := re.search(r"(?i)^([1-4])Q|Q([1-4])", text):
        return re.findall(r"\d+", text.replace(quarter[0], " ")), 3 * int(quarter[1] or quarter[2]) - 2
    if week := re.fullmatch(r"([12]\d{3})-W([0-4]\d|5[0-3])", text):
        monday = datetime.date.fromisocalendar(int(week[1]), 1, 1) + datetime.timedelta(weeks=int(week[2]) - 1)
        text = monday.isoformat()
    if len(text) == 8 and text.isdecimal():
        return [text[:4], text[4:6], text[6:]], None
    named = re.findall(r"[a-z]{3,}", words(text)) if re.search(r"[^\W\d]{3}", text) else []
    return re.findall(r"[0-9]{1,9}", text), next(filter(None, map(month_named, reversed(named))), None)


def _fields(tokens: tuple[list[str], int | None], order: str) -> tuple[int, int, int]:
    """Year, month and day."""
    texts, month = tokens
    found = [int(text) for text in texts]
    is_year_first = bool(texts) and len(texts[0]) == 4
    if month and len(found) == 1:
        return found[0], month, 1
    if month and len(found) == 2:
        return (found[0], month, found[1]) if is_year_first else (found[1], month, found[0])
    if len(found) == 2 and 4 in map(len, texts):
        return (found[0], found[1], 1) if is_year_first else (found[1], found[0], 1)
    if len(found) != 3:
        return _NONE
    order = "ymd" if is_year_first else order
    return found[order.index("y")], found[order.index("m")], found[order.index("d")]


def _assembled(fields: np.ndarray) -> np.ndarray:
    year, month, day = fields.T.copy()
    short = (year < 100) & (month > 0)
    if short.any():
        year[short] = _full_years(year[short])
    return calendar_days(year, month, day)


def calendar_days(year: np.ndarray, month: np.ndarray | int, day: np.ndarray | int) -> np.ndarray:
    """NaT where there is no such day."""
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
    exists = (month >= 1) & (month <= 12) & (year > 1677) & (year < 2262) & (days.astype("M8[M]") == months)
    return np.asarray(np.where(exists, days, np.datetime64("NaT")), "M8[us]")


def _full_years(years: np.ndarray) -> np.ndarray:
    """Years in order run on across a century's end, and start in the past."""
    today = datetime.date.today().year
    running = np.unwrap(years, period=100)
    if not _is_monotonic(running):
        return np.asarray(today + 1 - (today + 1 - years) % 100)
    full: np.ndarray = running + 100 * min((today - running.min()) // 100, (today + 15 - running.max()) // 100)
    return full
