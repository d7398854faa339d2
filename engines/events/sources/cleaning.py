"""Texts, publishers and dates as sources write them."""

import contextlib
import html
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa  # type: ignore[import-untyped]

from hmas.engines.events.sources.model import Origin
from hmas.engines.market.reading.table import Column, Table
from hmas.engines.market.reading.timeline import holds_date_numbers, holds_dates, times_in_zone
from hmas.engines.market.zones import parsed_time
from hmas.harness.errors import InputError

_TAGS = "a|b|i|u|s|p|br|hr|em|strong|span|div|ul|ol|li|h[1-6]|table|tbody|t[rdh]|img|font|sup|sub|fig\\w+|blockquote"
_TAG = re.compile(rf"(?i)</\w{{1,20}}>|<(?:{_TAGS}) ?/?>|<\w{{1,20}}\s+[\w:-]+=[^<>]{{0,2000}}>|<!--[^<>]{{0,2000}}-->")
_SECOND_LEVELS = {"co", "com", "org", "net", "gov", "ac"}
_DAY_IN_A_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def without_markup(text: str) -> str:
    # html.unescape fails on a character's number that is too long for `int`.
    return " ".join(html.unescape(re.sub(r"&#\d{20,};?", " ", _TAG.sub(" ", text))).split())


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


def spelt_time(text: str) -> date | None:
    """Of a date that names its month or begins with its year. In an unknown zone, it is the next day."""
    from dateutil import parser

    text = text[:100]
    if not re.search(r"^\d{4}|[A-Za-z]{3}.*\d{4}", text) or len(re.findall(r"\d", text)) < 5:
        return None
    try:
        try:
            moment = parsed_time(text)
        except LookupError:
            return parser.parse(text, ignoretz=True).date() + timedelta(days=1)
    except (ValueError, ArithmeticError):
        return None
    return None if moment.year < 1900 else moment if re.search(r":|T\d", text) else moment.date()


def times_in(origin: Origin, columns: dict[str, Sequence[str]], lines: Sequence[int]) -> list[date | None]:
    """Of the first column, to which a second may add the time of day. Midnight stands for the day alone."""
    texts, found = next(iter(columns.values())), dict[int, date | None]()
    cells = [
        Column((name,), pa.array(each, pa.string()), number) for number, (name, each) in enumerate(columns.items(), 1)
    ]
    table = Table(source=origin.name, columns=cells, lines=np.array(lines), line_word="line", notes=origin.notes)
    # A column is read either as numbers or as text, and joined files may have both.
    for is_a_number in (False, True):
        if rows := [row for row, text in enumerate(texts) if text and text.isdecimal() == is_a_number]:
            try:
                found |= zip(rows, _times_of(origin, table.take(np.array(rows))), strict=True)
            except InputError:
                if len(columns) > 1 or not all(spelt := [spelt_time(texts[row]) for row in rows]):
                    raise
                found |= zip(rows, spelt, strict=True)
    return [found.get(row) for row in range(len(lines))]


def _times_of(origin: Origin, table: Table) -> list[date | None]:
    dates = table.columns[0]
    if not (holds_dates(dates) or holds_date_numbers(table, dates, is_named=True)):
        raise InputError(
            f"{origin.name}, {table.place(0)}: {dates.name} is {dates.shown(0)}, which is not a date. Write "
            "2024-03-20, or 2024-03-20T14:00Z."
        )
    times = times_in_zone(table, dates, origin.options.dayfirst, ZoneInfo(origin.settings.zone))
    return [day_or_time(each) for each in pd.DatetimeIndex(times)]


def day_or_time(moment: pd.Timestamp) -> date | None:
    if pd.isna(moment):
        return None
    exact: datetime = moment.to_pydatetime(warn=False)
    return exact.date() if exact.time() == time.min else exact
