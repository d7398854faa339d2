"""Split prose into sentences, and sentences into clauses."""

import re
from collections.abc import Iterator

from hmas.harness.patterns import lazy, one_of
from hmas.harness.report import mood
from hmas.harness.report.mentions import PROTECTED
from hmas.harness.report.vocabulary import DID, DO, DOES, OPENING

LONGEST_SENTENCE = 1200

_SENTENCE_END = lazy(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bapprox)(?<!\bincl)(?<![.!?]{2})[.!?]+[)*_]*\s+")
_STRONG_JOINT = lazy(
    r"; ",
    r",? (?=(?:but|because|although|though|whereas|however)\b)",
    r", (?=(?:so|since|while|yet|as)\b)",
)
_WEAK_JOINT = lazy(r"(?:,? and|,| -|:) ", r" (?=so\b)")

_FINITE = one_of(r"""
    is, are, was, were, has, have, had, does, do, did, passe[sd], pass, fails?, failed, succeeds, succeeded, remains?,
    stays?, builds, compiles, runs, ran, reports, shows, exits, gives, returns, works, should, would, will, might, may,
    can, could, now, still, left, committed, pushed, went, came, comes, rose, fell, \w+n't
""")
_VERB = lazy(rf"\b(?:{_FINITE}|{DID}|passing|green|clean)\b")
_WORD_OF_A_SUBJECT = r"(?!(?:that|which|who|where|when|to|and|for|with|including|e\.g)\b)[^\s,:(]+"
_NEW_CLAUSE = lazy(
    r"(?:i|we|i've|i'm|it|they|there|which|nothing|so)\b",
    rf"{OPENING}(?:{DID}|ran|re-?ran|committed|pushed|left|kept)\b(?!$)",
    rf"(?:{_WORD_OF_A_SUBJECT} ){{1,7}}{_FINITE}\b",
)
_NEW_ORDER = lazy(rf"(?:also |then )?(?:{DO}|{DOES}) ")


def sentences(source: str) -> Iterator[str]:
    """Exact parts of `source`."""
    masked = PROTECTED.sub(lambda match: "x" * len(match[0]), source)
    start = 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(masked)), len(source)]:
        for cut in range(start, end, LONGEST_SENTENCE):
            if sentence := source[cut : min(cut + LONGEST_SENTENCE, end)].strip():
                yield sentence
        start = end


def clauses(sentence: str, *, orders_are_claims: bool) -> Iterator[tuple[str, bool]]:
    """Each clause of a sentence's shape, and whether its author asserts it."""
    if mood.asserts_nothing(sentence, orders_are_claims=orders_are_claims):
        yield sentence, False
        return
    for part in _STRONG_JOINT.split(sentence.rstrip(".!")):
        in_doubt = False
        for clause in _split_weakly(part, orders_are_claims):
            doubt = mood.doubt_in(clause)
            work = mood.STARTS_WITH_WORK.match(clause) or (orders_are_claims and mood.STARTS_WITH_ORDER.match(clause))
            if doubt and work and doubt.start() > work.end():
                # In "added a flag that will ..." the hedge is about the flag, not about adding it.
                yield clause[: doubt.start()].strip(), True
                yield clause[doubt.start() :], False
            else:
                # A hedge reaches over an "and", until the author speaks again.
                in_doubt = bool(doubt) or (in_doubt and not re.match(r"(?:i|we|i've)\b", clause))
                yield clause, not in_doubt and (orders_are_claims or not mood.is_advice(clause))


def _split_weakly(part: str, orders_are_claims: bool) -> Iterator[str]:
    """Split at a comma or an "and" only between two clauses, so that "tests and lint pass" stays whole."""
    start = 0
    for joint in _WEAK_JOINT.finditer(part):
        left, right = part[start : joint.start()], part[joint.end() :]
        left_is_a_clause = _VERB.search(left) or (orders_are_claims and mood.STARTS_WITH_ORDER.match(left))
        right_is_a_clause = _NEW_CLAUSE.match(right) or (orders_are_claims and _NEW_ORDER.match(right))
        if left_is_a_clause and right_is_a_clause and left.count("(") == left.count(")") and " " in left:
            yield left
            start = joint.end()
    yield part[start:]
