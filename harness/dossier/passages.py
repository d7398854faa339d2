"""Find the few lines of the exhibits that bear on a claim."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.dossier.segments import is_technical, segments_of, size_in_tokens
from hmas.harness.dossier.terms import terms_in

_OF_THE_CONTEXT = 0.25
"""The weight of a word that is only in the rest of the sentence."""
_ONCE_FOUND = 0.25
"""What is left of a word's weight when a chosen line has it, so that the next line brings other words."""
_BESIDE_A_CHOSEN_LINE = 1.3
_NOT_WORTH_READING = 0.15
"""A share of the best line's score."""
_FILLED_UP_TO = 0.75
"""The share of its room to which a short passage is filled with the lines around it."""
_MOST_CANDIDATES = 300


@dataclass(frozen=True)
class Passage:
    lines: tuple[str, ...] = ()
    source: str | None = None
    """The exhibit that has its best line."""
    is_technical: bool = False

    @property
    def text(self) -> str:
        """Some tokenizers drop line breaks, so each line ends in a stop."""
        return " ".join(line if line[-1] in '.!?"”:;,' else f"{line}." for line in self.lines)


class Index:
    def __init__(self, exhibits: Sequence[Exhibit]) -> None:
        self.exhibits = exhibits
        self.lines: list[str] = []
        self._owners: list[Exhibit] = []
        for exhibit in exhibits:
            self.lines += (segments := segments_of(exhibit.text))
            self._owners += [exhibit] * len(segments)
        self._terms = [frozenset(terms_in(line)) for line in self.lines]
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, terms in enumerate(self._terms):
            for term in terms:
                self._places[term].append(place)

    def __contains__(self, term: object) -> bool:
        return term in self._places

    def passage(self, claim: str, *, tokens: int, context: str = "") -> Passage:
        """The lines that together have most of the claim's rarer words, in their own order."""
        weights = self._weights(context, _OF_THE_CONTEXT) | self._weights(claim, 1)
        chosen = self._best_lines(weights, tokens) or [0][: len(self.lines)]
        if not chosen:
            return Passage()
        best = self._owners[chosen[0]]
        chosen += self._neighbours(chosen, int(tokens * _FILLED_UP_TO) - sum(map(self._size, chosen)))
        return Passage(tuple(self.lines[place] for place in sorted(chosen)), best.source, is_technical(best.text))

    def _weights(self, text: str, scale: float) -> dict[str, float]:
        found = (term for term in terms_in(text) if term in self)
        return {term: scale * math.log(1 + len(self.lines) / len(self._places[term])) for term in found}

    def _best_lines(self, weights: dict[str, float], room: int) -> list[int]:
        """Best first."""
        totals: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            for place in self._places[term]:
                totals[place] += weight
        candidates = sorted(heapq.nlargest(_MOST_CANDIDATES, totals, key=totals.__getitem__))
        sizes = {place: self._size(place) for place in candidates}
        chosen: list[int] = []

        def score(place: int) -> float:
            gain = sum(weight for term, weight in weights.items() if term in self._terms[place])
            is_beside = place - 1 in chosen or place + 1 in chosen
            return gain / math.sqrt(sizes[place] + 30) * (_BESIDE_A_CHOSEN_LINE if is_beside else 1)

        floor = _NOT_WORTH_READING * max(map(score, sizes), default=0)
        while fitting := [place for place, size in sizes.items() if size <= room and place not in chosen]:
            if score(best := max(fitting, key=score)) < floor:
                break
            chosen.append(best)
            room -= sizes[best]
            weights = {
                term: weight * (_ONCE_FOUND if term in self._terms[best] else 1) for term, weight in weights.items()
            }
        return chosen

    def _neighbours(self, chosen: list[int], room: int) -> list[int]:
        """What a line means often stands next to it: the body of a function, the answer to a question."""
        added: list[int] = []
        for step in (1, -1, 2, 3, -2):
            for anchor in chosen:
                place = anchor + step
                is_free = 0 <= place < len(self.lines) and place not in chosen and place not in added
                if is_free and self._owners[place] is self._owners[anchor] and self._size(place) <= room:
                    added.append(place)
                    room -= self._size(place)
        return added

    def _size(self, place: int) -> int:
        return size_in_tokens(self.lines[place])


def most_relevant(exhibits: Sequence[Exhibit], claim: str, *, characters: int) -> list[Exhibit]:
    """For a reader with more room: whole exhibits, as far as they fit, and of a long one the part that matters most."""
    if sum(len(exhibit.text) for exhibit in exhibits) <= max(characters, 0):
        return list(exhibits)
    wanted = set(terms_in(claim))
    shared = {exhibit: wanted & exhibit.terms for exhibit in exhibits}
    spread = Counter(term for terms in shared.values() for term in terms)
    kept, longest = [], characters // min(len(exhibits), 3)
    for exhibit in sorted(exhibits, key=lambda exhibit: -sum(1 / spread[term] for term in shared[exhibit])):
        if len(exhibit.text) > longest:
            exhibit = Exhibit(f"part of the {exhibit.source}", _window(exhibit.text, wanted, longest))
        if 0 < len(exhibit.text) <= characters:
            kept.append(exhibit)
            characters -= len(exhibit.text)
    return kept


def _window(text: str, wanted: set[str], size: int) -> str:
    windows = (text[start : start + size] for start in range(0, len(text), max(size // 2, 500))) if size > 0 else ()
    return max(windows, key=lambda window: sum(map(window.lower().__contains__, wanted)), default="")
