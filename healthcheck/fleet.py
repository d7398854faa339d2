"""What has been heard from each component, signal and gate."""

import sqlite3
from datetime import datetime
from typing import Any, NamedTuple

from hmas.harness.errors import InputError
from hmas.harness.monitoring.components import Component
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.plugins import registered
from hmas.harness.text import listing
from hmas.healthcheck.settings import Components, Expectations, Signals


class Pulse(NamedTuple):
    """Rows of `beats`."""

    last: sqlite3.Row
    end: sqlite3.Row | None
    """The last that is no start."""
    ok: sqlite3.Row | None
    clock_runs_from: sqlite3.Row
    """The first start since `end`, or else `end`: a job that starts on time and always hangs is late too."""


def declared_components(checkup: Checkup) -> Components:
    """The configuration's word on a plugin's component is the one that holds."""
    of_plugins: Components = {name: entry.load() for name, entry in registered("components").items()}
    configured: Components = checkup.config.section("components", {})
    return of_plugins | configured


def pulse_of(checkup: Checkup, name: str) -> Pulse | None:
    ok, fail, start = (checkup.latest("beats", name=name, event=event) for event in ("ok", "fail", "start"))
    end = _newest(ok, fail)
    if (last := _newest(end, start)) is None:
        return None
    unended = "SELECT * FROM beats WHERE name = ? AND event = 'start' AND id > ? ORDER BY id LIMIT 1"
    first_start = checkup.rows(unended, [name, end["id"] if end else 0]) if last is start else []
    return Pulse(last, end, ok, first_start[0] if first_start else last)


def _newest(*rows: sqlite3.Row | None) -> sqlite3.Row | None:
    return max(filter(None, rows), key=lambda row: row["id"], default=None)


def overview(checkup: Checkup, names: tuple[str, ...] = (), *, records: int = 0) -> dict[str, list[dict[str, Any]]]:
    """Everything that is declared or has been heard from, or those named, each with so many of its last `records`."""
    declared = declared_components(checkup)
    signals: Signals = checkup.config.section("signals", {})
    expectations: Expectations = checkup.config.section("expectations", {})
    events = {name for each in expectations.values() for name in (each.when, each.then)}
    fed = {*signals, *checkup.distinct("signals", "name")}
    beating = {*declared, *checkup.distinct("beats", "name"), *(events - fed)}
    gates = set(checkup.distinct("gate_runs", "gate"))
    known = sorted(beating | fed | gates)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no component, signal or gate {unknown[0]!r}. Known: {listing(known, most=20)}.")
    return {
        "components": [
            _component(checkup, name, declared.get(name, Component() if name in events else None), records)
            for name in sorted(beating.intersection(names or beating))
        ],
        "signals": [
            _signal(checkup, name, name in {*signals, *events}, records)
            for name in sorted(fed.intersection(names or fed))
        ],
        "gates": [_gate(checkup, name) for name in sorted(gates.intersection(names or gates))],
    }


def _component(checkup: Checkup, name: str, component: Component | None, records: int) -> dict[str, Any]:
    pulse, scheduled = pulse_of(checkup, name), component if component and component.is_scheduled else None
    due = scheduled.deadline(datetime.fromisoformat(pulse.clock_runs_from["at"]))[0] if scheduled and pulse else None
    beats = (
        "SELECT at, event, key, exit_status, seconds FROM beats "
        "WHERE name = ? AND event IN ('ok', 'fail', 'start') ORDER BY id DESC LIMIT ?"
    )
    return {
        "name": name,
        "declared": component is not None,
        "schedule": scheduled.schedule if scheduled else None,
        "last_seen": pulse.last["at"] if pulse else None,
        "last_event": pulse.last["event"] if pulse else None,
        "last_ok": pulse.ok["at"] if pulse and pulse.ok else None,
        "due": due.isoformat(timespec="seconds") if due else None,
        "records": list(map(dict, checkup.rows(beats, [name, records]))),
    }


def _signal(checkup: Checkup, name: str, is_declared: bool, records: int) -> dict[str, Any]:
    last = dict(checkup.latest("signals", name=name) or {})
    values = checkup.rows("SELECT at, value FROM signals WHERE name = ? ORDER BY id DESC LIMIT ?", [name, records])
    return {
        "name": name,
        "declared": is_declared,
        "value": last.get("value"),
        "last_seen": last.get("at"),
        "since": last.get("since"),
        "records": list(map(dict, values)),
    }


def _gate(checkup: Checkup, name: str) -> dict[str, Any]:
    tallies = checkup.rows("SELECT status, count(*), max(at) FROM gate_runs WHERE gate = ? GROUP BY status", [name])
    return {
        "name": name,
        "decisions": [{"status": status, "count": count, "last_at": at} for status, count, at in tallies],
    }
