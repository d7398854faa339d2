"""From what the user names to items: files, folders and addresses, each read by the source that knows it."""

import contextlib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hmas.engines.events.sources.model import EventSource, Item, Origin, within_the_limit
from hmas.engines.market.reading.files import contents
from hmas.engines.market.sources.web import download
from hmas.harness.errors import InputError
from hmas.harness.plugins import registered
from hmas.harness.text import listing, plural

_IN_A_FOLDER = re.compile(r"(?i)\.(md|markdown|txt|xml|rss|atom|[ct]sv|jsonl?|ndjson|gz|zip|wav|flac|ogg|opus|mp3)$")


@dataclass(frozen=True)
class Batch:
    origin: str
    source: str
    items: list[Item]
    is_fetched: bool


def acquire(wanted: Origin) -> Iterator[Batch]:
    """`wanted` has no path yet."""
    if (path := Path(wanted.name)).is_dir():
        files = sorted(
            each
            for each in path.rglob("*")
            if each.is_file() and not any(part.startswith(".") for part in each.relative_to(path).parts)
        )
        if not (known := [each for each in files if _IN_A_FOLDER.search(each.name)]):
            raise InputError(f"{path}: the folder has no notes, feeds, tables or recordings.")
        if others := [each.name for each in files if not _IN_A_FOLDER.search(each.name)]:
            wanted.notes.append(f"{path}: passed over {plural(len(others), 'file')} of other kinds: {listing(others)}.")
        yield from (_batch(replace(wanted, name=str(each), path=each), is_fetched=False) for each in known)
    elif re.match(r"(?i)https?://", wanted.name):
        with _saved(download(wanted.name), wanted.name) as copy:
            yield _batch(replace(wanted, path=copy), is_fetched=True)
    elif path.exists() and not path.is_file():
        # A pipe can be read only once, and several sources look at it.
        with _saved(contents(path), wanted.name) as copy:
            yield _batch(replace(wanted, path=copy), is_fetched=False)
    else:
        yield _batch(replace(wanted, path=path if path.exists() else None), is_fetched=not path.exists())


@contextlib.contextmanager
def _saved(content: bytes, name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hmas-") as folder:
        (copy := Path(folder, "copy")).write_bytes(content)
        try:
            yield copy
        except InputError as error:
            raise InputError(str(error).replace(str(copy), name)) from error


def _batch(origin: Origin, *, is_fetched: bool) -> Batch:
    name, source = _source_of(origin)
    items = within_the_limit(origin, source.read(origin))
    if empty := sum(not item.title.strip() for item in items):
        origin.notes.append(f"{origin.name}: passed over {plural(empty, 'item')} with no words.")
    return Batch(origin.name, name, [item for item in items if item.title.strip()], is_fetched)


def _source_of(origin: Origin) -> tuple[str, EventSource]:
    """Other people's sources are asked before ours."""
    known = registered("event_sources")
    if wanted := origin.options.source:
        if wanted not in known:
            raise InputError(f"There is no source {wanted!r}. There are: {', '.join(known)}.")
        return wanted, known[wanted].load()
    in_turn = sorted(known.values(), key=lambda entry: entry.plugin == "hmas.events")
    return next((entry.name, entry.load()) for entry in in_turn if entry.load().recognises(origin))
