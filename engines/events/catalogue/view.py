"""The catalogue as it was known at one time. The fields of its records are keys of `--json`."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any, Self, TypeVar

from hmas.engines.events.digest.linking import symbol_of
from hmas.engines.events.project import Project
from hmas.harness.store.chain import timestamp
from hmas.harness.store.database import Value
from hmas.harness.store.store import Store

CONFIRMED, UNREVIEWED = "confirmed", "unreviewed"

Shape = TypeVar("Shape")

_NEVER = "9999"
_CURRENT = """
    FROM event_items i
    CROSS JOIN event_reports r ON r.item = i.id
        AND r.version = (SELECT max(version) FROM event_reports WHERE item = i.id AND at <= ?2)
    CROSS JOIN event_readings d ON d.item = i.id"""
_IMPACTS = "CROSS JOIN event_impacts m ON m.item = i.id AND m.version = r.version"
# An archive's review is dated with the archive: it saw the source, and nothing else.
_REVIEW = f"""coalesce((
    SELECT status FROM event_reviews v WHERE v.item = i.id AND v.asset = m.asset AND v.at <= ?2
        AND (v.at <= ?1 OR i.backfilled) ORDER BY v.id DESC LIMIT 1), '{UNREVIEWED}')"""
_NEWEST_FIRST = "ORDER BY known DESC, happened DESC, i.key DESC"


@dataclass(frozen=True, kw_only=True)
class StoredItem:
    id: int
    event: int
    title: str
    text: str
    url: str | None
    source: str
    publisher: str
    voice: str
    """The publisher whose words these are."""
    is_copy: bool
    happened: str
    seen: str
    known: str
    backfilled: bool
    read_by: str
    sentiments: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Impact:
    event: int
    item: int
    asset: str
    title: str
    known: str
    backfilled: bool
    topic: str
    channel: str
    voice: str
    relevance: float
    sentiment: float
    surprise: float
    novelty: float
    stance: str | None
    direction: int
    """The move that it predicts: 1, -1, or 0 for none."""
    horizon: int
    matures: str | None
    """None unless it is a prediction to be scored."""
    corroborates: bool
    """It is another voice for an earlier impact of its event."""
    publisher: str
    url: str | None
    review: str

    @property
    def type(self) -> str:
        return f"{self.topic}/{self.stance}"


@dataclass(frozen=True, kw_only=True)
class Event:
    """Its id and numbers are those of its first report."""

    id: int
    title: str
    happened: str
    known: str
    backfilled: bool
    topic: str
    channel: str
    relevance: float
    sentiment: float
    surprise: float
    novelty: float
    reports: int
    voices: tuple[str, ...]
    impacts: tuple[Impact, ...]


@dataclass(frozen=True)
class View:
    project: Project
    store: Store
    as_of: datetime
    as_recorded: bool = False
    """Only what was in the store by then, and so no archive that came later."""

    @classmethod
    def of(cls, project: Project, store: Store, as_of: date | None = None, *, as_recorded: bool = False) -> Self:
        return cls(project, store, project.moment(as_of), as_recorded)

    @property
    def recorded_by(self) -> str:
        return timestamp(self.as_of) if self.as_recorded else _NEVER

    def items(self, *, event: int | None = None, asset: str | None = None, most: int = -1) -> list[StoredItem]:
        """The newest first, as are events and impacts."""
        columns = "i.*, event, voice, is_copy, read_by, links"
        among = "i.id IN (SELECT item FROM event_reports WHERE event = ?3) AND event = ?3" if event else "?3 IS NULL"
        rows = self._select(columns, "", f"{among} AND {_about(4)}", [event, asset and symbol_of(asset)], most)
        return [
            _record(StoredItem, row, sentiments={name: link[1] for name, link in json.loads(row["links"]).items()})
            for row in rows
        ]

    def events(self, *, id: int | None = None, asset: str | None = None, most: int = -1) -> list[Event]:
        columns = "i.*, topic, channel, r.relevance, r.sentiment, r.surprise, r.novelty"
        wanted = f"event = i.id AND {'i.id = ?3' if id is not None else '?3 IS NULL'} AND {_about(4)}"
        found = []
        for row in list(self._select(columns, "", wanted, [id, asset and symbol_of(asset)], most)):
            reports = self.items(event=row["id"])
            voices, impacts = sorted({each.voice for each in reports}), self.impacts(event=row["id"])
            found.append(
                _record(
                    Event,
                    row,
                    reports=len(reports),
                    voices=tuple(voices),
                    impacts=tuple(sorted(impacts, key=lambda each: (each.known, -each.relevance, not each.sentiment))),
                )
            )
        return found

    def impacts(
        self, *, event: int | None = None, asset: str | None = None, since: datetime | None = None
    ) -> Iterator[Impact]:
        columns = f"m.*, event, voice, publisher, url, title, known, backfilled, topic, channel, {_REVIEW} AS review"
        among = "i.id IN (SELECT item FROM event_reports WHERE event = ?3) AND event = ?3" if event else "?3 IS NULL"
        wanted = f"{among} AND m.asset = coalesce(?4, m.asset) AND known > ?5"
        values = [event, asset and symbol_of(asset), timestamp(since) if since else ""]
        return (_record(Impact, row) for row in self._select(columns, _IMPACTS, wanted, values, -1))

    def _select(
        self, columns: str, joined: str, wanted: str, values: Sequence[Value], most: int
    ) -> Iterator[sqlite3.Row]:
        sql = f"SELECT {columns} {_CURRENT} {joined} WHERE known <= ?1 AND {wanted} {_NEWEST_FIRST} LIMIT {most:d}"
        return self.store.database.each(sql, [timestamp(self.as_of), self.recorded_by, *values])


def _about(place: int) -> str:
    return f"(?{place} IS NULL OR EXISTS (SELECT 1 FROM json_each(d.links) WHERE json_each.key = ?{place}))"


def _record(shape: type[Shape], row: sqlite3.Row, **others: Any) -> Shape:
    stored = (each for each in fields(shape) if each.name not in others)  # type: ignore[arg-type]
    return shape(
        **{each.name: bool(row[each.name]) if each.type is bool else row[each.name] for each in stored}, **others
    )
