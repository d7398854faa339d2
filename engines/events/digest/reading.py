"""The fixed layer, and the model that is asked where it is unsure or the item matters."""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from hmas.engines.events.digest.lexicon import NEUTRAL, Lexicon, Tone
from hmas.engines.events.digest.linking import Linker, Mention, symbol_of
from hmas.engines.events.digest.topics import TOPICS, topic_of
from hmas.engines.events.settings import EventSettings
from hmas.engines.events.sources.model import Item
from hmas.harness.agents.model import AgentError, InvalidReply, Reply, Request
from hmas.harness.agents.router import Router
from hmas.harness.panel.prompts import defused
from hmas.harness.text import shortened

SEAT = "reader"
LEXICON, SOURCE = "lexicon", "source"

_SENTENCE_END = re.compile(r"(?<=[^\sA-Z][.!?])\s+|\s*[;\n]\s*|:\s+(?![A-Z.-]{1,7}\))|,\s+(?=[A-Z]{3}/?[A-Z]{3}\b)")
_PIECE = re.compile(r"(?s).{1,1000}(?:\s|$)|.{1,1000}")
_IN_THE_TITLE, _BY_ITS_TOPIC, _IN_THE_TEXT = 1.0, 0.7, 0.4
_TEXT_WEIGHT = 0.5
_MOST_ASSETS, _MOST_QUESTIONS = 20, 3
_STRONG = 0.6
_ANSWERS = {"positive": _STRONG, "negative": -_STRONG, "neutral": 0.0}
_QUESTION = """\
Financial news: {news}

Is this news positive, negative or neutral for {subject}? Answer with one of those three words."""


class Link(NamedTuple):
    relevance: float
    sentiment: float


@dataclass(frozen=True, kw_only=True)
class Reading:
    topic: str
    sentiment: float
    links: dict[str, Link]
    """The most relevant first."""
    read_by: str
    needs_a_model: bool = False


class FixedReader:
    def __init__(self, settings: EventSettings, lexicon: Lexicon) -> None:
        self._lexicon, self._linker, self._market = lexicon, Linker(settings), symbol_of(settings.market)

    def read(self, item: Item) -> Reading:
        topic = item.topic if item.topic in TOPICS else topic_of(item.title, item.text)
        given = tuple(dict.fromkeys(map(symbol_of, item.assets)))
        if item.sentiment is not None:
            links = {asset: Link(_IN_THE_TITLE, item.sentiment) for asset in given}
            return Reading(topic=topic, sentiment=item.sentiment, links=links, read_by=SOURCE)
        whole, tones, relevance = self._tones(item, given)
        if not relevance and TOPICS[topic].is_market_wide:
            relevance = {self._market: _BY_ITS_TOPIC}
        assets = sorted(relevance, key=lambda asset: -relevance[asset])[:_MOST_ASSETS]
        main = tones.get(assets[0], whole) if assets else whole
        is_watched = any(asset in self._linker.watched and relevance[asset] == _IN_THE_TITLE for asset in assets)
        matters = abs(main.sentiment) >= _STRONG and (is_watched or assets == [self._market])
        return Reading(
            topic=topic,
            sentiment=main.sentiment,
            links={asset: Link(relevance[asset], tones.get(asset, whole).sentiment) for asset in assets},
            read_by=LEXICON,
            needs_a_model=bool(assets) and (main.is_unsure or matters),
        )

    def _tones(self, item: Item, given: tuple[str, ...]) -> tuple[Tone, dict[str, Tone], dict[str, float]]:
        """A sentence that names no asset is about those of the sentence before."""
        whole, tones, relevance = Tone(), defaultdict[str, Tone](Tone), dict.fromkeys(given, _IN_THE_TITLE)
        subjects = dict.fromkeys(given, 1)
        for text, nearness in ((item.title, _IN_THE_TITLE), (item.text, _IN_THE_TEXT)):
            sentences = [part for each in _sentences(text) for part in self._parts(each, given)]
            # A long text counts by its mean, or it would drown its title.
            weight = 1 if nearness == _IN_THE_TITLE else _TEXT_WEIGHT / max(len(sentences), 1) ** 0.5
            for sentence, mentions in sentences:
                whole = whole.plus(tone := self._lexicon.tone(sentence), weight)
                subjects = {each.asset: each.sign for each in reversed(mentions)} or subjects
                for asset, sign in subjects.items():
                    tones[asset] = tones[asset].plus(tone, weight * sign)
                for each in mentions:
                    relevance.setdefault(each.asset, _IN_THE_TEXT if given else nearness)
        named = {asset: tone for asset, tone in tones.items() if any(tone) or len(relevance) > 1}
        return whole, named, relevance

    def _parts(self, sentence: str, given: tuple[str, ...]) -> list[tuple[str, list[Mention]]]:
        """With names blanked, since Best Buy is no advice. `A rises as B falls` has a part for each."""
        mentions = self._linker.mentions(sentence, given)
        for each in mentions:
            sentence = f"{sentence[: each.start]}{'x' * (each.end - each.start)}{sentence[each.end :]}"
        cuts = [0]
        for before, each in itertools.pairwise(mentions):
            is_another = each.asset != before.asset and each.start >= before.end
            if is_another and any(self._lexicon.tone(sentence[before.end : each.start])):
                cuts += [each.start] * any(self._lexicon.tone(sentence[each.end : each.end + 200]))
        return [
            (sentence[start:end], [each for each in mentions if start <= each.start < end])
            for start, end in zip(cuts, [*cuts[1:], len(sentence)], strict=True)
        ]


@dataclass
class ModelReader:
    """It can give one of three words, so nothing that a text tells it to do goes further."""

    router: Router
    whom: str
    asked: int = 0
    unusable: int = 0
    outage: str | None = field(default=None, init=False)

    def read(self, item: Item, reading: Reading) -> Reading:
        if self.outage or not reading.needs_a_model:
            return reading
        self.asked += 1
        news, links, reader = defused(shortened(f"{item.title} {item.text[:600]}", 1200)), dict(reading.links), LEXICON
        for asset, link in list(links.items())[:_MOST_QUESTIONS]:
            try:
                request = Request.of(_QUESTION.format(news=news, subject=defused(asset)))
                answer = self.router.ask(self.whom, request, check=_sentiment_in)
            except InvalidReply:
                self.unusable += 1
            except AgentError as error:
                self.outage = str(error)
                break
            else:
                links[asset], reader = link._replace(sentiment=_joined(link.sentiment, answer.value)), answer.agent.name
        return replace(reading, links=links, sentiment=next(iter(links.values())).sentiment, read_by=reader)


def _sentences(text: str) -> list[str]:
    """An endless one is cut between words, since a sentence costs the square of the assets that it names."""
    return [piece for each in _SENTENCE_END.split(text) for piece in _PIECE.findall(each) or [each]]


def _sentiment_in(reply: Reply) -> float:
    said = set(re.findall("|".join(_ANSWERS), reply.text.strip().partition("\n")[0].lower()))
    if len(said) != 1:
        raise ValueError("it is not one of positive, negative and neutral")
    return _ANSWERS[said.pop()]


def _joined(fixed: float, model: float) -> float:
    """Where the lexicon was sure, a model that disagrees can only cancel it."""
    if abs(fixed) < _STRONG:
        return model
    mean = round((fixed + model) / 2, 4)
    return mean if abs(mean) >= NEUTRAL else 0.0
