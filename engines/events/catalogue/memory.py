"""What was reported lately, and how a new report stands to it. Only earlier reports are ever in it."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from hmas.engines.events.digest.reading import Link

REMEMBERED = timedelta(days=30)
MOST_REMEMBERED = 20_000

_ONE_EVENT = timedelta(days=2)
_COMPARED = 300
"""Of an asset's latest reports. With it, the cost of an item does not grow with the catalogue."""
_COPY = 0.75
"""The share of their words that two headlines have in common."""
_OPENING, _SENTENCE = 200, 60
_WITH_NEW_FIGURES = 0.5
_EXPECTED_FROM, _HALF_LIFE = 20, timedelta(days=7)
_WIRE = re.compile(
    r"(?i:\((reuters|ap|afp|bloomberg|pti|dow jones)\)|(?:[-–—|:,]|according to) (reuters|bloomberg|afp|dow jones)\b"
    r"|\b(reuters|bloomberg|afp|associated press)(?::| report(?:s|ed)\b))"
)
_SAME_PUBLISHER = {"apnews": "ap", "associatedpress": "ap", "thomsonreuters": "reuters"}


@dataclass(kw_only=True, slots=True, eq=False)
class Report:
    item: int
    known: datetime
    publisher: str
    url: str | None
    title: str
    text: str
    wording: frozenset[str]
    topic: str
    channel: str
    sentiment: float
    surprise: float | None
    links: dict[str, Link]
    embedder: str
    vector: np.ndarray
    event: int = 0
    began: datetime | None = None
    """When its event did."""
    voice: str = ""
    impacts: list[dict[str, Any]] = field(default_factory=list)
    """Those of its event so far, each with its `voice`. All of the event's reports share the list."""
    number: int = 0

    @property
    def subjects(self) -> list[str]:
        return list(self.links) or [f"#{self.topic}"]

    @property
    def marks(self) -> list[object]:
        """Two reports that share one have one origin. A sentence is known by its end, since datelines differ."""
        ends = [
            each[-_SENTENCE:].lower() for each in re.split(r"[.!?](?:\s+|$)", self.text)[:-1] if len(each) >= _SENTENCE
        ]
        return [mark for mark in (self.wording, self.url and self.url.partition("?utm")[0], *ends) if mark]

    @property
    def numbers(self) -> set[str]:
        return {word for word in self.wording if word[0].isdecimal()}

    def sentiment_on(self, subject: str) -> float:
        return self.links[subject].sentiment if subject in self.links else self.sentiment


class Kinship(NamedTuple):
    earlier: Report | None
    """A report of the same event."""
    voice: str
    is_copy: bool
    novelty: float
    is_stale: bool


class Memory:
    def __init__(self, same_story: float) -> None:
        self._same_story = same_story
        self._count = 0
        self._reports = deque[Report]()
        self._by_mark: dict[object, Report] = {}
        self._by_subject = defaultdict[tuple[str, str], deque[Report]](lambda: deque(maxlen=_COMPARED))
        self._firsts = defaultdict[tuple[str, str], deque[Report]](lambda: deque(maxlen=_EXPECTED_FROM))

    def add(self, report: Report) -> None:
        self._count = report.number = self._count + 1
        self._reports.append(report)
        self._by_mark |= dict.fromkeys(report.marks, report)
        for subject in report.subjects:
            self._by_subject[report.embedder, subject].append(report)
            if report.event == report.item:
                self._firsts[report.channel, subject].append(report)
        while not self._holds(self._reports[0], report.known):
            gone = self._reports.popleft()
            for mark in gone.marks:
                if self._by_mark.get(mark) is gone:
                    del self._by_mark[mark]

    def kinship(self, report: Report) -> Kinship:
        own = _voice_of(report)
        if report.surprise is not None:  # A measurement is new, however like the last its words are.
            return Kinship(None, own, is_copy=False, novelty=1.0, is_stale=False)
        marked = [
            each for mark in report.marks if (each := self._by_mark.get(mark)) and self._holds(each, report.known)
        ]
        nearest, likeness = self._nearest(report)
        original = next((each for each in (*marked, nearest) if each and _is_copy(report, each)), None)
        if original and _agree(report, original):
            nearest, likeness = original, 1.0 if original.wording == report.wording else max(likeness, self._same_story)
        # A shared address or sentence may be a paywall's. It joins voices, and no stories.
        voice = original.voice if original else marked[0].voice if marked else own
        if nearest is None or nearest.began is None or likeness < self._same_story:
            return Kinship(None, voice, is_copy=False, novelty=round(1 - max(likeness, 0), 4), is_stale=False)
        is_going_on, novelty = report.known - nearest.began <= _ONE_EVENT, round(1 - likeness, 4)
        if not is_going_on and report.numbers - nearest.numbers:
            return Kinship(None, own, is_copy=False, novelty=max(novelty, _WITH_NEW_FIGURES), is_stale=False)
        return Kinship(
            nearest if is_going_on else None,
            voice,
            is_copy=original is not None,
            novelty=novelty,
            is_stale=not is_going_on,
        )

    def expectation(self, report: Report, subject: str) -> float:
        """The mean sentiment of earlier events on the channel. With few or old ones, it sinks to 0."""
        earlier = [each for each in self._firsts[report.channel, subject] if self._holds(each, report.known)]
        weights = [0.5 ** ((report.known - each.known) / _HALF_LIFE) for each in earlier]
        total = sum(weight * each.sentiment_on(subject) for weight, each in zip(weights, earlier, strict=True))
        return total / (1 + sum(weights))

    def _holds(self, report: Report, now: datetime) -> bool:
        return now - report.known <= REMEMBERED and self._count - report.number < MOST_REMEMBERED

    def _nearest(self, report: Report) -> tuple[Report | None, float]:
        """Of those that agree with it: "rises" and "falls" are near in any embedding, and are not one story."""
        others = self._by_subject[report.embedder, report.subjects[0]]
        while others and not self._holds(others[0], report.known):
            others.popleft()
        if not others or not report.vector.any():
            return None, 0.0
        latest = list(reversed(others))
        likenesses = likeness_to(report.vector, np.concatenate([each.vector for each in latest]))
        found = (place for place in np.argsort(-likenesses, kind="stable") if _agree(report, latest[place]))
        return next(((latest[place], float(likenesses[place])) for place in found), (None, 0.0))


def likeness_to(vector: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Cosines. Sums of such small whole numbers are exact in any order."""
    own, rows = vector.astype(float), others.reshape(-1, len(vector)).astype(float)
    return np.asarray(rows @ own / np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows) * (own @ own), 1)))


def _agree(report: Report, other: Report) -> bool:
    subject = report.subjects[0]
    return subject in other.subjects and report.sentiment_on(subject) * other.sentiment_on(subject) >= 0


def _is_copy(report: Report, other: Report) -> bool:
    return len(report.wording & other.wording) >= _COPY * max(len(report.wording | other.wording), 1)


def _voice_of(report: Report) -> str:
    """A report that credits a wire service speaks with that service's voice."""
    credit = _WIRE.search(f"{report.title} {report.text[:_OPENING]}")
    name = credit[credit.lastindex or 0].lower().replace(" ", "") if credit else report.publisher
    return _SAME_PUBLISHER.get(name, name)
