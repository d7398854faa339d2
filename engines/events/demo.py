"""Made-up headlines on real returns, with an effect planted after one kind of them."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

import numpy as np
import pandas as pd

from hmas.engines.events.catalogue.ingesting import Ingested, catalogue
from hmas.engines.events.grading.moves import Prices
from hmas.engines.events.grading.scoring import Scored, score
from hmas.engines.events.project import Project
from hmas.engines.events.sources.acquiring import Batch
from hmas.engines.events.sources.model import IngestOptions, Item
from hmas.engines.events.study.measuring import study_events
from hmas.engines.events.study.model import EventStudy

EVENTS, EFFECT = 100, 0.008

_SPACING = 40
"""Sessions: enough for a headline to be forgotten, and so to be news again."""
_TELLING, _IDLE = "Fed cuts rates, and hints at more stimulus", "Troops attack near the border"


@dataclass(frozen=True, kw_only=True)
class Demo:
    planted: EventStudy
    placebo: EventStudy
    ingested: Ingested
    scored: Scored


def run_demo() -> Demo:
    from arch.data import sp500

    returns = sp500.load()["Adj Close"].pct_change().dropna()
    rows = 500 + _SPACING * np.arange(EVENTS) + np.random.default_rng(0).integers(0, 10, EVENTS)
    days, after = returns.index[rows], returns.index[rows + 1]
    planted = returns + EFFECT * returns.index.isin(after)
    items = [*_reports(_TELLING, days), *_reports(_IDLE, returns.index[rows + _SPACING // 2])]
    with tempfile.TemporaryDirectory(prefix="hmas-") as folder:
        project = Project.scratch(Path(folder))
        ingested = catalogue(project, [Batch("demo", "table", items, is_fetched=False)], IngestOptions(model=False))
        scored = score(project, Prices("sp500", {project.settings.market: planted}, project.zone))
    return Demo(
        planted=study_events(after, planted), placebo=study_events(after, returns), ingested=ingested, scored=scored
    )


def _reports(title: str, days: Iterable[pd.Timestamp]) -> Iterator[Item]:
    for day in days:
        yield Item(title=title, happened=datetime.combine(day, time(14)), publisher="wire")
        yield Item(title=f"UPDATE 1-{title}", happened=datetime.combine(day, time(15)), publisher="gazette")
