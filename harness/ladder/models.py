"""Rungs one and two, in order. This is imported only when a model may be needed."""

import functools
import itertools
import posixpath
import re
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
        if spec.settings.command and evidence.bench and evidence.bench.sandboxed:
            return "the change brought this command, and it would run outside the sandbox"
        is_forbidden = spec.settings.command and evidence.bench is None
        return "the change brought this command, and --no-run runs none of its code" if is_forbidden else None
    parts = [part.removeprefix(f"{change.repository.root}/") for part in _parts_of(spec)]
    edited = (path for path in change.files for part in parts if f"/{part}/" in f"/{path}/")
    return next((f"the change edits {path}, which is part of it" for path in edited), None)


def _parts_of(spec: AgentSpec) -> list[str]:
    """A model's folder, or the scripts and modules that a command names."""
    if spec.settings.kind == "hf":
        return [posixpath.normpath(spec.model)]
    command = _without_prose(spec.settings.command or "")
    modules = [name.replace(".", "/") for name in re.findall(r"\bpython[\d.]* -m ([\w.]+)", command)]
    files = [word for word in re.findall(r"[\w./@+-]+", command) if re.search(r"\w\.\w+$|/\w", word)]
    return [*map(posixpath.normpath, files), *(f"{each}{end}" for each in modules for end in (".py", "/__main__.py"))]


def _without_prose(command: str) -> str:
    """A prompt among its arguments may well name a file of the change. What follows `-c` is run."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    return " ".join(word for last, word in itertools.pairwise(["", *words]) if " " not in word or last in {"-c", "-lc"})
