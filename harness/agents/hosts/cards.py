"""Pair the cards on the record with those in a machine."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hmas.harness.agents.hosts.gpus import Gpu
from hmas.harness.agents.hosts.settings import Card

# The driver and error correction keep some: a T4 of 16 GB reports 15.
_SLACK = 0.1


@dataclass(frozen=True)
class Pairing:
    """Each `Card` here stands for one card, whatever its count."""

    pairs: tuple[tuple[Card, Gpu], ...]
    missing: tuple[Card, ...]
    unrecorded: tuple[Gpu, ...]

    @property
    def memory(self) -> int:
        """Of the recorded cards that are really there."""
        return sum(
            card.memory if has_its_size(card, gpu) else min(card.memory, gpu.memory or 0) for card, gpu in self.pairs
        )


def paired(cards: Sequence[Card], gpus: Sequence[Gpu]) -> Pairing:
    """Of cards that look alike, the movable one is the one that is missing."""
    # "RTX 3090 Ti" chooses before "RTX 3090", which would take either.
    order = sorted(cards, key=lambda card: (card.movable, -len(_words(card.name))))
    missing, unrecorded, pairs = [card for card in order for _ in range(card.count)], list(gpus), []
    tests: tuple[Callable[[Card, Gpu], bool], ...] = (is_the_same, has_its_name)
    for fits in tests:
        for card in tuple(missing):
            if gpu := next((gpu for gpu in unrecorded if fits(card, gpu)), None):
                pairs.append((card, gpu))
                missing.remove(card)
                unrecorded.remove(gpu)
    return Pairing(tuple(pairs), tuple(missing), tuple(unrecorded))


def is_the_same(card: Card, gpu: Gpu) -> bool:
    return has_its_name(card, gpu) and has_its_size(card, gpu)


def has_its_name(card: Card, gpu: Gpu) -> bool:
    """By whole words, so that an A10 is no A100. `RTX3090` may stand for `RTX 3090`."""
    words = _words(gpu.name)
    return set(_words(card.name)) <= {*words, *map("".join, itertools.pairwise(words))}


def has_its_size(card: Card, gpu: Gpu) -> bool:
    return gpu.memory is None or abs(gpu.memory - card.memory) <= _SLACK * card.memory


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())
