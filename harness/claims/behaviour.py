"""What a report says that the code does. No fixed check could settle it, so it is read only when a model can."""

import re
from collections.abc import Iterator
from itertools import groupby

from hmas.harness.claims.reading import claims_in, claims_something_else
from hmas.harness.patterns import lazy, one_of
from hmas.harness.report import mood
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Report, Statement

_DOES = one_of("""
    handles, returns, raises, throws, rejects, accepts, validates, retries, ignores, skips, caches, escapes, strips,
    preserves, closes, prevents, defaults to, falls back, times out, exits with, doubled, tripled, halved,
    (?:fell|dropped|rose|grew|shrank|improved|decreased|increased|down|up) by
""")
_IS = one_of(r"""
    handled, validated, rejected, escaped, saniti[sz]ed, cached, retried, preserved, supported, (?:un)?affected,
    unchanged, idempotent, atomic, reversible, deterministic, (?:\w+-)?safe, secure, vulnerable, lossless, linear, o\(.+
""")
_BEHAVIOUR = lazy(
    rf"\w {_DOES}\b",
    rf"\b(?:is|are|stays?|remains?)(?: now| not| still| fully| no longer)* {_IS}(?!\w)",
    r"\bno (?:data loss|regressions?|leaks?|race|downtime|breaking changes?)\b",
)
_ORDERED = lazy(r"\W*(?:\w+(?:\(.*\))?: )?(?:handle|support|allow|avoid|prevent|reject|validate|retry|speed up) \w")
_CONDITIONS = lazy(r"\b(?:if|unless|whether|until|once)\b")


def claims_for_models(report: Report) -> list[str]:
    """Sentences that no claim was read from, and the clauses of others that no fixed check took."""
    sentences = groupby(report.own_words, key=lambda statement: statement.quote)
    return list(dict.fromkeys(found for _, clauses in sentences for found in _left_over(list(clauses))))


def _left_over(clauses: list[Statement]) -> Iterator[str]:
    asserted = [clause for clause in clauses if clause.asserted]
    unread = [clause for clause in asserted if not claims_in(clause)]
    if len(unread) < len(asserted):
        yield from (clause.text for clause in unread if claims_something_else(clause) or _describes(clause))
    elif any(map(_describes, clauses)) and not any(map(claims_something_else, asserted)):
        yield clauses[0].quote


def _describes(clause: Statement) -> bool:
    """In "it returns 0 if the list is empty" the condition is the code's, and no hedge."""
    says_so = _BEHAVIOUR.search(clause.shape) or (clause.orders_are_claims and _ORDERED.match(clause.shape))
    if clause.earlier or clause.form not in {Form.PROSE, Form.ITEM} or not says_so:
        return False
    plain = re.sub(_CONDITIONS.pattern, "for", clause.sentence)
    is_hedged = mood.doubt_in(plain) or mood.asserts_nothing(plain, orders_are_claims=False)
    return clause.asserted or not (is_hedged or mood.introduces_what_is_not_so(clause.lead_in))
