"""What a source of news is given, and what it gives back."""

import functools
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Literal, TypeVar

from hmas.engines.events.settings import EventSettings
from hmas.harness.errors import InputError

MOST_ITEMS = 1_000_000

_HEAD = 64 * 1024

Entry = TypeVar("Entry")


@dataclass(frozen=True, kw_only=True, slots=True)
class Item:
    """A time is a day, or a datetime: in the project's zone unless it has one."""

    title: str
    text: str = ""
    happened: date | None = None
    available: date | None = None
    """When it could first be read, if that was later. It counts only for an archive."""
    publisher: str | None = None
    url: str | None = None
    identity: str | None = None
    """What stays the same when it is revised. A revision is never backdated."""
    assets: tuple[str, ...] = ()
    topic: str | None = None
    sentiment: float | None = None
    """From -1 to 1, where the source has measured it. Then the text is not read for it."""
    surprise: float | None = None
    """Likewise."""


@dataclass(frozen=True, kw_only=True)
class IngestOptions:
    """The flags of `hmas events ingest`."""

    source: str | None = None
    backfill: bool | None = None
    """None leaves it to each item's age."""
    publisher: str | None = None
    assets: tuple[str, ...] = ()
    dayfirst: bool | None = None
    column: str | None = None
    date_column: str | None = None
    rising: Literal["good", "bad"] | None = None
    lag: timedelta | None = None
    reader: str | None = None
    model: bool = True


@dataclass(frozen=True, kw_only=True)
class Origin:
    name: str
    """As the user gave it."""
    path: Path | None
    """The file, or a copy of what an http address sent. None if the name is neither."""
    options: IngestOptions
    settings: EventSettings
    root: Path
    notes: list[str] = field(default_factory=list)
    has: Callable[[str], bool] = lambda _: False
    """Whether an item of this `identity` is in the catalogue, for a source whose work is costly."""

    @property
    def file(self) -> Path:
        if self.path is None:
            raise InputError(f"{self.name}: there is no such file or folder.")
        return self.path

    @functools.cached_property
    def head(self) -> bytes:
        try:
            with self.file.open("rb") as file:
                return file.read(_HEAD)
        except OSError as error:
            raise InputError(f"{self.name}: cannot read it: {error.strerror}.") from error


@dataclass(frozen=True, kw_only=True)
class EventSource:
    recognises: Callable[[Origin], bool]
    read: Callable[[Origin], Iterable[Item]]
    """Raises an InputError that names the place, if the file cannot be used."""


def within_the_limit(origin: Origin, entries: Iterable[Entry]) -> list[Entry]:
    if len(found := list(itertools.islice(entries, MOST_ITEMS + 1))) > MOST_ITEMS:
        raise InputError(f"{origin.name}: it is over the limit of {MOST_ITEMS:,} items. Cut it in parts.")
    return found
