"""Headlines in CSV, JSON or JSON Lines: a row for each."""

import re
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

from hmas.engines.events.sources.cleaning import first_sentence, times_in, without_markup
from hmas.engines.events.sources.model import EventSource, Item, Origin
from hmas.engines.market.headings import plain
from hmas.harness.errors import InputError
from hmas.harness.tables import read_rows
from hmas.harness.tables.model import quoted

TITLE = ("title", "headline", "headlines", "news", "newstitle", "articletitle", "subject")
TEXT = ("text", "body", "content", "summary", "description", "article", "abstract", "tweet", "message", "sentence")
HAPPENED = (
    *("happened", "happenedat", "published", "publishedat", "publishedutc", "publisheddate", "publishdate", "pubdate"),
    *("timepublished", "datetime", "timestamp", "date", "createdat", "created", "day", "start", "time"),
)
PUBLISHER = ("publisher", "source", "sourcename", "outlet", "provider", "site", "domain")
ASSETS = (
    "assets",
    "asset",
    "tickers",
    "ticker",
    "symbols",
    "symbol",
    "stock",
    "pair",
    "instrument",
    "related",
    "relatedtickers",
    "tickersentiment",
)
_AVAILABLE = ("seen", "seenat", "firstseen", "firstseenat", "available", "availableat", "receivedat", "crawldate")
_LISTS = ("articles", "feed", "results", "data", "news", "items")
_NO_SYMBOL = {"", "NAN", "N/A", "NA", "NONE", "NULL", "-"}
_URL = ("url", "link", "articleurl", "sourceurl")

Values = dict[str, Any]


def symbols_in(value: object) -> tuple[str, ...]:
    """Of a list, or of its text: `AAPL, MSFT` or `['AAPL']`."""
    parts = map(_words, value) if isinstance(value, list) else re.split(r"[,;|]", _words(value))
    symbols = (each for part in parts for each in (part.split() if re.fullmatch(r"[A-Z$ ]+", part) else [part]))
    bare = (re.sub(r"^(?:NYSE|NASDAQ|AMEX|FOREX|CRYPTO): ?", "", each.strip(" \t[]'\"$")) for each in symbols)
    return tuple(each for each in bare if each.upper() not in _NO_SYMBOL)


def _read(origin: Origin) -> Iterator[Item]:
    lines, rows = list[int](), list[Values]()
    for each in read_rows(origin.file, what="table of news"):
        for values in _unwrapped(each.values):
            lines.append(int(number[0]) if (number := re.search(r"\d+$", each.place)) else len(lines) + 1)
            rows.append(values)
    headings = dict.fromkeys(key for row in rows for key in row)
    title = (plain(origin.options.column),) if origin.options.column else TITLE
    if rows and not headings.keys() & {*title, *(() if origin.options.column else TEXT)}:
        raise InputError(
            f"{origin.name}: no column holds the headlines; there are {quoted(headings)}. Call one `title`, or name it "
            "with --column; for an index, name its values."
        )
    happened, available = (_times(origin, rows, lines, names) for names in (_dated_by(origin, headings), _AVAILABLE))
    for row, when, since in zip(rows, happened, available, strict=True):
        headline, body = (without_markup(_words(_first(row, names))) for names in (title, TEXT))
        headline, body = (headline, body * (body != headline)) if headline else first_sentence(body)
        yield Item(
            title=headline,
            text=body,
            happened=when,
            available=since,
            publisher=_words(_first(row, PUBLISHER)) or None,
            url=_words(_first(row, _URL)) or None,
            assets=symbols_in(_first(row, ASSETS)),
        )


def _unwrapped(values: Values) -> list[Values]:
    """An API wraps its articles in an object, and may wrap each one's content in another."""
    row = {plain(key): value for key, value in values.items()}
    if not row.keys() & set(TITLE):
        for name in (each for each in _LISTS if isinstance(row.get(each), list)):
            return [inner for each in row[name] if isinstance(each, dict) for inner in _unwrapped(each)]
    return _unwrapped(row.pop("content") | row) if isinstance(row.get("content"), dict) else [row]


def _dated_by(origin: Origin, headings: Collection[str]) -> tuple[str, ...]:
    if named := origin.options.date_column:
        if plain(named) not in headings:
            raise InputError(f"{origin.name}: there is no column {named!r}, only {quoted(headings)}.")
        return (plain(named),)
    others = (each for each in headings if re.search("date|time$|stamp", each) and each not in _AVAILABLE)
    return HAPPENED if set(HAPPENED) & set(headings) else tuple(others)[:1] or HAPPENED


def _times(origin: Origin, rows: list[Values], lines: list[int], names: tuple[str, ...]) -> list[date | None]:
    name = next((name for name in names if any(name in row for row in rows)), names[0])
    columns = {
        name: [_words(_first(row, tuple(each for each in names if each != "time" or each == name))) for row in rows]
    }
    if name in ("date", "day") and any(row.get("time") for row in rows):
        columns["time"] = [_words(row.get("time")) for row in rows]
    return times_in(origin, dict(columns), lines)


def _first(row: Values, names: tuple[str, ...]) -> Any:
    return next((row[name] for name in names if row.get(name) not in (None, "")), "")


def _words(value: object) -> str:
    """News APIs write a publisher or a ticker as an object."""
    if isinstance(value, dict):
        value = _first(value, ("name", "displayName", "title", "symbol", "ticker"))
    return "" if value is None else str(value).encode(errors="replace").decode().strip()


source = EventSource(recognises=lambda _: True, read=_read)
