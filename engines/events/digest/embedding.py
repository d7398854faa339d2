"""A text as a direction. Vectors are whole numbers, so that a similarity is the same on every machine."""

import base64
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hmas.engines.events.digest.lexicon import words_of
from hmas.engines.events.settings import HASHED
from hmas.harness.extras import require_extra

_DIMENSIONS = 256
_STEM = 5
_FILLERS = frozenset(
    ", a an the of to in on at for and or as by with from is are was were be has have had its it "
    "that this after says said "
    "will amid over".split()
)
_DRESSING = re.compile(
    r"(?i)^\W*(?:(?:update|wrapup|refile|corrected|rpt|exclusive|breaking|alert|analysis|rt @\w+) ?\d* ?[-:–—|] ?)+"
    r"|\s[-–—|]\s(?:(?-i:[A-Z])[\w.&]* ?){1,4}$|\((?:reuters|ap|afp|bloomberg|pti)\)"
)


def wording_of(title: str) -> frozenset[str]:
    """The words that carry a headline, without what a newsroom puts before or after it."""
    return frozenset(words_of(_DRESSING.sub(" ", title[:500]))) - _FILLERS


def embedded(titles: Sequence[str], embedder: str, root: Path) -> list[str]:
    if embedder == HASHED:
        vectors = np.array([_hashed(title) for title in titles])
    else:
        encoder = require_extra("hmas.harness.agents.kinds.hf.embedding", extra="models", needed_by=embedder)
        vectors = encoder.embed(embedder, root, [_DRESSING.sub(" ", title[:500]) for title in titles])
    scaled = np.rint(127 * vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)).astype(np.int8)
    return [base64.b64encode(zlib.compress(row.tobytes(), 1)).decode() for row in scaled]


def vector_in(stored: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(stored)), np.int8)


def _hashed(title: str) -> np.ndarray:
    """Each stem goes to four places, so that two which share one do not pass for the same."""
    vector = np.zeros(_DIMENSIONS)
    for stem in {word[:_STEM] if len(word) > _STEM else word.removesuffix("s") for word in wording_of(title)}:
        places = zlib.crc32(stem.encode(errors="replace")).to_bytes(4)
        for turn, place in enumerate(places):
            vector[place] += 1 if places[turn - 1] & 1 else -1
    return vector
