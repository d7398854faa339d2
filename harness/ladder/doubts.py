"""Rung one in a verification. The skeptic's support verifies nothing, and its doubt refutes nothing."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, replace

from hmas.harness.agents.router import Router
from hmas.harness.claims.model import Status
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.errors import HmasError, NewerStoreError, StoreError
from hmas.harness.ladder.upper_rungs import Climb
from hmas.harness.ladder.verification import JudgedClaim
from hmas.harness.panel.authorship import is_own_work
from hmas.harness.panel.model import ERROR, SUPPORTED, Opinion
from hmas.harness.scoreboard.calibration import skeptic_standing
from hmas.harness.skeptic.skeptic import Skeptic, Support, skeptics_of
from hmas.harness.text import plural, shortened

DOUBTED = "doubted"
_LONGEST_LINE = 160


def question_claims(
    claims: Sequence[JudgedClaim], climb: Climb, router: Router, exhibits: Sequence[Exhibit]
) -> list[JudgedClaim]:
    quotes = list(dict.fromkeys(claim.quote for claim in claims))
    climb.progress(f"The skeptic is reading {plural(len(quotes), 'claim')}")
    climb.ran.add(1)
    try:
        holders = skeptics_of(router)
        impartial = [spec for spec in holders if not is_own_work(spec, climb.receipt.author, router.roster)]
        if not impartial:
            raise HmasError(f"{holders[0].name} may be the author's own model")
        supports = Skeptic(router, impartial).weigh([(quote, exhibits) for quote in quotes])
    except NewerStoreError:
        raise
    except HmasError as error:
        opinion = Opinion(role="skeptic", reviewer="skeptic", verdict=ERROR, reason=str(error))
        found, opinions = f"the skeptic could not be asked: {error}", (asdict(opinion),)
        return [replace(claim, status=Status.UNVERIFIED, found=found, rung=1, opinions=opinions) for claim in claims]
    by_quote = dict(zip(quotes, supports, strict=True))
    return [_with_support(claim, by_quote[claim.quote]) for claim in claims]


def weigh_doubts(claims: Sequence[JudgedClaim], climb: Climb) -> list[JudgedClaim]:
    """With nothing above the skeptic, its doubt is a warning, unless outcomes have shown that it is mostly right."""
    models = {claim.opinions[0]["model"] for claim in claims if claim.is_doubted}
    trusted = {}
    with contextlib.suppress(StoreError):
        standings = {model: skeptic_standing(climb.store, model) for model in models if climb.store}
        trusted = {model: standing.summary for model, standing in standings.items() if standing.is_calibrated}
    if trusted:
        climb.ran.add(3)
    return [
        replace(claim, status=Status.UNVERIFIED, found=f"{claim.found}; {trusted[claim.opinions[0]['model']]}")
        if claim.is_doubted and claim.opinions[0]["model"] in trusted
        else claim
        for claim in claims
    ]


def _with_support(claim: JudgedClaim, support: Support) -> JudgedClaim:
    opinion = Opinion(
        role="skeptic",
        reviewer=support.agent,
        verdict=SUPPORTED if support.supported else DOUBTED,
        model=support.model,
        build=support.build,
        p=support.p,
        quote=support.passage or None,
        source=support.source,
        reason=support.reason,
    )
    stance = "finds support for it" if support.supported else "doubts it"
    lines = [f"  {shortened(line, _LONGEST_LINE)}" for line in support.passage.splitlines()]
    return replace(
        claim,
        found=f"the skeptic {stance} (p = {support.p:.2f})" + f": {support.reason}" * bool(support.reason),
        evidence=(f"from {support.source}:", *lines) if lines else (),
        rung=1,
        p=support.p,
        opinions=(asdict(opinion),),
    )
