"""Correct the default model by what code can see. Alone it is too strict with paraphrase, and misses a changed name.

The weights are a logistic regression's. `tests/benchmarks/skeptic_accuracy.py` fits them and prints them.
"""

import itertools
import math
import statistics
from collections.abc import Container, Mapping, Sequence

from hmas.harness.agents.model import Pair
from hmas.harness.agents.roster import PINNED_REVISIONS, AgentSpec
from hmas.harness.dossier.passages import Index
from hmas.harness.dossier.terms import content_words, term_of, terms_in
from hmas.harness.skeptic.default import DEFAULT_MODEL
from hmas.harness.skeptic.reading import Question

FOR_PROSE = {
    "constant": 1.82,
    "model": 0.56,
    "overlap": 3.03,
    "phrases": 0.88,
    "number": -1.34,
    "names": -0.63,
    "summary": -0.39,
    "length": -0.28,
}
FOR_CODE_AND_LOGS = {"constant": 1.14, "model": 0.43, "overlap": 1.44, "number": -0.97}

_USUAL_OVERLAP = 0.8
_WHERE_IT_IS_NOT_ASKED = -2.0
_LONGEST_FACT, _SHORTEST_SUMMARY = 18, 30
"""In content words. A summary shares its source's words whether or not it is faithful."""


def is_fitted_to(spec: AgentSpec) -> bool:
    return (spec.settings.kind, spec.model, spec.revision) == ("hf", DEFAULT_MODEL, PINNED_REVISIONS[DEFAULT_MODEL])


def signals_of(questions: Sequence[Question], index: Index) -> dict[str, float]:
    """`model` is to be replaced by the model's log-odds for the weakest part, if it is asked."""
    claim = " ".join(dict.fromkeys(each.part.sentence for each in questions))
    length = min(max(len(content_words(claim)), 3), 60)
    summary = min(max((length - _LONGEST_FACT) / (_SHORTEST_SUMMARY - _LONGEST_FACT), 0), 1)
    in_passages = statistics.fmean(_overlap(each.pair.claim, set(terms_in(each.pair.document))) for each in questions)
    # A sentence's first word has a capital whatever it is.
    words = (word for each in questions for word in content_words(each.part.sentence.partition(" ")[2]))
    unknown_names = {term_of(word) for word in words if word[0].isupper() and term_of(word) not in index}
    return {
        "constant": 1,
        "model": _WHERE_IT_IS_NOT_ASKED,
        "overlap": ((_overlap(claim, index) + in_passages) / 2 - _USUAL_OVERLAP) * (1 - summary),
        "phrases": statistics.fmean(_shared_phrases(each.pair) for each in questions) * (1 - summary),
        "number": any(each.missing_numbers for each in questions),
        "names": min(len(unknown_names), 2),
        "summary": summary,
        "length": math.log(length),
    }


def combined(signals: Mapping[str, float], *, is_technical: bool) -> float:
    return sum(weight * signals[name] for name, weight in (FOR_CODE_AND_LOGS if is_technical else FOR_PROSE).items())


def _shared_phrases(pair: Pair) -> float:
    """The share of the claim's neighbouring words that are neighbours in the passage too."""
    phrases, known = (list(itertools.pairwise(terms_in(text))) for text in (pair.claim, pair.document))
    return sum(phrase in known for phrase in phrases) / max(len(phrases), 1)


def _overlap(claim: str, known: Container[str]) -> float:
    """The share of its words that are known. Long words, names and numbers say more."""
    weights = {
        term_of(word): 1.5 if word[0].isdigit() else min(len(word), 9) / 6 * (1.5 if word[0].isupper() else 1)
        for word in content_words(claim)
    }
    return sum(weight for term, weight in weights.items() if term in known) / sum(weights.values()) if weights else 0
