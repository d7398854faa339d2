"""A study of a file of events and a file of prices."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

import numpy as np
import pandas as pd

from hmas.engines.events.study.measuring import study_events
from hmas.engines.events.study.model import EventStudy, StudyDesign
from hmas.engines.market.headings import plain
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_panel, read_series
from hmas.engines.market.reading.files import load
from hmas.engines.market.reading.frames import text_of
from hmas.engines.market.reading.headings import SYMBOL, says
from hmas.engines.market.reading.table import Column, Table
from hmas.engines.market.reading.timeline import date_columns, holds_date_numbers, holds_dates, main_date, times_in_zone
from hmas.engines.market.series import MarketSeries, Reading
from hmas.harness.errors import InputError
from hmas.harness.text import listing

_AFTER_THE_CLOSE = {
    "amc",
    "aftermarketclose",
    "aftermarket",
    "afterclose",
    "afterhours",
    "timeafterhours",
    "postmarket",
}
_SYMBOL_HEADINGS = ("symbol", "ticker", "asset", "instrument", "pair")
_NAMES = "symbol|ticker|company|name|issuer|firm"


def study_files(
    events: Path,
    prices: Path,
    *,
    market: str | None,
    where: Sequence[str],
    date_column: str | None,
    zone: tzinfo,
    reading: ReadOptions,
    design: StudyDesign,
) -> tuple[EventStudy, Reading]:
    """`market` is a file, or else a column of the prices."""
    table = _chosen(load(events, ReadOptions(dayfirst=reading.dayfirst)), where)
    times = _times(table, date_column, reading.dayfirst, zone)
    named = table.column(*_SYMBOL_HEADINGS)
    symbols = _words(named) if named and not reading.column else None
    returns, read = _returns(prices, reading, symbols)
    if symbols and not set(symbols) & set(returns):
        if len(set(symbols)) > 1 or len(returns.columns) > 1:
            raise table.error(
                f"it names {listing(dict.fromkeys(symbols))}, and {prices} has {listing(map(str, returns))}. Give "
                "the prices of those, or one series by --column."
            )
        table.note(f"The events name {symbols[0]}, and are measured on the one series of {prices.name}.")
        symbols = None
    elif symbols and (unpriced := [each for each in dict.fromkeys(symbols) if each not in returns]):
        table.note(f"{prices.name} has no prices of {listing(unpriced)}.")
    index = None
    if market:
        is_a_file = Path(market).is_file() or market.lower().endswith((".csv", ".parquet", ".xlsx", ".json", ".gz"))
        options = ReadOptions(dayfirst=reading.dayfirst) if is_a_file else replace(reading, column=market)
        index = _returns_of(read_series(market if is_a_file else prices, options))
    study = study_events(times, returns, symbols=symbols, market=index, design=design)
    return replace(study, notes=(*table.notes, *study.notes)), read


def _words(column: Column) -> list[str]:
    return [text_of(cell).strip() for cell in column.cells.to_pylist()]


def _column(table: Table, name: str) -> Column:
    if found := table.column(name):
        return found
    raise table.error(f"there is no column {name!r}, only {listing((each.name for each in table.columns), most=12)}.")


def _chosen(table: Table, conditions: Sequence[str]) -> Table:
    for condition in conditions:
        name, equals, wanted = condition.partition("=")
        if not equals:
            raise InputError(f"--where {condition!r}: write COLUMN=VALUE.")
        values = _words(_column(table, name))
        if not (is_wanted := np.array([each.casefold() == wanted.strip().casefold() for each in values])).any():
            raise table.error(f"no row has {condition}. That column has: {listing(dict.fromkeys(values))}.")
        table = table.take(is_wanted)
    return table


def _times(table: Table, name: str | None, dayfirst: bool | None, zone: tzinfo) -> pd.DatetimeIndex:
    column = _column(table, name) if name else main_date(table)
    if column is None or not (holds_dates(column) or holds_date_numbers(table, column, is_named=bool(name))):
        raise table.error("no dates were found. Give each event one such as 2024-03-20, or 2024-03-20 14:00.")
    if not name and len(date_columns(table)) > 1:
        table.note(f"Took the events' times from {column.name!r}. --date-column picks another.")
    times = pd.DatetimeIndex(times_in_zone(table, column, dayfirst, zone))
    if times.hasnans:
        raise table.error("the event has no date. Give it one, or remove the row.", int(times.isna().argmax()))
    if all(re.fullmatch(r"\d{4}[-/]?\d\d|\d\d?[-/]\d{4}|[A-Za-z]+[- ]\d{4}", each) for each in _words(column)):
        raise table.error("the dates are months. Give each event its day.")
    # AMC is also a company.
    for other in (each for each in table.columns if each.is_text and not says(each, f"{SYMBOL}|{_NAMES}")):
        if (is_late := np.array([plain(each) in _AFTER_THE_CLOSE for each in _words(other)])).any():
            table.note(f"By {other.name!r}, {is_late.sum():,} events came after the close.")
            times = times.where(~is_late, times.normalize() + pd.Timedelta(hours=23, minutes=59))
    return times


def _returns(prices: Path, reading: ReadOptions, symbols: Sequence[str] | None) -> tuple[pd.DataFrame, Reading]:
    if symbols is None:
        series = read_series(prices, reading)
        return _returns_of(series).to_frame(series.reading.column or prices.stem), series.reading
    panel, spellings = read_panel(prices, reading), {plain(symbol): symbol for symbol in symbols}
    return panel.returns.rename(
        columns=lambda name: name if name in symbols else spellings.get(plain(name), name)
    ), panel.reading


def _returns_of(series: MarketSeries) -> "pd.Series[float]":
    if series.returns is None:
        raise InputError(f"{series.reading.source} holds {series.reading.kind}. Give prices or returns.")
    return series.returns
