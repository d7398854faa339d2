"""A campaign's data, from its files. Whatever is wrong with it is reported at once."""

import functools
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hmas.engines.factors.campaign import Campaign
from hmas.engines.factors.data.closing import closing_warning
from hmas.engines.factors.data.dataset import Dataset, column_key
from hmas.engines.factors.data.session_stats import LAST_PRICE
from hmas.engines.factors.data.sessions import EXTRAS, Sessions
from hmas.engines.market.fundamentals import read_fundamentals
from hmas.engines.market.headings import SYMBOL, find
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.reading import read_table
from hmas.engines.market.reading.fields import UNNAMED, read_fields
from hmas.engines.market.universe import read_universe
from hmas.harness.documents import DocumentError
from hmas.harness.errors import InputError
from hmas.harness.text import listing

REPORT_PERIOD = "reportperiod"
"""The column that `fundamentals` adds: the end of the latest period that is known."""


def load_dataset(campaign: Campaign, prices: Path | None = None) -> Dataset:
    data, folder, problems = campaign.settings.data, campaign.folder, list[str]()
    if not (prices := prices or (folder / data.prices if data.prices else None)):
        raise InputError(f"{campaign.file} names no data. Set data.prices in it, or give --prices FILE.")
    options = ReadOptions(dayfirst=data.dayfirst)
    frames = _frames(prices, options, unnamed="close")
    like = functools.reduce(lambda one, other: one.align(other)[0], frames.values()).sort_index(axis=1)
    if not pd.DatetimeIndex(like.index).is_normalized:
        raise InputError(f"{prices} has intraday bars. Give daily ones, and name these as data.bars.")
    session_ends = dict[str, np.ndarray]()
    for store in data.stores:
        for name, frame in _frames(
            folder / store.path, options, unnamed=Path(store.path).name.partition(".")[0]
        ).items():
            frame = _matched(frame, like, store.path)
            problems += _merge(frames, column_key(store.prefix + name), frame, store.path)
            if name == column_key(LAST_PRICE):
                session_ends[store.path] = frame.to_numpy(float)
    for name, frame in _reported(folder / data.fundamentals, options, like) if data.fundamentals else ():
        problems += _merge(
            frames, column_key(name), _matched(frame, like, str(data.fundamentals)), str(data.fundamentals)
        )
    dataset = Dataset.of(frames, like)
    if data.universe:
        members = _matched(read_universe(folder / data.universe, options).membership(like.index), like, data.universe)
        dataset = replace(dataset, universe=members.eq(True).to_numpy())
    if data.industries:
        dataset = replace(dataset, industries=_industries(folder / data.industries, like))
    if data.bars:
        bars = {
            name: _matched(frame, like, data.bars, dates=False)
            for name, frame in _frames(folder / data.bars, options, unnamed="close").items()
        }
        dataset = replace(dataset, sessions=Sessions.of(bars, data.bars, data.hours).of_symbols(like.columns))
    warnings = []
    for source, last, remedy in _sessions_to_check(campaign, dataset, session_ends):
        try:
            warnings.append(
                closing_warning(last, dataset.as_traded("adj_close"), dataset.column("adj_close"), source, remedy)
            )
        except InputError as error:
            problems.append(str(error))
    if problems := [*problems, *_lacking(campaign, dataset)]:
        raise DocumentError(*problems)
    caveat = (
        "Survivorship could not be ruled out: there is no data.universe, so every stock counts whenever it has a price."
    )
    return replace(dataset, notes=tuple(filter(None, [*warnings, None if data.universe else caveat])))


def read_sessions(file: Path, options: ReadOptions, hours: str | None = None) -> Sessions:
    return Sessions.of(_frames(file, options, unnamed="close"), str(file), hours)


def _sessions_to_check(
    campaign: Campaign, dataset: Dataset, session_ends: dict[str, np.ndarray]
) -> Iterator[tuple[str, np.ndarray, str]]:
    """Each source, its last prices, and how to cut its hours. A label that starts a day later is out of their reach."""
    if campaign.settings.label.delay or "adjclose" not in dataset.columns:
        return
    for source, last in session_ends.items():
        yield source, last, "Build it with `session-stats --hours`, as in 09:30-16:00"
    if sessions := dataset.sessions:
        remedy = f"They are of {sessions.span}: end data.hours at the close, as in 09:30-16:00"
        yield str(campaign.settings.data.bars), sessions.last_prices(dataset.dates), remedy


def _frames(file: Path, options: ReadOptions, *, unnamed: str) -> dict[str, pd.DataFrame]:
    frames = {}
    for name, frame in read_fields(file, options).items():
        if not isinstance(frame.index, pd.DatetimeIndex):
            raise InputError(f"{file} has no dates.")
        # The bars of one stock are named by their file.
        is_alone = list(frame.columns) == [name]
        frame = frame.set_axis([file.name.partition(".")[0]], axis=1) if is_alone else frame.rename(columns=str)
        if (key := column_key(unnamed if name == UNNAMED else name)) in frames:
            raise InputError(f"{file}: two columns are both read as {key}. Rename one.")
        frames[key] = frame.set_axis(pd.DatetimeIndex(frame.index).as_unit("us"))
    return frames


def _matched(frame: pd.DataFrame, like: pd.DataFrame, source: str, *, dates: bool = True) -> pd.DataFrame:
    symbols = {symbol.upper(): symbol for symbol in like.columns}
    frame = frame.rename(columns=lambda name: name if name in like else symbols.get(name.upper(), name))
    if not frame.columns.isin(like.columns).any():
        raise InputError(f"{source}: none of its symbols ({listing(frame.columns)}) is among those of the prices.")
    return frame.reindex(index=like.index if dates else frame.index, columns=like.columns)


def _merge(frames: dict[str, pd.DataFrame], name: str, frame: pd.DataFrame, source: str) -> list[str]:
    """Two sources may share a column only where at most one has a value."""
    earlier = frames[name].reindex_like(frame) if name in frames else frame * np.nan
    frames[name] = earlier.fillna(frame)
    if not len(both := np.argwhere((earlier.notna() & frame.notna()).to_numpy())):
        return []
    row, column = both[0]
    return [
        f"{source}: another source also has {name} for {frame.columns[column]} on "
        f"{frame.index[row]:%Y-%m-%d}. Give the store a prefix"
    ]


def _reported(file: Path, options: ReadOptions, like: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    known = read_fundamentals(file, options)
    for name in known.facts["field"].unique():
        yield name, known.panel(name, like.index)
    ends = known.facts.assign(
        field=REPORT_PERIOD, value=(known.facts["period"] - pd.Timestamp(0)).dt.days.astype(float)
    )
    yield REPORT_PERIOD, replace(known, facts=ends).panel(REPORT_PERIOD, like.index)


def _industries(file: Path, like: pd.DataFrame) -> np.ndarray:
    table = read_table(file, whole=True)
    symbol = find(table, SYMBOL)
    others = [name for name in table.columns if name != symbol]
    group = find(table, ("industry", "sector", "gicssector", "group")) or (others[0] if len(others) == 1 else None)
    if not (symbol and group):
        raise InputError(f"{file} needs the columns `symbol` and `industry`.")
    industries = dict[str, str]()
    for name, written in table[[symbol, group]].dropna().astype(str).itertuples(index=False):
        # Two spellings would split an industry, and each part would be neutralised by itself.
        industry = column_key(unicodedata.normalize("NFKC", written))
        if industries.setdefault(name.upper(), industry) != industry:
            raise InputError(f"{file}: {name} has more than one industry. Keep one row for each symbol.")
    return np.asarray(pd.factorize(_matched(pd.DataFrame([industries]), like, str(file), dates=False).iloc[0])[0])


def _lacking(campaign: Campaign, dataset: Dataset) -> Iterator[str]:
    settings = campaign.settings
    wanted = {"label.column": settings.label.column} | ({"data.size": settings.data.size} if settings.data.size else {})
    for field in (each for each in campaign.vocabulary.fields.values() if each.column):
        column, lags = str(field.column), field.family.period_lag
        if not field.is_intraday:
            wanted[f"field {field.name}"] = column
        elif not dataset.sessions:
            yield f"field {field.name}: it is intraday, and {campaign.file.name} has no data.bars"
        elif column_key(column) not in (*dataset.sessions.frames, *EXTRAS):
            yield (
                f"field {field.name}: the bars have no column {column!r}. They have: "
                f"{listing(dataset.sessions.frames, most=12)}"
            )
        stored = (lags.column.replace("{column}", column).replace("{k}", str(k)) for k in lags.k) if lags else ()
        if lags and not all(column_key(name) in dataset.columns for name in stored):
            wanted[f"the period_lag of {field.family.name}"] = lags.period.key
    for user, column in wanted.items():
        if column_key(column) not in dataset.columns:
            yield f"{user}: the data has no column {column!r}. It has: {listing(sorted(dataset.columns), most=20)}"
