"""GDELT's exports of events (1.0 and 2.0) and of its knowledge graph (2.0), and its API's list of articles."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from hmas.engines.events.sources.cleaning import site_of, without_markup
from hmas.engines.events.sources.model import EventSource, Item, Origin
from hmas.engines.market.reading.files import contents, unpacked
from hmas.engines.market.reading.frames import text_of
from hmas.harness.errors import InputError
from hmas.harness.text import decode

_FIRST_LINE = re.compile(
    r'(?i)\d+\t\d{8}\t\d{6}\t|\d{14}-T?\d+\t\d{14}\t|GLOBALEVENTID\t|\s*\{\s*"articles"[^}]*"seendate"'
)
_GRAPH = 27
_PLACE_AND_ADDED = {57: (50, 56), 58: (50, 56), 61: (52, 59)}
"""By the number of columns."""
_VERBS = (
    *("speaks of", "appeals to", "offers to work with", "consults", "supports", "works with", "aids", "yields to"),
    *("investigates", "makes demands of", "criticises", "rejects", "threatens", "protests against"),
    *("shows force to", "cuts ties with", "coerces", "assaults", "fights", "uses mass violence on"),
)
"""For CAMEO's root codes, from 01."""
_GRAVE, _WIDELY_MENTIONED = 7, 10


def _text(origin: Origin) -> str:
    return decode(unpacked(origin.name, contents(origin.file))) or ""


def _recognises(origin: Origin) -> bool:
    is_packed = origin.head.startswith((b"PK\x03\x04", b"\x1f\x8b"))
    return bool(_FIRST_LINE.match(_text(origin) if is_packed else origin.head.decode("utf-8-sig", errors="replace")))


def _read(origin: Origin) -> Iterator[Item]:
    if (text := _text(origin)).lstrip().startswith("{"):
        yield from _articles(origin, text)
        return
    width = 0
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.upper().startswith("GLOBALEVENTID"):
            continue
        cells = line.rstrip("\r").split("\t")
        try:
            if len(cells) != (width := width or len(cells)) or width not in (_GRAPH, *_PLACE_AND_ADDED):
                raise ValueError(f"it has {len(cells)} columns")
            yield _document(cells) if width == _GRAPH else _event(cells, origin.settings.market)
        except ValueError as error:
            raise InputError(
                f"{origin.name}, line {number}: this is not a row of GDELT's events or knowledge graph ({error}). "
                "Download the export again."
            ) from None


def _event(cells: list[str], market: str) -> Item:
    """Only an article's main event, if it is grave and between countries, is taken to concern the market."""
    place, added = (cells[column] for column in _PLACE_AND_ADDED[len(cells)])
    url, scale, code = cells[-1] if len(cells) > 57 else "", float(cells[30] or 0), cells[28]
    if not -10 <= scale <= 10:
        raise ValueError(f"its Goldstein scale is {cells[30]}")
    verb = _VERBS[int(code) - 1] if code.isdecimal() and 1 <= int(code) <= len(_VERBS) else "acts on"
    is_between_countries = "" != cells[7] != cells[17] != ""
    is_grave = (
        is_between_countries and cells[25] == "1" and scale <= -_GRAVE and int(cells[31] or 0) >= _WIDELY_MENTIONED
    )
    actor, target = (name.title() or "somebody" for name in (cells[6], cells[16]))
    # A daily file of 1.0 comes out the next morning.
    available = _time(added) + timedelta(days=len(added) == 8)
    return Item(
        title=f"{actor} {verb} {target}{f' in {place}' if place else ''}",
        text=f"The article's address reads: {words}" if (words := _words_in(url)) else "",
        happened=available if added[:8] == cells[1] and len(added) > 8 else _time(cells[1]),
        available=available,
        publisher=site_of(url) or "gdelt",
        url=url or None,
        identity=f"gdelt {cells[0]}",
        assets=(market,) * is_grave,
        topic="conflict",
        sentiment=scale / 10,
    )


def _document(cells: list[str]) -> Item:
    """Rows from before late 2019 have no title, and their address stands in."""
    title = re.search(r"<PAGE_TITLE>([^<]*)", cells[26])
    return Item(
        title=without_markup(title[1]) if title else _words_in(cells[4]),
        happened=_time(cells[1]),
        publisher=site_of(cells[4]) or cells[3],
        url=cells[4],
        identity=f"gdelt {cells[0]}",
    )


def _words_in(url: str) -> str:
    slug = max(url.split("/"), key=lambda part: part.count("-")).partition(".")[0].replace("-", " ")
    return slug if slug.count(" ") > 1 else ""


def _articles(origin: Origin, text: str) -> list[Item]:
    try:
        return [
            Item(
                title=_stated(each["title"]),
                url=_stated(each["url"]),
                happened=_time(re.sub("[TZ]", "", each["seendate"])),
            )
            for each in json.loads(text, strict=False)["articles"]
        ]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{origin.name}: this is not GDELT's list of articles ({error!r}). Fetch it again.") from None


def _stated(value: object) -> str:
    if not isinstance(value, str | None):
        raise TypeError(f"{value!r:.40} is not text")
    return text_of(value)


def _time(digits: str) -> date:
    if not re.fullmatch(r"\d{8}(\d{6})?", digits):
        raise ValueError(f"{digits[:20]!r} is not a date")
    if len(digits) == 8:
        return date.fromisoformat(digits)
    return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}").replace(tzinfo=UTC)


source = EventSource(recognises=_recognises, read=_read)
