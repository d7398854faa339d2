"""`hmas events ingest`: acquire, digest, catalogue, confirm."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from os import PathLike

from hmas.engines.events.catalogue.stamping import Stamped, Stamper, as_a_revision, identity_of
from hmas.engines.events.catalogue.view import View
from hmas.engines.events.catalogue.weaving import weave
from hmas.engines.events.digest.embedding import embedded
from hmas.engines.events.digest.lexicon import Lexicon
from hmas.engines.events.digest.reading import SEAT, FixedReader, ModelReader, Reading
from hmas.engines.events.digest.topics import TOPICS
from hmas.engines.events.project import Project
from hmas.engines.events.signals.confirming import Reviews, confirm
from hmas.engines.events.signals.overlay import record_vector
from hmas.engines.events.sources.acquiring import Batch, acquire
from hmas.engines.events.sources.model import IngestOptions, Origin
from hmas.harness.agents.router import Router
from hmas.harness.store.store import Record, Store
from hmas.harness.text import plural

_AT_A_TIME, _WITH_A_MODEL = 2000, 20

Progress = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class Ingested:
    """The fields are keys of `--json`."""

    read: int
    added: int
    backfilled: int
    events: int
    copies: int
    revised: int
    """Items of the catalogue that were worked out again, since earlier ones have come."""
    unlinked: int
    escalated: int
    reviews: Reviews
    notes: tuple[str, ...]


def ingest(
    project: Project,
    names: Sequence[str | PathLike[str]],
    options: IngestOptions | None = None,
    progress: Progress = lambda _: None,
) -> Ingested:
    """Files, folders and addresses. Nothing is stored unless all of them can be read."""
    options, notes = options or IngestOptions(), list[str]()

    def has(identity: str) -> bool:
        with project.records() as store:
            return _has(store, "identity", identity_of(identity))

    batches = list[Batch]()
    for name in map(str, names):
        progress(f"Reading {name}")
        batches += acquire(
            Origin(
                name=name,
                path=None,
                options=options,
                settings=project.settings,
                root=project.root,
                notes=notes,
                has=has,
            )
        )
    return catalogue(project, batches, options, notes, progress)


def catalogue(
    project: Project,
    batches: Sequence[Batch],
    options: IngestOptions,
    notes: Iterable[str] = (),
    progress: Progress = lambda _: None,
) -> Ingested:
    settings, router = project.settings, project.router()
    fixed = FixedReader(settings, Lexicon.load(project.lexicon))
    model = _model_reader(router, options)
    stamper = Stamper(project, options, router.redactor, project.clock())
    notes = [*notes, *_about_dates(batches, project)]
    stamped = [stamper.stamp(item, batch) for batch in batches for item in batch.items]
    with (
        project.store() as store,
        project.writing(),
        project.monitor(store).attended("hmas.events"),
    ):
        new, unlinked, step = _new(store, stamped), 0, _WITH_A_MODEL if model else _AT_A_TIME
        for start in range(0, len(new), step):
            progress(f"Digesting {start:,} of {len(new):,}")
            some = new[start : start + step]
            readings = [fixed.read(each.item) for each in some]
            if model:
                readings = [model.read(each.item, reading) for each, reading in zip(some, readings, strict=True)]
            vectors = embedded([each.item.title for each in some], settings.embedder, project.root)
            store.append_all(_records(store, some, readings, vectors, settings.embedder))
            unlinked += sum(not each.links for each in readings)
        progress("Finding the events")
        woven = weave(store, settings)
        reviews = confirm(project, store, router if options.model else None, items=woven.items, progress=progress)
        if woven.items:
            record_vector(View.of(project, store))
        if model and model.outage:
            project.monitor(store).error("hmas.events", model.outage)
    return Ingested(
        read=len(stamped),
        added=len(new),
        backfilled=sum(bool(each.row["backfilled"]) for each in new),
        events=woven.events,
        copies=woven.copies,
        revised=woven.revised,
        unlinked=unlinked,
        escalated=model.asked if model else 0,
        reviews=reviews,
        notes=tuple(dict.fromkeys((*notes, *_trouble(model)))),
    )


def _model_reader(router: Router, options: IngestOptions) -> ModelReader | None:
    if not options.model or not (options.reader or router.holders(SEAT)):
        return None
    router.candidates(options.reader or SEAT)
    return ModelReader(router, options.reader or SEAT)


def _about_dates(batches: Sequence[Batch], project: Project) -> Iterator[str]:
    tomorrow = project.clock() + timedelta(days=2)
    for batch in batches:
        if undated := sum(item.happened is None for item in batch.items):
            yield f"{batch.origin}: with no date, {plural(undated, 'item')} will count from now."
        if ahead := sum(project.moment(item.happened) > tomorrow for item in batch.items if item.happened):
            yield f"{batch.origin}: dated in the future, {plural(ahead, 'item')} will count from now."


def _trouble(model: ModelReader | None) -> Iterator[str]:
    if model and model.outage:
        yield f"The reader failed, and the lexicon read the rest: {model.outage}"
    if model and model.unusable:
        yield f"The lexicon's reading stands for {plural(model.unusable, 'unusable answer')} of the reader."


def _has(store: Store, column: str, value: object) -> bool:
    return bool(store.rows(f"SELECT 1 FROM event_items WHERE {column} = ? LIMIT 1", [str(value)]))


def _new(store: Store, stamped: Sequence[Stamped]) -> list[Stamped]:
    """In the order of their knowledge, so that a run which is stopped has left no holes."""
    new, keys, first_known = list[Stamped](), set[object](), dict[object, str]()
    for each in stamped:
        key, identity, known = each.row["key"], each.row["identity"], str(each.row["known"])
        if key not in keys and not _has(store, "key", key):
            is_revised = known <= first_known.get(identity, "") or _has(store, "identity", identity)
            new.append(Stamped(each.item, as_a_revision(each.row)) if is_revised else each)
            keys.add(key)
            first_known.setdefault(identity, known)
    return sorted(new, key=lambda each: [str(each.row[name]) for name in ("known", "happened", "key")])


def _records(
    store: Store, items: Sequence[Stamped], readings: Sequence[Reading], vectors: Sequence[str], embedder: str
) -> Iterator[Record]:
    (last,) = store.rows("SELECT coalesce(max(id), 0) FROM event_items")[0]
    for id, (stamped, reading, vector) in enumerate(zip(items, readings, vectors, strict=True), last + 1):
        yield "event_items", stamped.row, {}
        said = {"topic": reading.topic, "channel": TOPICS[reading.topic].channel, "links": json.dumps(reading.links)}
        numbers = {"sentiment": reading.sentiment, "surprise": stamped.item.surprise}
        by = {"read_by": reading.read_by, "embedder": embedder, "vector": vector}
        yield "event_readings", {"item": id, **said, **numbers, **by}, {}
