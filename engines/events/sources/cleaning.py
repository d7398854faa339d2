"""Texts, publishers and dates as sources write them."""

import contextlib
import html
import re
from collections.abc import Sequence
from datetime import date, datetime, time
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]

from hmas.engines.events.sources.model import Origin
from hmas.engines.market.reading.table import Column, Table
from hmas.engines.market.reading.timeline import holds_date_numbers, holds_dates, times_in_zone
from hmas.harness.errors import InputError

_TAG = re.compile(r"</?[A-Za-z][^<>]{0,2000}>|<!--[^<>]{0,2000}-->")
_SECOND_LEVELS = {"co", "com", "org", "net", "gov", "ac"}
_DAY_IN_A_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def without_markup(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", text)).split())


def site_of(url: str | None) -> str | None:
    """`bbc.co.uk`, for any of its hosts."""
    try:
        labels = (urlsplit(url or "").hostname or "").split(".")
    except ValueError:
        return None
    is_deep = len(labels) > 2 and labels[-2] in _SECOND_LEVELS and len(labels[-1]) == 2
    return ".".join(labels if labels[-1].isdecimal() else labels[-3 if is_deep else -2 :]) or None


def day_in(name: str) -> date | None:
    with contextlib.suppress(ValueError):
        if found := _DAY_IN_A_NAME.search(name):
            return date(int(found[1]), int(found[3]), int(found[4]))
    return None


def first_sentence(text: str) -> tuple[str, str]:
    """And the rest."""
    first, *rest = re.split(r"(?<=[a-z0-9%][.!?])\s+|\n", text.strip(), maxsplit=1)
    return first, "".join(rest).strip()


def times_in(origin: Origin, columns: dict[str, Sequence[str]], lines: Sequence[int]) -> list[date | None]:
    """Of the first column, to which a second may add the time of day. Midnight stands for the day alone."""
    if not any(next(iter(columns.values()))):
        return [None] * len(lines)
    cells = [
        Column((name,), pa.array(texts, pa.string()), number) for number, (name, texts) in enumerate(columns.items(), 1)
    ]
    table = Table(source=origin.name, columns=cells, lines=np.array(lines), line_word="line", notes=origin.notes)
    filled = np.array([bool(text) for text in columns[cells[0].name]])
    table = table.take(filled)
    dates = table.columns[0]
    if not (holds_dates(dates) or holds_date_numbers(table, dates, is_named=True)):
        raise InputError(
            f"{origin.name}, {table.place(0)}: {dates.name} is {dates.shown(0)}, which is not a date. Write "
            "2024-03-20, or 2024-03-20T14:00Z."
        )
    times = iter(pd.DatetimeIndex(times_in_zone(table, dates, origin.options.dayfirst, ZoneInfo(origin.settings.zone))))
    return [day_or_time(next(times)) if is_filled else None for is_filled in filled]


def day_or_time(moment: pd.Timestamp) -> date | None:
    if pd.isna(moment):
        return None
    exact: datetime = moment.to_pydatetime(warn=False)
    return exact.date() if exact.time() == time.min else exact
