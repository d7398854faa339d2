"""A macro or uncertainty index: each value is an item, and its surprise is its distance from what was expected."""

import itertools
import re
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from hmas.engines.events.sources.cleaning import day_or_time
from hmas.engines.events.sources.model import EventSource, Item, Origin
from hmas.engines.events.sources.table import TEXT, TITLE
from hmas.engines.market.headings import plain
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading.files import load
from hmas.engines.market.reading.numbers import is_numeric, numbers
from hmas.engines.market.reading.table import Column, Table
from hmas.engines.market.reading.timeline import date_columns, main_date, time_columns, times_in_zone, times_of
from hmas.harness.errors import InputError
from hmas.harness.tables.model import quoted

_KNOWN = (
    (r"gpr|geopolit", "conflict", "bad"),
    (r"vix|uncertain|(?:us|g)?epu|volatil|stress|fear|news.?based|daily.?policy", "uncertainty", "bad"),
    (r"cpi|pce|ppi|inflation", "inflation", "bad"),
    (r"spread|baa|oas\b|default|baml", "credit", "bad"),
    (r"fed.?funds|policy.?rate|dff\b", "rates", "bad"),
    (r"unemploy|unrate|claims|jobless|icsa", "economy", "bad"),
    (r"gdp|payroll|payems|pmi|ism\b|retail|production|indpro|confidence|sentiment|umcsent", "economy", "good"),
)
"""By the start of a word in the name: the topic, and what a rise means for the market."""
_EXPECTED = ("expected", "forecast", "consensus", "estimate", "survey")
_RELEASED = ("released", "releasedate", "realtimestart", "vintage", "available")
_VALUES = ("actual", "value", "close", "index")
_MEMORY, _FEWEST = 60, 12
_WHOLE_SURPRISE, _ORDINARY = 4, 2
"""In standard deviations."""


def _recognises(origin: Origin) -> bool:
    if origin.options.rising:
        return True
    try:
        table = load(origin.file, ReadOptions(dayfirst=origin.options.dayfirst))
    except InputError:
        return False
    if origin.options.column:
        return (named := table.column(origin.options.column)) is not None and is_numeric(named)
    times = time_columns(table)
    has_words = any(plain(column.name) in (*TITLE, *TEXT) for column in table.columns)
    return bool(times) and not has_words and all(column in times or is_numeric(column) for column in table.columns)


def _read(origin: Origin) -> Iterator[Item]:
    table = load(origin.file, ReadOptions(column=origin.options.column, dayfirst=origin.options.dayfirst))
    column = _column(origin, table)
    name = Path(origin.name).name.partition(".")[0] if plain(column.name) in _VALUES else column.name
    voice, topic, sign = _meaning(origin, name)
    rows = _rows(origin, table, column)
    first = rows.drop_duplicates("period").reset_index(drop=True)
    changes = first["value"].diff()
    errors = (first["value"] - first["expected"]).fillna(changes - changes.rolling(_MEMORY, 1).mean().shift())
    deviations = (errors / errors.rolling(_MEMORY, _FEWEST).std().shift()).replace([np.inf, -np.inf], np.nan).fillna(0)
    surprises = (sign * deviations / _WHOLE_SURPRISE).clip(-1, 1).where(deviations.abs() >= _ORDINARY, 0)
    origin.notes.append(
        f"{origin.name}: the first value is only a start, and the next {_FEWEST} only set the scale of a surprise."
    )
    lag = _lag(origin, first["period"]) if first["released"].isna().any() else timedelta()
    for row, before, surprise in list(zip(first.to_dict("records"), first["value"].shift(), surprises, strict=True))[
        1:
    ]:
        period: pd.Timestamp = row["period"]
        expected = f", against {row['expected']:.10g} expected" if pd.notna(row["expected"]) else ""
        released: date | None = day_or_time(row["released"]) or day_or_time(period + lag)
        yield Item(
            title=f"{name} was {row['value']:.10g} for {period:%Y-%m-%d}, after {before:.10g}{expected}",
            happened=day_or_time(period),
            available=released,
            publisher=voice,
            identity=f"index {name} {origin.options.assets} {period.isoformat()}",
            assets=origin.options.assets or (origin.settings.market,),
            topic=topic,
            sentiment=round(surprise, 4),
            surprise=round(surprise, 4),
        )


def _column(origin: Origin, table: Table) -> Column:
    times, wanted = time_columns(table), origin.options.column
    values = [each for each in table.columns if each not in times and plain(each.name) not in _EXPECTED]
    found = table.column(wanted) if wanted else values[0] if len(values) == 1 else table.column(*_VALUES)
    if found is None:
        raise table.error(f"name the index with --column: there are {quoted(each.name for each in values) or 'none'}.")
    return found


def _meaning(origin: Origin, name: str) -> tuple[str, str, int]:
    """Its voice, its topic, and the sign of a rise."""
    voice, topic, rising = name, "economy", origin.options.rising
    for words, (pattern, known, usual) in itertools.product((name, Path(origin.name).name), _KNOWN):
        if found := re.search(rf"\b(?:{pattern})", words.lower().replace("_", " ")):
            voice, topic, rising = found[0], known, rising or ("good" if usual == "good" else "bad")
            break
    if not rising:
        raise InputError(
            f"{origin.name} has no headlines, and is taken for an index. Is a rise in {name} good news or bad? Give "
            "--rising good or --rising bad."
        )
    origin.notes.append(f"{origin.name}: a rise in {name} is taken for {rising} news, on the topic {topic}.")
    return voice, topic, 1 if rising == "good" else -1


def _rows(origin: Origin, table: Table, column: Column) -> pd.DataFrame:
    """Of a period with several vintages, the first comes first."""
    released, expected, dayfirst = table.column(*_RELEASED), table.column(*_EXPECTED), origin.options.dayfirst
    others = [each for each in date_columns(table) if not plain(each.name).startswith("realtime") and each != released]
    if (dates := main if (main := main_date(table)) in others else next(iter(others), released)) is None:
        raise table.error("no dates were found. Give each value one such as 2024-03-20.")
    rows: pd.DataFrame = pd.DataFrame(
        {"period": times_of(table, dates, dayfirst), "value": numbers(table, column).values}
    )
    rows["expected"] = numbers(table, expected).values if expected else np.nan
    rows["released"] = times_in_zone(table, released, dayfirst, ZoneInfo(origin.settings.zone)) if released else pd.NaT
    rows = rows[rows["period"].notna() & np.isfinite(rows["value"])].sort_values(["period", "released"], kind="stable")
    if len(rows) < 2:
        raise table.error("an index needs two dated values or more.")
    if len(clashes := rows.drop_duplicates().loc[lambda each: each.duplicated(["period", "released"])]):
        raise table.error("this date has a second value. Give one index to a file.", int(clashes.index[0]))
    origin.notes.extend(table.notes)
    return pd.DataFrame(rows)


def _lag(origin: Origin, periods: "pd.Series[pd.Timestamp]") -> timedelta:
    """A month's figure is dated at its start, and comes out in the month after."""
    if origin.options.lag is not None:
        return origin.options.lag
    step = float(np.median(np.diff(periods.to_numpy()) / np.timedelta64(1, "D"))) if len(periods) > 1 else 1
    days = next(days for longest, days in ((4, 1), (20, 14), (45, 62), (135, 153), (np.inf, 550)) if step <= longest)
    origin.notes.append(f"{origin.name}: each value counts from {days} d after its date. --lag gives another delay.")
    return timedelta(days=days)


source = EventSource(recognises=_recognises, read=_read)
