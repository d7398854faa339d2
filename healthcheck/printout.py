"""Health as text that fits a budget, worst first."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hmas.harness.cli.output import printable
from hmas.harness.monitoring.facts import Fact, Severity
from hmas.harness.text import listing, plural, shortened
from hmas.healthcheck.examination import Health

_LONGEST_TEXT = 320
_LONGEST_COMMAND = 300
_A_CROWD = 4
_NAMES_SHOWN = 6
_INDENT = " " * 9


class _Entry(NamedTuple):
    first: Fact
    text: str
    facts_named: int


def printout(health: Health, *, budget: int) -> str:
    """At most `budget` characters, with the line end that follows it."""
    notes = [f"Note: {shortened(printable(note), _LONGEST_TEXT)}" for note in health.notes]
    if not health.facts:
        return "\n".join([_all_well(health), *notes])[: budget - 1]
    errors = sum(fact.severity is Severity.ERROR for fact in health.facts)
    counts = {"error": errors, "warning": len(health.facts) - errors}
    heading = f"HMAS health: {', '.join(plural(count, noun) for noun, count in counts.items() if count)}."
    entries = list(_entries(health.facts))
    room = budget - len(heading) - len(_left_out(len(health.facts))) - 2
    kept = _within(entries, room - sum(len(note) + 1 for note in notes)) or _within(entries, room)
    if not kept:
        kept = [entries[0]._replace(text=entries[0].text[: room - 2] + "…")]
    left_out = len(health.facts) - sum(entry.facts_named for entry in kept)
    lines = [heading, *(entry.text for entry in kept), *[_left_out(left_out)] * bool(left_out)]
    whole = "\n".join([*lines, *notes])
    return whole if len(whole) < budget else "\n".join(lines)


def _all_well(health: Health) -> str:
    if not health.looked_at:
        return "HMAS health: nothing is wrong, but there are no invariants, components, signals or probes to look at."
    return f"HMAS health: all well. Looked at {', '.join(health.looked_at)}."


def _left_out(count: int) -> str:
    return f"{plural(count, 'more fact')} left out; `hmas health --json` lists all."


def _entries(facts: Sequence[Fact]) -> Iterator[_Entry]:
    crowds: dict[object, list[Fact]] = {}
    for fact in facts:
        crowds.setdefault((fact.kind, fact.severity, fact.together or fact.subject), []).append(fact)
    for first, *others in crowds.values():
        if first.together and len(others) + 1 >= _A_CROWD:
            words, command = first.together, first.command_for_all or first.command
            names = listing((fact.subject for fact in (first, *others)), most=_NAMES_SHOWN)
            yield _entry(first, f"{len(others) + 1} {words}: {names}.", command, len(others) + 1)
        else:
            yield from (_entry(fact, fact.text, fact.command, 1) for fact in (first, *others))


def _entry(first: Fact, text: str, command: str, facts_named: int) -> _Entry:
    # Part of a command could do something else.
    shown = printable(command) if len(command) <= _LONGEST_COMMAND else "hmas health --json"
    lines = f"{first.severity:{len(_INDENT)}}{shortened(printable(text), _LONGEST_TEXT)}\n{_INDENT}$ {shown}"
    return _Entry(first, lines, facts_named)


def _within(entries: list[_Entry], room: int) -> list[_Entry]:
    """Errors first. Among them the kinds take turns, so that a hundred late jobs do not hide one stuck signal."""
    turns = {entry.first.kind: itertools.count() for entry in entries}
    ranks = [(entry.first.severity is Severity.WARNING, next(turns[entry.first.kind])) for entry in entries]
    chosen = []
    for index in sorted(range(len(entries)), key=ranks.__getitem__):
        room -= len(entries[index].text) + 1
        if room < 0:
            break
        chosen.append(index)
    return [entries[index] for index in sorted(chosen)]
