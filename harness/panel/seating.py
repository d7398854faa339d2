"""Who sits: one reviewer of each family, a top tier above them, and never the author's own model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hmas.harness.agents.roster import METERED, AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import JUDGE
from hmas.harness.errors import ConfigError, InputError
from hmas.harness.panel.authorship import is_own_work
from hmas.harness.panel.settings import PanelSettings


@dataclass(frozen=True)
class Seating:
    reviewers: tuple[AgentSpec, ...]
    top: tuple[AgentSpec, ...]
    notes: tuple[str, ...]
    """Who does not sit, and why."""


def seating(router: Router, settings: PanelSettings, authors: Sequence[str]) -> Seating:
    notes = []

    def impartial(specs: Sequence[AgentSpec]) -> Iterator[AgentSpec]:
        for spec in specs:
            if author := next((author for author in authors if is_own_work(spec, author, router.roster)), None):
                notes.append(f"{spec.name} does not sit: it may be the author's own model ({author}).")
            else:
                yield spec

    candidates, above = _candidates(router, settings)
    families: dict[str, AgentSpec] = {}
    for spec in impartial(candidates):
        if (kin := families.setdefault(spec.family, spec)) is not spec:
            notes.append(f"{spec.name} does not sit: {kin.name} already sits for the family {spec.family}.")
    reviewers = tuple(families.values())
    if len(reviewers) == 1:
        notes.append(f"There is no panel: it takes two families, and only {reviewers[0].name} sits.")
    notes += (f"{spec.name} does not sit in the top tier: it is a reviewer." for spec in above if spec in reviewers)
    top = tuple(impartial([spec for spec in above if spec not in reviewers]))
    return Seating(reviewers, top, tuple(dict.fromkeys(notes)))


def _candidates(router: Router, settings: PanelSettings) -> tuple[list[AgentSpec], list[AgentSpec]]:
    holders = router.holders(JUDGE) if None in (settings.reviewers, settings.top) else []
    reviewers, top = _named(router, settings.reviewers, "reviewers"), _named(router, settings.top, "top")
    if settings.reviewers is None:
        reviewers = [spec for spec in holders if spec.tier < METERED and spec not in top]
    if settings.top is None:
        top = [spec for spec in holders if spec.tier == METERED and spec not in reviewers]
    return reviewers, top


def _named(router: Router, names: Sequence[str] | None, key: str) -> list[AgentSpec]:
    try:
        return [router.roster[name] for name in dict.fromkeys(names or ())]
    except InputError as error:
        raise ConfigError(f"panel.{key}: {error}") from error
