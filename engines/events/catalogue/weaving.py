"""From items to events and their impacts, in the order in which they became known.

An archive may bring items that are earlier than some in the catalogue. Those are worked out again, and get a new
version where they differ, so the order of ingesting does not matter.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from hmas.engines.events.catalogue.memory import MOST_REMEMBERED, REMEMBERED, Kinship, Memory, Report
from hmas.engines.events.digest.embedding import vector_in, wording_of
from hmas.engines.events.digest.reading import Link
from hmas.engines.events.settings import EventSettings
from hmas.harness.store.chain import timestamp
from hmas.harness.store.store import Record, Store

FOLLOW, FADE = "follow", "fade"

_LEAST = 0.25
"""Of a surprise that is followed, and of a stale sentiment that is faded."""
_UNWOVEN = (
    "SELECT min(known), max(known) FROM event_items WHERE id > (SELECT coalesce(max(item), 0) FROM event_reports)"
)
_ITEMS = """
    SELECT i.id, known, publisher, url, title, substr(text, 1, 1500) AS text, topic, channel, d.sentiment, d.surprise,
        links, embedder, vector
    FROM event_items i JOIN event_readings d ON d.item = i.id WHERE known >= ? ORDER BY known, happened, key"""
_EARLIEST_NEEDED = "SELECT known FROM event_items WHERE known < ? ORDER BY known DESC LIMIT 1 OFFSET ?"

Row = dict[str, Any]


@dataclass
class Woven:
    events: int = 0
    copies: int = 0
    revised: int = 0
    items: set[int] = field(default_factory=set)
    """Those with a new impact."""


def weave(store: Store, settings: EventSettings) -> Woven:
    """All or nothing, so that a run which is stopped leaves its items to the next."""
    first, last = store.rows(_UNWOVEN)[0]
    woven, records, memory, events = Woven(), list[Record](), Memory(settings.same_story), dict[int, Report]()
    if first is None:
        return woven
    # Twice as far back as is remembered: a remembered report's event began before it.
    since = timestamp(datetime.fromisoformat(first) - 2 * REMEMBERED)
    since = max([since, *(known for (known,) in store.rows(_EARLIEST_NEEDED, [first, 2 * MOST_REMEMBERED]))])
    last_change = datetime.fromisoformat(last)
    for row in store.database.each(_ITEMS, [since]):
        report, (version, stored) = _report(row), _stored(store, row["id"])
        if report.known - last_change > REMEMBERED:
            break
        if stored and row["known"] < first:
            report.event, report.voice = stored[0]["event"], stored[0]["voice"]
            _join(report, events.get(report.event))
            report.impacts += (each | {"voice": report.voice} for each in stored[1:])
        elif (rows := list(_worked_out(report, memory))) != stored:
            records += _records(report, version + 1, rows, settings.horizon)
            last_change = max(last_change, report.known)
            woven.revised += bool(stored)
            woven.events += (report.event == report.item) - bool(stored and stored[0]["event"] == report.item)
            woven.copies += rows[0]["is_copy"] - (stored[0]["is_copy"] if stored else 0)
            woven.items.update([report.item] * (len(rows) > 1))
        if report.event == report.item:
            events[report.item] = report
        memory.add(report)
    store.append_all(records)
    return woven


def _report(row: sqlite3.Row) -> Report:
    return Report(
        **{name: row[name] for name in ("publisher", "url", "title", "text", "topic", "channel", "embedder")},
        item=row["id"],
        known=datetime.fromisoformat(row["known"]),
        wording=wording_of(row["title"]),
        sentiment=row["sentiment"],
        surprise=row["surprise"],
        links={asset: Link(*link) for asset, link in json.loads(row["links"]).items()},
        vector=vector_in(row["vector"]),
    )


def _stored(store: Store, item: int) -> tuple[int, list[Row]]:
    numbers = "relevance, sentiment, surprise, novelty"
    latest = store.rows(
        f"SELECT version, event, voice, is_copy, {numbers} FROM event_reports WHERE item = ? ORDER "
        "BY version DESC LIMIT 1",
        [item],
    )
    if not latest:
        return 0, []
    version = (report := dict(latest[0])).pop("version")
    impacts = store.rows(
        f"SELECT asset, {numbers}, stance, direction, corroborates FROM event_impacts WHERE item = ? AND "
        "version = ? ORDER BY id",
        [item, version],
    )
    return version, [report, *map(dict, impacts)]


def _join(report: Report, earlier: Report | None) -> None:
    report.began, report.impacts = (earlier.began, earlier.impacts) if earlier else (report.known, [])


def _worked_out(report: Report, memory: Memory) -> Iterator[Row]:
    """The report's own row, and then its impacts: a first on an asset, or another voice for one that predicts."""
    kin = memory.kinship(report)
    report.event, report.voice = kin.earlier.event if kin.earlier else report.item, kin.voice
    _join(report, kin.earlier)

    def numbers(subject: str) -> Row:
        sentiment = report.sentiment_on(subject)
        surprise = sentiment - memory.expectation(report, subject) if report.surprise is None else report.surprise
        relevance = report.links[subject].relevance if report.links else 0.0
        surprise = round(min(max(surprise, -1), 1), 4)
        return {"relevance": relevance, "sentiment": sentiment, "surprise": surprise, "novelty": kin.novelty}

    yield {"event": report.event, "voice": kin.voice, "is_copy": int(kin.is_copy), **numbers(report.subjects[0])}
    for asset in report.links:
        if impact := _impact(numbers(asset), [each for each in report.impacts if each["asset"] == asset], kin):
            report.impacts.append(impact | {"asset": asset, "voice": kin.voice})
            yield impact | {"asset": asset}


def _impact(numbers: Row, earlier: list[Row], kin: Kinship) -> Row | None:
    if first := next((each for each in earlier if each["direction"]), None):
        is_new = kin.voice not in (each["voice"] for each in earlier if each["direction"])
        if not is_new or numbers["sentiment"] * first["sentiment"] <= 0:
            return None
        return numbers | {name: first[name] for name in ("surprise", "stance", "direction")} | {"corroborates": 1}
    stance = _stance(numbers["sentiment"], numbers["surprise"], is_stale=kin.is_stale)
    if earlier and (kin.is_copy or not stance or earlier[0]["sentiment"]):
        return None
    direction = int(np.sign(numbers["sentiment"])) * {FOLLOW: 1, FADE: -1, None: 0}[stance]
    return numbers | {"stance": stance, "direction": direction, "corroborates": 0}


def _stance(sentiment: float, surprise: float, *, is_stale: bool) -> str | None:
    if is_stale:
        return FADE if abs(sentiment) >= _LEAST else None
    return FOLLOW if abs(surprise) >= _LEAST and sentiment * surprise > 0 else None


def _records(report: Report, version: int, rows: list[Row], horizon: int) -> Iterator[Record]:
    own = {"item": report.item, "version": version}
    yield "event_reports", own | rows[0], {}
    for impact in rows[1:]:
        # A session to enter, and one to spare for a holiday.
        matures = str(np.busday_offset(report.known.date(), horizon + 2, roll="forward"))
        yield (
            "event_impacts",
            own
            | impact
            | {"horizon": horizon, "matures": matures if impact["direction"] and not impact["corroborates"] else None},
            {},
        )
