"""Predictions that have matured, and that nobody has scored."""

from collections.abc import Iterator

from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import listing, plural

UNSCORED = """
    FROM event_impacts m WHERE m.id > ? AND matures <= ?
    AND version = (SELECT max(version) FROM event_reports WHERE item = m.item)
    AND NOT EXISTS (
        SELECT 1 FROM event_scores s WHERE s.item = m.item AND s.asset = m.asset AND s.direction = m.direction)"""

_COUNTED = 10_000


def _read(checkup: Checkup) -> Iterator[Fact]:
    last = checkup.latest("event_scorings")
    limits = [last["settled_through"] if last else 0, f"{checkup.now:%Y-%m-%d}"]
    if rows := checkup.rows(f"SELECT asset, matures {UNSCORED} LIMIT {_COUNTED}", limits):
        count = f"{'At least ' * (len(rows) == _COUNTED)}{plural(len(rows), 'matured prediction')}"
        assets, first = listing(dict.fromkeys(asset for asset, _ in rows), most=3), min(day for _, day in rows)
        text = f"{count} of events {'has' if len(rows) == 1 else 'have'} no score, the first since {first} ({assets})."
        yield Fact("predictions-unscored", "events", Severity.WARNING, text, "hmas events score --prices FILE")


source = FactSource(_read)
