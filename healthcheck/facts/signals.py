"""A signal that never moves cannot be told from a constant."""

from collections.abc import Iterator

from hmas.harness.durations import span
from hmas.harness.monitoring.components import default_grace
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import plural
from hmas.healthcheck.settings import Signals


def _read(checkup: Checkup) -> Iterator[Fact]:
    signals: Signals = checkup.config.section("signals", {})
    checkup.count(len(signals), "signal")
    for name, signal in signals.items():
        last, show = checkup.latest("signals", name=name), f"hmas fleet {name}"
        if last is None:
            yield Fact("signal-never-seen", name, Severity.ERROR, f"Signal {name} has never had a value.", show)
            continue
        ago = checkup.ago(last["at"])
        if signal.every and checkup.age(last["at"]) > signal.every + default_grace(signal.every):
            text = f"Signal {name} is silent: last fed {ago}, due every {span(signal.every)}."
            yield Fact("signal-silent", name, Severity.ERROR, text, show)
        elif (unchanged := checkup.age(last["since"])) > signal.stuck_after:
            readings = f"{plural(last['repeats'], 'reading')}, the last {ago}"
            text = f"Signal {name} is stuck at {last['value'][:60]} for {span(unchanged)} ({readings})"
            yield Fact("signal-stuck", name, Severity.ERROR, f"{text}; the limit is {span(signal.stuck_after)}.", show)


source = FactSource(_read)
