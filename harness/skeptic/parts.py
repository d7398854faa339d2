"""Split a compound claim. A model that is asked about the whole says yes to one that is half true."""

import re
from dataclasses import dataclass

from hmas.harness.dossier.segments import sentences_in
from hmas.harness.dossier.terms import content_words

_FEWEST_WORDS = 3
_LONGEST_SENTENCE = 60
_JOINT = re.compile(
    r"[;:] |,? (?=(?:but|while|whereas|al?though|because) )"
    r"|, (?:and |as well as |(?=(?:which|who|where|including|with|\w+ing) ))"
    r"| and (?=(?:was|is|has|had|were|are|have|also|later|then|now|no longer|it|I|\w+ed) )"
)


@dataclass(frozen=True)
class Part:
    text: str
    sentence: str
    """The one that it is from, which names what a clause only points to."""


def parts_of(claim: str) -> list[Part]:
    """The sentences of a claim that has several, or else the clauses of its one."""
    sentences = sentences_in(claim)
    return [
        Part(text if text[-1] in ".!?" else f"{text}.", sentence)
        for sentence in sentences
        for text in (
            _clauses(sentence) if len(sentences) == 1 or len(sentence.split()) > _LONGEST_SENTENCE else [sentence]
        )
    ]


def _clauses(sentence: str) -> list[str]:
    clauses, start = [], 0
    for joint in _JOINT.finditer(sentence):
        left, right = sentence[start : joint.start()], sentence[joint.end() :]
        is_enclosed = left.count('"') % 2 or left.count("`") % 2 or left.count("(") != left.count(")")
        if len(content_words(left)) > _FEWEST_WORDS <= len(content_words(right)) and not is_enclosed:
            clauses.append(left)
            start = joint.end()
    return [*clauses, sentence[start:]]
