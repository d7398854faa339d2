"""The news's regime vector, as each mandate takes it. It shapes proposals and sizes, and no gate sees it."""

from datetime import date

from hmas.engines.events.catalogue.view import View
from hmas.engines.events.project import for_events
from hmas.engines.events.signals.overlay import RegimeVector, regime_vector
from hmas.engines.research.project import Project


def news_of(project: Project, as_of: date | None = None) -> RegimeVector:
    with project.records() as store:
        return regime_vector(View.of(for_events(project), store, as_of))


def news_for_the_proposer(project: Project, mandate: str, as_of: date) -> list[str]:
    news, tilt = news_of(project, as_of), project.settings.mandate(mandate).news_tilt
    aim = "seeks what gains from a dislocation" if tilt > 0 else "takes less risk"
    return news.lines + [f"Under stress, the {mandate} mandate {aim}."] * bool(news.lines and tilt)
