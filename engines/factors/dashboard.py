"""The dashboard's page of campaigns. It needs no extra."""

from collections.abc import Iterator

from hmas.harness.dashboard import Page, Section, Visit
from hmas.harness.pages.table import Link


def _sections(visit: Visit) -> Iterator[Section]:
    run = visit.number("run")
    columns, where = ["campaign", "name", "proposer", "prices"], {} if run is None else {"run": run}
    yield visit.listing(
        "Runs",
        "factor_runs",
        columns,
        where={} if run is None else {"id": run},
        opens=(lambda row: Link.to("campaigns", run=row["id"])) if run is None else None,
        most=15,
    )
    yield visit.listing("Trials", "factor_trials", ["run", "name", "status", "stage"], where=where, most=25)
    yield visit.listing("Validations", "factor_reports", ["run", "segment"], where=where, most=10)
    yield visit.listing(
        "Openings of a hold-out", "holdout_openings", ["run", "first", "last", "forced"], where=where, most=10
    )


page = Page(
    sections=_sections,
    empty="No campaign has been run. See `hmas factors run --help`, or try `hmas factors demo`.",
    rank=75,
)
