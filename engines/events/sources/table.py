"""Headlines in CSV, JSON or JSON Lines: a row for each."""

import csv
import functools
import re
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

from hmas.engines.events.sources.cleaning import first_sentence, times_in, without_markup
from hmas.engines.events.sources.model import EventSource, Item, Origin, within_the_limit
from hmas.engines.market.headings import plain
from hmas.harness.errors import InputError
from hmas.harness.tables import read_rows
from hmas.harness.tables.model import key_for, quoted
from hmas.harness.tables.reading import LARGEST_TABLE, is_json
from hmas.harness.tables.source import open_text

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

_WHAT = "table of news"
_LOOKED_AT, _TITLE_LINES = 16_000, 30
_DEEPEST = 8
_key = functools.lru_cache(maxsize=1024)(plain)

Values = dict[str, Any]


def symbols_in(value: object) -> tuple[str, ...]:
    """Of a list, or of its text: `AAPL, MSFT` or `['AAPL']`."""
    parts = map(_words, value) if isinstance(value, list) else re.split(r"[,;|]", _words(value))
    symbols = (each for part in parts for each in (part.split() if re.fullmatch(r"[A-Z$ ]+", part) else [part]))
    bare = (re.sub(r"^(?:NYSE|NASDAQ|AMEX|FOREX|CRYPTO): ?", "", each.strip(" \t[]'\"$")) for each in symbols)
    return tuple(each for each in bare if each.upper() not in _NO_SYMBOL)


def header_of(origin: Origin) -> list[str]:
    """The known headings on the line that has the most of them, so that titles above it are passed over."""
    with open_text(origin.file, what=_WHAT, limit=LARGEST_TABLE) as file:
        head = file.read(_LOOKED_AT)
    if is_json(origin.file, head):
        return []
    named = [plain(each) for each in (origin.options.column, origin.options.date_column) if each]
    known = {*TITLE, *TEXT, *HAPPENED, *PUBLISHER, *ASSETS, *_AVAILABLE, *_URL, *named}
    splits = (
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        for line in head.split("\n")[:_TITLE_LINES]
        for delimiter in ",;\t|"
    )
    # A title may be a heading too, as `News` is, but stands alone on its line.
    candidates = [([key_for(c) for c in cells if plain(c) in known], sum(map(bool, cells))) for cells in splits]
    return max((each for each in candidates if each[0]), key=lambda each: (len(each[0]), each[1] > 1), default=([], 0))[
        0
    ]


def _read(origin: Origin) -> Iterator[Item]:
    found = read_rows(origin.file, what=_WHAT, required=header_of(origin))
    placed = within_the_limit(origin, ((row.place, each) for row in found for each in _unwrapped(row.values)))
    lines, rows = [int(place.rpartition(" ")[2]) for place, _ in placed], [values for _, values in placed]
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


def _unwrapped(values: Values, depth: int = _DEEPEST) -> list[Values]:
    """An API wraps its articles in an object, and may wrap each one's content in another."""
    row = {_key(key): value for key, value in values.items()}
    if depth and row.keys().isdisjoint(TITLE):
        for name in (each for each in _LISTS if isinstance(row.get(each), list)):
            return [inner for each in row[name] if isinstance(each, dict) for inner in _unwrapped(each, depth - 1)]
    is_wrapped = depth and isinstance(row.get("content"), dict)
    return _unwrapped(row.pop("content") | row, depth - 1) if is_wrapped else [row]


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
