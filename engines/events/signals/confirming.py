"""The top tier reads each impact against its source. What it has not confirmed is trusted with nothing."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from hmas.engines.events.catalogue.view import CONFIRMED, UNREVIEWED, Impact, View
from hmas.engines.events.digest.reading import SOURCE
from hmas.engines.events.project import Project
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.panel.authorship import is_own_work
from hmas.harness.panel.hearing import hear
from hmas.harness.panel.model import ERROR, REFUTED, SUPPORTED, UNPROVEN, Opinion
from hmas.harness.panel.panel import Panel
from hmas.harness.panel.prompts import Form, Question
from hmas.harness.store.store import Store
from hmas.harness.text import shortened

UNREACHABLE = "unreachable"

_FORM = Form(
    "claim",
    "The artifact is a news item. Does it bear the claim out? Judge by its words alone, and not by what you know of "
    "later events.",
    {
        SUPPORTED: "it concerns that asset, and is news of that kind for its price",
        REFUTED: "it concerns something else, or is not news of that kind",
        UNPROVEN: "it does not show which. Quote the closest evidence",
    },
)
_LONGEST_SOURCE = 8000
_FAILURES_IN_A_ROW = 3


@dataclass(frozen=True, kw_only=True)
class Reviews:
    confirmed: int = 0
    refuted: int = 0
    unproven: int = 0
    unreachable: int = 0
    waiting: int = 0
    problem: str | None = None


def confirm(
    project: Project,
    store: Store,
    router: Router | None,
    *,
    items: Collection[int] | None = None,
    most: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Reviews:
    """The predictions of these items, or all that have no verdict. A verdict is never asked for twice."""
    waiting, top = _waiting(project, store, items), Panel(router, author=None).top if router else ()
    if not waiting or not router or not top:
        problem = "No top-tier reviewer sits. Name one as `top` in [panel]." if router and waiting else None
        return Reviews(waiting=len(waiting), problem=problem)
    counts, failures, problem = Counter[str](), 0, None
    for impact in waiting[: project.settings.most_reviews if most is None else most]:
        progress(f"Confirming {counts.total() + 1:,} of {len(waiting):,}")
        opinion = _opinion(store, router, top, impact)
        status = {SUPPORTED: CONFIRMED, ERROR: UNREACHABLE}.get(opinion.verdict, opinion.verdict)
        said = {"reviewer": opinion.reviewer, "quote": opinion.quote, "reason": shortened(opinion.reason, 1000)}
        store.append("event_reviews", {"item": impact.item, "asset": impact.asset, "status": status, **said})
        counts[status] += 1
        failures, problem = (failures + 1, opinion.reason) if status == UNREACHABLE else (0, problem)
        if failures == _FAILURES_IN_A_ROW:
            break
    if problem:
        project.monitor(store).error("hmas.events", problem := f"The top-tier reviewer gave no verdict: {problem}")
    return Reviews(**counts, waiting=len(waiting) - counts.total() + counts[UNREACHABLE], problem=problem)


def _waiting(project: Project, store: Store, items: Collection[int] | None) -> list[Impact]:
    """The oldest first, so that no later item decides which are reviewed. Those that failed before go last."""
    since = None
    if items is not None:
        if not items:
            return []
        (first,) = store.rows("SELECT min(known) FROM event_items WHERE id >= ?", [min(items)])[0]
        since = datetime.fromisoformat(first) - timedelta(seconds=1)
    found = [
        each
        for each in View.of(project, store).impacts(since=since)
        if each.direction and each.review in (UNREVIEWED, UNREACHABLE) and (items is None or each.item in items)
    ]
    found.reverse()
    return sorted(found, key=lambda each: each.review == UNREACHABLE)


def _opinion(store: Store, router: Router, top: Sequence[AgentSpec], impact: Impact) -> Opinion:
    title, text, reader, source = store.rows(
        "SELECT title, text, read_by, source FROM event_items i JOIN event_readings ON item = i.id WHERE i.id = ?",
        [impact.item],
    )[0]
    if source == "gdelt" and reader == SOURCE:  # Its title is our own wording of GDELT's codes, and proves nothing.
        title, text = text or "There is no text.", ""
    claim = f"This is {'good' if impact.sentiment > 0 else 'bad'} news for the price of {impact.asset}."
    question = Question(_FORM, claim, [Exhibit("news item", f"{title}\n{text}"[:_LONGEST_SOURCE])], "NAME")
    opinion = Opinion(role="top", reviewer=reader, verdict=ERROR, reason="no model may confirm its own reading")
    for spec in (each for each in top if not (reader in router.roster and is_own_work(each, reader, router.roster))):
        if (opinion := hear(router, spec, "top", question)).verdict != ERROR:
            break
    return opinion
