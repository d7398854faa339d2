"""Good news or bad, by a finance lexicon that knows negation, what moved, and which clause is the main one."""

import functools
import itertools
import math
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from hmas.harness.errors import InputError
from hmas.harness.tables import read_rows

NEUTRAL = 0.2
"""A sentiment nearer to 0 is none."""

Phrase = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+(?:[.,]\d+)?|,")
_WEIGHTS = {"causes": 0.35, "concessions": 0.1, "contrasts": 1.0}
_LATER_CUE, _NEGATED = 0.6, -0.8
_NEGATOR_REACH, _BURDEN_REACH = 5, 4
_LABELS = {"positive": 1.0, "pos": 1.0, "good": 1.0, "negative": -1.0, "neg": -1.0, "bad": -1.0, "neutral": 0.0}


class _Entry(NamedTuple):
    score: float = 0
    is_move: bool = False
    role: str | None = None


class Tone(NamedTuple):
    good: float = 0
    bad: float = 0

    @property
    def sentiment(self) -> float:
        """From -1 to 1."""
        value = math.tanh(self.good - self.bad)
        return round(value, 4) if abs(value) >= NEUTRAL else 0.0

    @property
    def is_unsure(self) -> bool:
        """Its cues are faint, or disagree."""
        return 0 < self.good + self.bad < 0.55 or min(self) > 0.45 * max(self)

    def plus(self, other: "Tone", weight: float = 1) -> "Tone":
        """A negative weight turns the other's good news into bad."""
        good, bad = other if weight > 0 else reversed(other)
        return Tone(self.good + abs(weight) * good, self.bad + abs(weight) * bad)


def words_of(text: str) -> list[str]:
    return _WORD.findall(re.sub("['’]", "", text.lower()))


@dataclass(frozen=True)
class Lexicon:
    entries: Mapping[Phrase, _Entry]

    @classmethod
    def load(cls, own: Path | None = None) -> Self:
        """The user's own words go over ours."""
        entries = dict(_built_in())
        for phrase, score in _users(own) if own else ():
            known = entries.get(phrase, _Entry())
            entries[phrase] = _Entry(score, known.is_move and known.score * score > 0, known.role)
        return cls(entries)

    @functools.cached_property
    def _longest(self) -> dict[str, int]:
        """Of the phrases that begin with each word."""
        return {phrase[0]: len(phrase) for phrase in sorted(self.entries, key=len)}

    def tone(self, sentence: str) -> Tone:
        tone, weight = Tone(), 1.0
        for role, clause in self._clauses(words_of(sentence)):
            if role == "contrasts":
                weight = 0.7 if any(tone) else 1
            elif role == "concessions" or (role == "causes" and any(tone)):
                weight = min(weight, _WEIGHTS[role])
            elif role == "comma" and weight == _WEIGHTS["concessions"]:
                weight = 1
            for rank, score in enumerate(_scores(clause)):
                tone = tone.plus(Tone(abs(score)), math.copysign(weight * _LATER_CUE**rank, score))
        return tone

    def _clauses(self, words: Sequence[str]) -> Iterator[tuple[str | None, list[tuple[int, _Entry]]]]:
        role, found, place = None, list[tuple[int, _Entry]](), 0
        while place < len(words):
            lengths = range(min(self._longest.get(words[place], 0), len(words) - place), 0, -1)
            length = next((each for each in lengths if tuple(words[place : place + each]) in self.entries), 1)
            entry = self.entries.get(tuple(words[place : place + length]), _Entry())
            if entry.role in _WEIGHTS or words[place] == ",":
                yield role, found
                role, found = entry.role or "comma", []
            elif entry.score or entry.role:
                found.append((place, entry))
            place += length
        yield role, found


def _scores(clause: list[tuple[int, _Entry]]) -> Iterator[float]:
    """A burden that moves is read with its move: losses that narrow are good news."""
    turned, spent = set[int](), set[int]()
    for index, (place, entry) in enumerate(clause):
        for other in (index - 1, index + 1) if entry.is_move else ():
            reach = _BURDEN_REACH if other < index else 2
            if (
                0 <= other < len(clause)
                and clause[other][1].role == "burdens"
                and abs(clause[other][0] - place) <= reach
            ):
                turned.add(index)
                spent.add(other)
                break
    negated_until = -1
    for index, (place, entry) in enumerate(clause):
        if entry.role == "negators":
            negated_until = place + _NEGATOR_REACH
        elif entry.score and index not in spent:
            score = -math.copysign(1, entry.score) if index in turned else entry.score
            yield score * (_NEGATED if place <= negated_until else 1)


@functools.cache
def _built_in() -> dict[Phrase, _Entry]:
    document = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    entries = {
        phrase: _Entry(float(score), is_move=table == "moves")
        for table in ("moves", "tone")
        for score, text in document[table].items()
        for phrase in _phrases(text)
    }
    for role, text in document["grammar"].items():
        entries |= {phrase: entries.get(phrase, _Entry())._replace(role=role) for phrase in _phrases(text)}
    return entries


def _phrases(text: str) -> Iterator[Phrase]:
    for entry in text.split(","):
        yield from itertools.product(*(_forms(word[:-1]) if word[-1] == "+" else [word] for word in entry.split()))


def _forms(word: str) -> list[str]:
    """More than English has, which does no harm."""
    if re.search("[^aeiou]y$", word):
        return [word, f"{word[:-1]}ies", f"{word[:-1]}ied", f"{word}ing"]
    stems = [word[:-1]] if word.endswith("e") else [word, word + word[-1]]
    plural = f"{word}es" if word.endswith(("s", "sh", "ch", "x")) else f"{word}s"
    return [word, plural, *(stem + ending for stem in stems for ending in ("ed", "ing"))]


def _users(file: Path) -> Iterator[tuple[Phrase, float]]:
    for row in read_rows(file, what="lexicon", required=["word"]):
        try:
            score = _score_in(row.values)
        except (ValueError, TypeError) as error:
            raise InputError(f"{row.place}: {error}. Give a `score` from -1 to 1, or positive or negative.") from None
        if score is not None and (phrase := tuple(words_of(str(row.values["word"])))):
            yield phrase, score


def _score_in(values: Mapping[str, Any]) -> float | None:
    """Loughran and McDonald's file has the year in which a word was listed, and its negative if it was dropped."""
    if "positive" in values and "negative" in values:
        return float((float(values["positive"] or 0) > 0) - (float(values["negative"] or 0) > 0)) or None
    written = next((str(values[key]) for key in ("score", "sentiment", "polarity", "weight") if key in values), "")
    text = written.strip().lower().replace("−", "-").replace(",", ".")
    if text in _LABELS:
        return _LABELS[text]
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text) or not -1 <= float(text) <= 1:
        raise ValueError(f"the score is {written!r}")
    return float(text)
