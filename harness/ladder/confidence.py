"""Rung three in a verification. A stated confidence is a claim, and has no weight until outcomes give it some."""

import contextlib

from hmas.harness.claims.model import Status
from hmas.harness.dossier.terms import terms_in
from hmas.harness.errors import StoreError
from hmas.harness.ladder.provenance import confidence_words
from hmas.harness.ladder.upper_rungs import Climb
from hmas.harness.ladder.verification import CONFIDENCE, JudgedClaim
from hmas.harness.scoreboard.calibration import Standing, confidence_standing

_SAY_NOTHING = frozenset(terms_in("am m my overall high very fairly about works done correct right fix change holds"))


def stated_confidence(climb: Climb, *, may_gate: bool) -> JudgedClaim:
    """A good record never verifies a report. A bad one leaves it unverified."""
    stated = climb.receipt.confidence or 0.0
    standing = Standing(False, "not calibrated")
    with contextlib.suppress(StoreError):
        if climb.store and may_gate:
            standing = confidence_standing(climb.store, climb.receipt.author, stated)
    if standing.is_calibrated:
        climb.ran.add(3)
    return JudgedClaim(
        kind=CONFIDENCE,
        quote=confidence_words(climb.evidence.report.text) or f"confidence {stated:g}",
        status=Status.UNVERIFIED if standing.likely_fails else Status.UNCHECKED,
        found=f"{stated:.0%} is the author's own figure; {standing.summary}",
        details={"stated": stated},
        rung=3 if standing.is_calibrated else 0,
    )


def says_no_more(quote: str) -> bool:
    """Than how sure its author is: "I am 90% confident that it works" needs no second entry."""
    words = confidence_words(quote)
    return words is not None and _SAY_NOTHING.issuperset(terms_in(quote.replace(words, "")))
