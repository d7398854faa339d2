"""Rungs one and two, in order. This is imported only when a model may be needed."""

import contextlib
import functools
import shlex
from collections.abc import Collection, Sequence

from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.claims.evidence import Evidence
from hmas.harness.dossier.gathering import MOST_FILES, gather
from hmas.harness.ladder.doubts import question_claims, weigh_doubts
from hmas.harness.ladder.reviews import Reviews
from hmas.harness.ladder.upper_rungs import Climb
from hmas.harness.ladder.verification import JudgedClaim
from hmas.harness.store.location import store_folder


def ask_models(
    unchecked: Sequence[JudgedClaim], climb: Climb, rungs: Collection[int], *, skips_skeptic: bool
) -> list[JudgedClaim]:
    """With `skips_skeptic`, claims go straight to the panel where rung one is left out."""
    evidence, claims = climb.evidence, list(unchecked)
    root = evidence.change.repository.root if evidence.change_if_any else evidence.folder
    router = Router(
        evidence.config,
        folder=root,
        store=evidence.store or store_folder(None),
        objection=functools.partial(_objection, evidence),
    )
    exhibits = functools.cache(lambda: gather(evidence))
    reviews = Reviews(climb, router, exhibits, has_models=2 in rungs)
    ruled = [reviews.of_claim(claim) for claim in claims if reviews.has_ruling(claim)]
    claims = [claim for claim in claims if not reviews.has_ruling(claim)]
    if 1 in rungs and claims:
        claims = question_claims(claims, climb, router, exhibits())
    if 2 in rungs and (1 in rungs or skips_skeptic):
        claims = [claim if claim.has_support else reviews.of_claim(claim) for claim in claims]
    else:
        claims = weigh_doubts(claims, climb)
    claims += [*ruled, *reviews.of_state_change()]
    if climb.ran and evidence.change_if_any and (changed := len(evidence.change.files)) > MOST_FILES:
        climb.notes.append(f"Of {changed} changed files, models saw only the {MOST_FILES} nearest to the report.")
    climb.notes += filter(None, [router.meter.problem])
    return claims


def _objection(evidence: Evidence, spec: AgentSpec) -> str | None:
    """The judged cannot edit the judge, be it a script or a folder of weights."""
    change = evidence.change_if_any
    if change is None:
        return None
    if evidence.config.is_from_the_change and not spec.is_personal:
        is_forbidden = spec.settings.command and evidence.bench is None
        return "the change brought this command, and --no-run runs none of its code" if is_forbidden else None
    named = [spec.model] if spec.settings.kind == "hf" else []
    with contextlib.suppress(ValueError):
        named += shlex.split(spec.settings.command or "")
    for word in (word.removeprefix(f"{change.repository.root}/").removeprefix("./").rstrip("/") for word in named):
        is_a_folder = spec.settings.kind == "hf"
        for path in (path for path in change.files if path == word or (is_a_folder and path.startswith(f"{word}/"))):
            return f"the change edits {path}, which is part of it"
    return None
