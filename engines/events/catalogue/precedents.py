"""Earlier events like this one, and how the asset moved after them. The fields are keys of `--json`."""

import itertools
import statistics
from dataclasses import dataclass

import numpy as np

from hmas.engines.events.catalogue.memory import likeness_to
from hmas.engines.events.catalogue.view import Impact, View
from hmas.engines.events.digest.embedding import embedded, vector_in
from hmas.engines.events.digest.lexicon import Lexicon
from hmas.engines.events.digest.linking import symbol_of
from hmas.engines.events.digest.reading import FixedReader
from hmas.engines.events.digest.topics import OTHER
from hmas.engines.events.grading.moves import Move, Prices
from hmas.engines.events.grading.standings import recorded_move
from hmas.engines.events.sources.model import Item
from hmas.harness.errors import InputError

_SEARCHED = 50_000
_ALIKE = 0.25


@dataclass(frozen=True, kw_only=True)
class Precedent:
    event: int
    title: str
    known: str
    sentiment: float
    similarity: float
    move: Move | None
    """None if it is not known by then."""


@dataclass(frozen=True, kw_only=True)
class Precedents:
    title: str
    asset: str
    topic: str
    sentiment: float
    precedents: tuple[Precedent, ...]
    measured: int
    mean_abnormal_return: float | None


def precedents(
    view: View, wanted: str, *, asset: str | None = None, prices: Prices | None = None, most: int = 10
) -> Precedents:
    """`wanted` is an event's id, or a headline. With no `prices`, the moves are those that `score` has recorded."""
    own, title, asset, topic, sentiment = _subject(view, wanted, asset and symbol_of(asset))
    candidates = [
        each
        for each in itertools.islice(view.impacts(asset=asset), _SEARCHED)
        if not each.corroborates
        and np.sign(each.sentiment) == np.sign(sentiment)
        and (not own or (each.event != own.event and each.known <= own.known))
    ]
    alike = [
        (similarity, each)
        for similarity, each in zip(_similarities(view, title, candidates), candidates, strict=True)
        if similarity >= _ALIKE or each.topic == topic != OTHER
    ]
    found = tuple(
        Precedent(
            **{name: getattr(each, name) for name in ("event", "title", "known", "sentiment")},
            similarity=round(similarity, 4),
            move=prices.move(each, view.as_of) if prices else recorded_move(view, each),
        )
        for similarity, each in sorted(alike, key=lambda pair: -pair[0])[:most]
    )
    moves = [each.move.abnormal_return for each in found if each.move]
    mean = statistics.fmean(moves) if moves else None
    return Precedents(
        title=title,
        asset=asset,
        topic=topic,
        sentiment=sentiment,
        precedents=found,
        measured=len(moves),
        mean_abnormal_return=mean,
    )


def _subject(view: View, wanted: str, asset: str | None) -> tuple[Impact | None, str, str, str, float]:
    if wanted.isascii() and wanted.isdecimal() and len(wanted) < 18:
        if not (events := view.events(id=int(wanted))):
            raise InputError(f"No event {wanted} was known by then. `hmas events list` has their ids.")
        if not (own := next((each for each in events[0].impacts if asset in (None, each.asset)), None)):
            raise InputError(f"Event {wanted} concerns {f'other assets than {asset}' if asset else 'no asset'}.")
        return own, own.title, own.asset, own.topic, own.sentiment
    project = view.project
    reading = FixedReader(project.settings, Lexicon.load(project.lexicon)).read(
        Item(title=wanted, assets=(asset,) if asset else ())
    )
    if not reading.links:
        raise InputError("The headline names no asset that is known. Give one with --asset.")
    return None, wanted, next(iter(reading.links)), reading.topic, reading.sentiment


def _similarities(view: View, title: str, impacts: list[Impact]) -> list[float]:
    """Each by the embedder that it was read with."""
    queries: dict[str, np.ndarray] = {}
    found = []
    for impact in impacts:
        embedder, vector = view.store.rows("SELECT embedder, vector FROM event_readings WHERE item = ?", [impact.item])[
            0
        ]
        if embedder not in queries:
            queries[embedder] = vector_in(embedded([title], embedder, view.project.root)[0])
        found.append(float(likeness_to(queries[embedder], vector_in(vector))[0]))
    return found
