"""Read a universe from spells, dated lists of members, prices, or a bare list."""

import contextlib
import re
from os import PathLike
from pathlib import Path

import pandas as pd

from hmas.engines.market.headings import SYMBOL, dates_in, find, named, plain, refuse_rows, symbols_in
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_panel, read_table
from hmas.engines.market.reading.limits import check_size
from hmas.engines.market.universe.spells import Universe, spells_of
from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, read_text

_START = (
    *("start", "startdate", "datestart", "from", "fromdate", "validfrom", "added", "dateadded", "datefirstadded"),
    *("addeddate", "entry", "entrydate", "begin", "begindate", "mbrstartdt", "indate", "joined", "since", "listed"),
    *("listdate", "listingdate", "ipodate", "firstdate", "firstpricedate"),
)
_END = (
    *("end", "enddate", "dateend", "to", "todate", "validto", "thru", "until", "removed", "dateremoved", "removeddate"),
    *("exit", "exitdate", "ending", "mbrenddt", "outdate", "left", "delisted", "delistdate", "delistingdate"),
    *("delisteddate", "lastdate"),
)
_SNAPSHOT = ("date", "asof", "asofdate", "day", "month", "snapshotdate", "rebalancedate")
_TICKER = r"[\w^$][\w.:/=&^-]{0,39}"
_SEPARATORS = r"""[\s,;|"'\[\]]+"""
# Databases write an open end as 9999-12-31 or the like.
_NEVER = pd.Timestamp("2099-01-01")


def read_universe(path: str | PathLike[str], options: ReadOptions | None = None) -> Universe:
    file, place = Path(path), str(path)
    if listed := _bare_list(file):
        return _of_list(listed)
    table = read_table(file, options, whole=True).reset_index(drop=True)
    symbol, start, end = find(table, SYMBOL), find(table, _START), find(table, _END)
    dated = [heading for heading in table.select_dtypes("datetime") if heading not in (start, end)]
    if symbol and (start or end):
        if dated and not (start and end):
            raise InputError(
                f"{place}: is {dated[0]!r} when a spell {'ends' if start else 'starts'}? If so, name it "
                f"{'end' if start else 'start'}; if not, remove it."
            )
        return _of_spells(table, symbol, start, end, place)
    if symbol and not dated and not find(table, _SNAPSHOT):
        return _of_list(symbols_in(table, symbol, place).tolist())
    has_values = any(heading != symbol for heading in table.select_dtypes("number"))
    if symbol and (day := find(table, _SNAPSHOT)) and (not has_values or find(table, ("weight",))):
        return _of_snapshots(table, symbol, day, place)
    if not has_values:
        raise InputError(
            f"{place}: no universe was found among the columns {named(table)}. Name them symbol, start and end."
        )
    values = table.select_dtypes("number")
    if not symbol and len(dated) == 1 and (values.isin([0, 1]) | values.isna()).all(axis=None):
        return Universe(spells_of((values == 1).groupby(table[dated[0]]).any()), "snapshots")
    return _of_prices(read_panel(file, options).values, place)


def _bare_list(file: Path) -> list[str]:
    """One symbol to a line, or all on one. It is no table: it may have no heading, and NA and 0700 are symbols."""
    with contextlib.suppress(InputError):
        lines = read_text(file, what="universe", limit=MEGABYTE).splitlines()
        rows = [re.sub(_SEPARATORS, " ", line).split() for line in lines if not line.lstrip().startswith("#")]
        rows = [row for row in rows if row]
        words = [word for row in rows for word in row]
        are_symbols = all(re.fullmatch(_TICKER, word) for word in words)
        is_heading = len(words) > 1 and len(rows) == 1 and plain(words[0]) in (*SYMBOL, *_SNAPSHOT)
        if words and are_symbols and not is_heading and len(rows) in (1, len(words)):
            return words[1:] if plain(words[0]) in SYMBOL and words[0] not in ("ID", "RIC", "TIC") else words
    return []


def _of_list(symbols: list[str]) -> Universe:
    unknown = pd.Series(dtype="datetime64[us]")
    return Universe(pd.DataFrame({"symbol": sorted(set(symbols))}).assign(start=unknown, end=unknown), "list")


def _of_spells(table: pd.DataFrame, symbol: str, start: str | None, end: str | None, place: str) -> Universe:
    unknown = pd.Series(pd.NaT, index=table.index, dtype="datetime64[us]")
    starts, ends = (dates_in(table, heading, place) if heading else unknown for heading in (start, end))
    refuse_rows(ends < starts, place, f"{end!r} is before {start!r}. Are they swapped, or the days and months?")
    symbols = symbols_in(table, symbol, place)
    if (are_tickers := symbols.str.fullmatch(_TICKER)).mean() > 0.5:
        refuse_rows(~are_tickers & starts.isna() & ends.isna(), place, "it has no symbol or date. Remove any note")
    spells = pd.DataFrame({"symbol": symbols, "start": starts, "end": ends[ends < _NEVER]})
    return Universe(spells.drop_duplicates().sort_values(["symbol", "start"], ignore_index=True))


def _of_snapshots(table: pd.DataFrame, symbol: str, day: str, place: str) -> Universe:
    """Each date's members, a row each or joined in one cell, hold until the next date."""
    if action := find(table, ("action", "change", "event")):
        raise InputError(f"{place}: {action!r} suggests changes, not members. Give spells: symbol, start and end.")
    days = dates_in(table, day, place)
    refuse_rows(days.isna(), place, f"{day!r} is empty. Fill it in, or remove the row")
    cells = symbols_in(table, symbol, place).str.replace(r"""["'\[\]]""", "", regex=True)
    members = cells.set_axis(days).str.split(r"\s*[,;|]\s*", regex=True).explode()
    members = members[members != ""]
    check_size(place, members.index.nunique(), members.nunique())
    return Universe(
        spells_of(members.groupby([members.index, members.to_numpy()]).size().unstack().notna()), "snapshots"
    )


def _of_prices(values: pd.DataFrame, place: str) -> Universe:
    if not isinstance(values.index, pd.DatetimeIndex):
        raise InputError(f"{place}: the prices have no dates. Add them, or give the columns symbol, start and end.")
    # A halt is no exit.
    return Universe(spells_of(values.ffill().notna() & values.bfill().notna()), "prices")
