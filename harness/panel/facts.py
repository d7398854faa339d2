"""Reviews that nobody has come to."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from hmas.harness.durations import span
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.panel.schema import IS_OPEN
from hmas.harness.text import plural

_PATIENCE = timedelta(days=1)


def _read(checkup: Checkup) -> Iterator[Fact]:
    rows = checkup.rows(f"SELECT at, worktree FROM reviews WHERE {IS_OPEN}")
    # Nobody is waiting for those of a worktree that is gone.
    ages = [checkup.age(row["at"]) for row in rows if not row["worktree"] or Path(row["worktree"]).is_dir()]
    checkup.count(len(ages), "open review")
    if late := [age for age in ages if age > _PATIENCE]:
        have, longest = ("has", "") if len(late) == 1 else ("have", "up to ")
        text = f"{plural(len(late), 'review')} {have} waited {longest}{span(max(late))} for a person."
        yield Fact("review-waiting", "reviews", Severity.WARNING, text, "hmas review list")


source = FactSource(_read)
