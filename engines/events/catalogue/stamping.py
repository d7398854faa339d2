"""An item as it is stored: when it happened, when it was first seen, and from when it counts as known."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time

from hmas.engines.events.project import Project
from hmas.engines.events.sources.acquiring import Batch
from hmas.engines.events.sources.cleaning import site_of
from hmas.engines.events.sources.model import IngestOptions, Item
from hmas.harness.errors import InputError
from hmas.harness.redaction import Redactor
from hmas.harness.store.chain import timestamp
from hmas.harness.store.database import Value

UNKNOWN = "unknown"
LONGEST_TITLE, LONGEST_TEXT = 4000, 400_000


@dataclass(frozen=True)
class Stamped:
    item: Item
    row: dict[str, Value]


@dataclass(frozen=True)
class Stamper:
    project: Project
    options: IngestOptions
    redactor: Redactor
    seen: datetime

    def stamp(self, item: Item, batch: Batch) -> Stamped:
        own, item = [item.publisher, item.assets], self._tidied(item, batch)
        happened = self._start(item.happened) if item.happened else self.seen
        stated = max((self.project.moment(each) for each in (item.happened, item.available) if each), default=self.seen)
        is_old = self.seen - stated > self.project.settings.backfill_after and not batch.is_fetched
        is_backfilled = (is_old if self.options.backfill is None else self.options.backfill) and stated < self.seen
        place = [*own, str(item.happened)]
        # Many of one day's items may share an address.
        address = item.url if isinstance(item.happened, datetime) else None
        row: dict[str, Value] = {
            "key": _digest([*place, item.url, item.title, item.text]),
            "identity": _digest(item.identity) if item.identity else _digest([*place, address or item.title]),
            "source": batch.source,
            "origin": self.redactor.text(batch.origin.partition("?")[0] if batch.is_fetched else batch.origin),
            **{name: getattr(item, name) for name in ("publisher", "url", "title", "text")},
            "happened": timestamp(happened),
            "seen": timestamp(self.seen),
            "known": timestamp(stated if is_backfilled else self.seen),
            "backfilled": int(is_backfilled),
        }
        return Stamped(item, row)

    def _tidied(self, item: Item, batch: Batch) -> Item:
        if not all(1900 <= each.year < 2200 for each in (item.happened, item.available) if each):
            raise InputError(f"{batch.origin}: {item.title[:60]!r} is dated {item.happened}. Mend the date.")
        if not all(-1 <= each <= 1 for each in (item.sentiment, item.surprise) if each is not None):
            raise InputError(f"{batch.origin}: the source {batch.source} gave a sentiment or surprise beyond -1 to 1.")
        if len(item.title) + len(item.text) > LONGEST_TEXT:
            raise InputError(f"{batch.origin}: {item.title[:60]!r} is over the limit of {LONGEST_TEXT:,} characters.")
        title = self.redactor.text(" ".join(item.title.split()))
        return replace(
            item,
            title=title[:LONGEST_TITLE],
            text=f"{title[LONGEST_TITLE:]} {item.text and self.redactor.text(item.text)}".strip(),
            url=item.url and self.redactor.text(item.url[:2000]),
            publisher=publisher_named(item.publisher or self.options.publisher or site_of(item.url) or UNKNOWN),
            assets=item.assets or self.options.assets,
        )

    def _start(self, when: date) -> datetime:
        if isinstance(when, datetime):
            return self.project.moment(when)
        return datetime.combine(when, time.min, self.project.zone).astimezone(UTC)


def as_a_revision(row: dict[str, Value]) -> dict[str, Value]:
    return row | {"known": row["seen"], "backfilled": 0}


def identity_of(identity: str) -> str:
    return _digest(identity)


def publisher_named(written: str) -> str:
    """Reuters, reuters.com and www.reuters.com are one."""
    name = written.strip().lower()
    if re.fullmatch(r"(https?://)?([\w-]+\.)+[a-z]{2,}(/\S*)?", name):
        name = (site_of(name if "://" in name else f"//{name}") or name).partition(".")[0]
    return re.sub(r"^the |[\W_]", "", name)[:60] or UNKNOWN


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
