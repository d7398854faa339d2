"""RSS and Atom."""

import io
import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from hmas.engines.events.sources.cleaning import first_sentence, site_of, spelt_time, without_markup
from hmas.engines.events.sources.model import EventSource, Item, Origin
from hmas.harness.errors import InputError
from hmas.harness.text import MEGABYTE, read_text, shortened, wide_or_marked_encoding

_LARGEST = 64 * MEGABYTE


def _recognises(origin: Origin) -> bool:
    head = origin.head.decode(wide_or_marked_encoding(origin.head) or "latin-1", errors="replace")
    return bool(re.match(r"\s*<", head) and re.search(r"<(\w+:)?(rss|feed|RDF)[\s>]", head))


def _read(origin: Origin) -> Iterator[Item]:
    import feedparser

    text = read_text(origin.file, what="feed", limit=_LARGEST)
    if not re.search(r"</(\w+:)?(rss|feed|RDF)\s*>|<feed[^<>]*/>", text[-10_000:]):
        raise InputError(f"{origin.name}: the feed is cut off, or is neither RSS nor Atom. Fetch it again.")
    # As a stream: given text, feedparser would open it if it looked like an address or a path.
    content = io.BytesIO(origin.file.read_bytes())
    try:
        feed = feedparser.parse(content, resolve_relative_uris=False)
    except Exception as error:  # Its lenient parser trips over some broken feeds.
        raise InputError(f"{origin.name}: the feed is damaged ({error!r}). Fetch it again.") from error
    if feed.bozo and not isinstance(feed.bozo_exception, feedparser.ThingsNobodyCaresAboutButMe):
        origin.notes.append(f"{origin.name} is not well-formed ({feed.bozo_exception}), and was read leniently.")
    own = site_of(feed.feed.get("link")) or site_of(origin.name) or feed.feed.get("title")
    for entry in feed.entries:
        body = without_markup(
            max([entry.get("summary", ""), *(each.value for each in entry.get("content", ()))], key=len)
        )
        title, body = (title, body) if (title := _title(entry)) else first_sentence(body)
        credited, link = entry.get("source", {}), entry.get("link")
        publisher = site_of(credited.get("href") or credited.get("link")) or credited.get("title") or site_of(link)
        yield Item(
            title=title,
            text=body,
            happened=_time(origin, entry, "published") or _time(origin, entry, "updated"),
            available=_time(origin, entry, "updated"),
            publisher=publisher or own,
            url=link,
            identity=f"{own} {entry['id']}" if entry.get("id") else None,
        )


def _title(entry: Any) -> str:
    is_plain = entry.get("title_detail", {}).get("type") == "text/plain"
    return str(entry.title) if is_plain else without_markup(entry.get("title", ""))


def _time(origin: Origin, entry: Any, name: str) -> date | None:
    if not (written := dict.get(entry, name)):
        return None
    if found := spelt_time(written):
        return found
    # feedparser knows more languages, and may drop a zone. So its day is taken, at the end of the next.
    if (parts := dict.get(entry, f"{name}_parsed")) and 1900 <= parts.tm_year < 2200:
        return date(*parts[:3]) + timedelta(days=1)
    origin.notes.append(f"{origin.name}: {shortened(written, 40)!r} is not a date.")
    return None


source = EventSource(recognises=_recognises, read=_read)
