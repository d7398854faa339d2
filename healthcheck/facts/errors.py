"""Errors of the last day. Those that failed a run are told by their component, until it succeeds."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.store.chain import timestamp
from hmas.harness.text import plural
from hmas.healthcheck.error_stream import error_message

_WINDOW = timedelta(days=1)
_MOST_READ = 1000


def _read(checkup: Checkup) -> Iterator[Fact]:
    newest = checkup.rows("SELECT * FROM errors WHERE beat IS NULL ORDER BY id DESC LIMIT ?", [_MOST_READ])
    since = timestamp(checkup.now - _WINDOW)
    recent = [row for row in newest if row["at"] > since]
    for component, count in Counter(row["component"] for row in recent).most_common():
        own = [row for row in recent if row["component"] == component]
        causes = len({row["cause"] for row in own})
        how_many = f"{'at least ' * (len(recent) == _MOST_READ)}{plural(count, 'error')}"
        text = (
            f"{component} logged {how_many}{f' of {causes} causes' * (causes > 1)} in the last day, "
            f"the last {checkup.ago(own[0]['at'])}: {error_message(checkup, own[0])}"
        )
        yield Fact("errors-logged", component, Severity.WARNING, text, f"hmas errors {component}")


source = FactSource(_read)
