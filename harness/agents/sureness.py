"""How sure a model was of its reply, by its own log-probabilities."""

import statistics

from hmas.harness.agents.model import Reply, Token

_SHORT_ANSWER = 12


def margin_of(reply: Reply) -> float | None:
    """The lead of the likeliest token over the next, in nats; None if the backend does not tell.

    A short answer is as sure as its weakest word. In a long one some choice of words is always open, so the median
    counts.
    """
    leads = [lead for token in answer_tokens(reply) if (lead := _lead(token)) is not None]
    if not leads:
        return None
    return min(leads) if len(leads) <= _SHORT_ANSWER else statistics.median(leads)


def answer_tokens(reply: Reply) -> list[Token]:
    """Those after the reasoning that have a letter or a digit."""
    ends = [place for place, token in enumerate(reply.tokens, 1) if "</think>" in token.text]
    return [token for token in reply.tokens[max(ends, default=0) :] if any(map(str.isalnum, token.text))]


def _lead(token: Token) -> float | None:
    """`Yes` is no rival of ` yes`."""
    if len(token.likeliest) < 2:
        return None
    (best, logprob), *others = token.likeliest
    rivals = [rival for text, rival in others if text.strip().lower() != best.strip().lower()]
    return logprob - (rivals[0] if rivals else others[-1][1] - 1)
