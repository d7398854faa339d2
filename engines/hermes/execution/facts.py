"""A circuit breaker that has halted trading."""

from collections.abc import Iterator

from hmas.engines.hermes.settings import LOCK
from hmas.harness.locks import is_held
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import shortened


def _read(checkup: Checkup) -> Iterator[Fact]:
    last = checkup.latest("breaker_events")
    if last and (last["event"] == "trip" or (last["event"] == "enter" and not is_held(checkup.store_folder / LOCK))):
        reason = shortened(last["reason"], 200).rstrip(".")
        text = f"The circuit breaker halted trading {checkup.ago(last['at'])}: {reason}."
        yield Fact("breaker-halted", "hermes", Severity.ERROR, text, "hmas hermes breaker status")


source = FactSource(_read)
