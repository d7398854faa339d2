"""The fleet manifest against the beats."""

import itertools
from collections.abc import Iterator
from datetime import datetime, timedelta

from hmas.harness.durations import span
from hmas.harness.monitoring.components import Component
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.monitoring.monitor import has_died
from hmas.healthcheck.error_stream import error_message
from hmas.healthcheck.fleet import Pulse, declared_components, pulse_of
from hmas.healthcheck.settings import ON_DEMAND, Expectations, thresholds

_MOST_COUNTED = 1000
_RUNS_LOOKED_AT = 10


def _read(checkup: Checkup) -> Iterator[Fact]:
    declared, heard = declared_components(checkup), checkup.distinct("beats", "name")
    expectations: Expectations = checkup.config.section("expectations", {})
    events = {name for each in expectations.values() for name in (each.when, each.then)}
    checkup.count(
        sum(each.is_scheduled or (name in heard and each is not ON_DEMAND) for name, each in declared.items()),
        "component",
    )
    for name in dict.fromkeys([*declared, *heard]):
        component, pulse = declared.get(name, Component()), pulse_of(checkup, name)
        if pulse is None:
            if component.is_scheduled:
                text = f"Component {name} has never been seen; it is due {component.schedule}."
                yield Fact("component-never-seen", name, Severity.ERROR, text, component.command or _show(name))
        elif component.is_scheduled:
            yield from _failing(checkup, name, component, pulse)
            yield from _late(checkup, name, component, pulse)
        elif checkup.age(pulse.last["at"]) < thresholds(checkup).recent:
            yield from _failing(checkup, name, component, pulse)
            if name not in declared and name not in events:
                text = f"Component {name} beat {checkup.ago(pulse.last['at'])}, and is not declared in hmas.toml."
                yield Fact("component-undeclared", name, Severity.WARNING, text, _show(name))


def _failing(checkup: Checkup, name: str, component: Component, pulse: Pulse) -> Iterator[Fact]:
    last_good = f"it last succeeded {checkup.ago(pulse.ok['at'])}" if pulse.ok else "it has never succeeded"
    if checkup.store and has_died(pulse.last, checkup.store):
        text = f"Component {name} started {checkup.ago(pulse.last['at'])}, and died before it ended; {last_good}."
        yield Fact("component-failing", name, Severity.ERROR, text, component.command or _show(name))
    elif pulse.end and pulse.end["event"] == "fail":
        since = "SELECT 1 FROM beats WHERE name = ? AND event = 'fail' AND id > ? LIMIT ?"
        ((count,),) = checkup.rows(
            f"SELECT count(*) FROM ({since})", [name, pulse.ok["id"] if pulse.ok else 0, _MOST_COUNTED]
        )
        times = f"{count:,}{' or more' * (count == _MOST_COUNTED)} times in a row, last " * (count > 1)
        error = checkup.latest("errors", beat=pulse.end["id"])
        cause = f" ({error_message(checkup, error)})" if error else ""
        text = f"Component {name} failed {times}{checkup.ago(pulse.end['at'])}{cause}; {last_good}."
        yield Fact("component-failing", name, Severity.ERROR, text, f"hmas errors {name}")
    else:
        yield from _flapping(checkup, name)


def _flapping(checkup: Checkup, name: str) -> Iterator[Fact]:
    """One outage that is over is no fact; failing again and again is."""
    ends = "SELECT event FROM beats WHERE name = ? AND event IN ('ok', 'fail') ORDER BY id DESC LIMIT ?"
    events = [event for (event,) in checkup.rows(ends, [name, _RUNS_LOOKED_AT])]
    outages = sum(event == "fail" for event, _ in itertools.groupby(events))
    if outages > 1 and 2 * events.count("fail") >= _RUNS_LOOKED_AT:
        text = f"Component {name} failed {events.count('fail')} of its last {len(events)} runs, though not the latest."
        yield Fact("component-flapping", name, Severity.WARNING, text, f"hmas errors {name}")


def _late(checkup: Checkup, name: str, component: Component, pulse: Pulse) -> Iterator[Fact]:
    at = pulse.clock_runs_from["at"]
    due, grace = component.deadline(datetime.fromisoformat(at))
    if checkup.now > due + grace:
        is_running = pulse.clock_runs_from["event"] == "start"
        seen = f"it started {checkup.ago(at)} and has not ended" if is_running else f"last seen {checkup.ago(at)}"
        text = f"Component {name} is {span(checkup.now - due)} late: {seen}, due {component.schedule}."
        yield Fact("component-late", name, Severity.ERROR, text, component.command or _show(name))
    elif -checkup.age(at) > max(grace, timedelta(minutes=1)):
        text = f"Component {name} was last seen {checkup.ago(at)}, so its silence would go unnoticed for that long."
        yield Fact("component-in-future", name, Severity.WARNING, text, _show(name))


def _show(name: str) -> str:
    return f"hmas fleet {name}"


source = FactSource(_read)
