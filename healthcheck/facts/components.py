"""The fleet manifest against the beats."""

import os
import sqlite3
from collections.abc import Iterator
from datetime import datetime, timedelta

from hmas.harness.durations import span
from hmas.harness.monitoring.components import Component
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.monitoring.monitor import this_host
from hmas.healthcheck.error_stream import error_message
from hmas.healthcheck.fleet import Pulse, declared_components, pulse_of
from hmas.healthcheck.settings import Expectations, thresholds

_MOST_COUNTED = 1000


def _read(checkup: Checkup) -> Iterator[Fact]:
    declared, heard = declared_components(checkup), checkup.distinct("beats", "name")
    expectations: Expectations = checkup.config.section("expectations", {})
    events = {name for each in expectations.values() for name in (each.when, each.then)}
    checkup.count(len({*heard, *(name for name, each in declared.items() if each.is_scheduled)}), "component")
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
    if pulse.last["event"] == "start" and _was_killed(checkup, pulse.last):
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


def _was_killed(checkup: Checkup, start: sqlite3.Row) -> bool:
    if start["host"] != this_host():
        return False
    try:
        os.kill(start["pid"], 0)
    except ProcessLookupError:
        # It may have ended in good order a moment ago.
        ends = "SELECT 1 FROM beats WHERE name = ? AND event IN ('ok', 'fail') AND id > ? LIMIT 1"
        return not checkup.rows(ends, [start["name"], start["id"]])
    except PermissionError:
        pass
    return False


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
