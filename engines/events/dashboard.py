"""The dashboard's page of events. It needs no extra."""

from collections.abc import Iterator

from hmas.harness.dashboard import Page, Section, Visit


def _sections(visit: Visit) -> Iterator[Section]:
    yield visit.listing("Graduations", "event_standings", ["type", "graduated", "reason"], most=10)
    yield visit.listing("Items", "event_items", ["publisher", "title", "backfilled"], most=20)
    columns = ["item", "asset", "type", "direction", "entered", "abnormal_return"]
    yield visit.listing("Scored predictions", "event_scores", columns, most=20)
    yield visit.listing("Reviews", "event_reviews", ["item", "asset", "status", "reviewer", "reason"], most=10)


page = Page(sections=_sections, empty="No news has been read. Run `hmas events ingest FILE`.", rank=80)
