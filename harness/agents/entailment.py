"""Ask a language model whether a document supports a claim, and read the odds from its answer."""

import math
import re

from hmas.harness.agents.model import Pair, Reply
from hmas.harness.agents.sureness import answer_tokens

# For a model that gives only a word. It is not certainty, since the word is often wrong.
_ODDS_OF_A_WORD = 2.5
_SUREST = 20.0
_MEANINGS = {"yes": 1, "supported": 1, "no": -1, "unsupported": -1, "not supported": -1}
_PROBABILITY = re.compile(r"0(?:\.\d+)?|1(?:\.0+)?")
_ANSWER = re.compile(rf"\W*({'|'.join(_MEANINGS)})(?:[^\w\s][\s\S]*|\s*\n[\s\S]*|\s+[-–—(][\s\S]*|\s*)", re.I)


def question(pair: Pair, *, model: str, chats: bool = True) -> str:
    """A MiniCheck model is asked in the form that it was trained on."""
    if chats:
        task = "Does the document support everything that the claim says? Answer Yes or No."
        asked = f"Document: {pair.document}\nClaim: {pair.claim}"
        return f"{task}\n\n{asked}" if is_minicheck(model) else f"{asked}\n\n{task}"
    return f"Premise: {pair.document}\n\nHypothesis: {pair.claim}\n\nDoes the premise entail the hypothesis? Yes or no?"


def is_minicheck(model: str) -> bool:
    return "minicheck" in model.lower()


def log_odds_in(reply: Reply) -> float:
    """Raises ValueError unless it is a yes, a no or a probability. "No doubt about it" and "Yes, but no" are not."""
    if _PROBABILITY.fullmatch(text := reply.text.strip()):
        return max(-_SUREST, min(_SUREST, math.log(max(float(text), 1e-12) / max(1 - float(text), 1e-12))))
    answer = _ANSWER.fullmatch(text)
    said = {_MEANINGS[word.lower()] for word in re.findall(r"(?i)\b(yes|no)\b(?! \w)", text)}
    if answer is None or said - {sign := _MEANINGS[answer[1].lower()]}:
        raise ValueError(f"it answered {text[:60]!r}, not yes or no")
    likeliest = next((token.likeliest for token in answer_tokens(reply)), ())
    yes, no = (
        sum(math.exp(logprob) for text, logprob in likeliest if text.strip().lower() == word) for word in ("yes", "no")
    )
    if not (yes if sign > 0 else no):
        return sign * _ODDS_OF_A_WORD
    # A word that is not listed is no likelier than the last that is.
    floor = max(math.exp(likeliest[-1][1]), 1e-12) if len(likeliest) > 1 else max(1 - yes - no, 1e-12)
    return max(-_SUREST, min(_SUREST, math.log((yes or floor) / (no or floor))))
