"""Every problem of a campaign. None hides another."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from hmas.engines.factors.campaign import Campaign
from hmas.engines.factors.data.loading import load_dataset
from hmas.engines.factors.gate.refusals import Refused
from hmas.engines.factors.gate.syntax import parsed
from hmas.engines.factors.prompts.dates import dates_in
from hmas.engines.factors.running.records import training_of
from hmas.engines.market.project import Project
from hmas.harness.documents import DocumentError
from hmas.harness.errors import InputError
from hmas.harness.sandbox.box import SandboxError
from hmas.harness.text import listing


@dataclass
class Findings:
    has_data: bool
    problems: list[str]
    notes: list[str]
    factors: list[str] = field(default_factory=list)
    """The reference and the known ones, if all were built."""

    @contextlib.contextmanager
    def collecting(self, origin: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems += error.problems if isinstance(error, DocumentError) else (f"{origin}{error}",)


def lint_campaign(campaign: Campaign, project: Project, prices: Path | None) -> Findings:
    found = Findings(bool(prices or campaign.settings.data.prices), list(campaign.problems), list(_of_dates(campaign)))
    _check_factors(campaign, found)
    router = project.router()
    for role, whom in campaign.settings.roles.items():
        with found.collecting(f"{campaign.file.name}: roles.{role}: "):
            router.candidates(whom)
    if found.has_data:
        with found.collecting():
            _check_data(campaign, prices, found)
    return found


def _check_factors(campaign: Campaign, found: Findings) -> None:
    """With no vocabulary, each would be blamed for that."""
    settings = campaign.settings
    if not (campaign.vocabulary.fields and campaign.vocabulary.operators):
        return
    settings = replace(settings, reference=_that_parse(settings.reference), known=_that_parse(settings.known))
    try:
        with found.collecting():
            found.factors = list(replace(campaign, settings=settings).given)
    except SandboxError as error:
        if not found.problems:
            raise
        found.notes.append(f"The reference and known factors were not built: {error}")


def _that_parse(codes: dict[str, str]) -> dict[str, str]:
    """The others are among the campaign's problems already."""
    sound = {}
    for name, code in codes.items():
        with contextlib.suppress(Refused):
            parsed(code)
            sound[name] = code
    return sound


def _check_data(campaign: Campaign, prices: Path | None, found: Findings) -> None:
    dataset = load_dataset(campaign, prices)
    found.notes += dataset.notes
    last = dataset.dates[-1].date()
    found.problems += (
        f"{campaign.file.name}: segments.{name}: it begins on {start}, and the data ends on {last}"
        for name, start in vars(campaign.settings.segments).items()
        if isinstance(start, date) and start > last
    )
    training_of(campaign, dataset)


def _of_dates(campaign: Campaign) -> Iterator[str]:
    settings, vocabulary = campaign.settings, campaign.vocabulary
    texts = {
        "market": settings.market,
        "directions": "\n".join(settings.directions),
        **{f"the mechanism {each.name}": f"{each.name}: {each.description}" for each in settings.mechanisms},
        **{f"the factor {name}": f"{name}: {code}" for name, code in (settings.reference | settings.known).items()},
        **{f"the family {each.name}": each.description or each.name for each in vocabulary.families},
        **{f"the field {name}": each.description for name, each in vocabulary.fields.items()},
        **{f"the operator {name}": each.description for name, each in vocabulary.operators.items()},
        **{f"the {name} template": text for name, text in campaign.templates.items()},
    }
    for origin, text in texts.items():
        if dates := dates_in(text, vocabulary.names):
            yield f"Prompts leave {listing(dict.fromkeys(dates), most=10)} out of {origin}."
    for name in filter(dates_in, vocabulary.names):
        yield f"Prompts show the name {name} whole, since code must write it. If it holds a date, rename it."
