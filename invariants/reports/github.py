"""A report as GitHub Actions' workflow commands, which annotate the lines of a pull request."""

import os
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from hmas.harness.gates import GateStatus
from hmas.invariants.reports.wording import background, details, loosened, places, short, unexplained_verdict
from hmas.invariants.results import CheckReport, Result, Status

# GitHub drops what a step prints beyond this many of one level.
_MOST_OF_A_LEVEL = 10
_LEVELS = {Status.FAIL: "error", Status.UNDECIDED: "error", Status.WAIVED: "warning", Status.NOT_RUN: "notice"}
_MESSAGE_ESCAPES = str.maketrans({sign: f"%{ord(sign):02X}" for sign in "%\r\n"})
_PROPERTY_ESCAPES = str.maketrans({sign: f"%{ord(sign):02X}" for sign in "%\r\n:,"})


class _Annotation(NamedTuple):
    level: str
    title: str
    lines: list[str]
    file: str | None = None
    line: int | None = None


def render(report: CheckReport) -> str:
    # In turns, so that one invariant's violations cannot crowd out the others.
    turns = zip_longest(*map(_of_invariant, report.invariants))
    annotations = [*_of_gate(report), *filter(None, chain.from_iterable(turns))]
    shown = []
    for level in ("error", "warning", "notice"):
        alike = [annotation for annotation in annotations if annotation.level == level]
        if len(alike) > _MOST_OF_A_LEVEL:
            rest = f"and {len(alike) - _MOST_OF_A_LEVEL + 1} more; see the job's summary"
            alike[_MOST_OF_A_LEVEL - 1 :] = [_Annotation(level, "HMAS", [rest])]
        shown += alike
    return "".join(map(_command, shown))


def render_error(message: str) -> str:
    lines = list(map(short, message.splitlines()))
    return as_plain_text("Error: " + "\n".join(lines)) + _command(_Annotation("error", "HMAS", lines))


def as_plain_text(text: str) -> str:
    """The runner obeys any line that looks like a command."""
    token = os.urandom(16).hex()
    return f"::stop-commands::{token}\n{text}\n::{token}::\n"


def _of_gate(report: CheckReport) -> Iterator[_Annotation]:
    if verdict := unexplained_verdict(report):
        yield _Annotation("error", "HMAS", [verdict])
    for each in report.loosenings:
        level = "warning" if each.status is GateStatus.PASS else "error"
        yield _Annotation(level, f"HMAS: {each.subject} {each.action}", [loosened(each)], each.file)


def _of_invariant(result: Result) -> Iterator[_Annotation]:
    level = _LEVELS.get(result.status)
    if level is None:
        return
    title = f"HMAS: {result.id} ({result.status})"
    located = places(result) if result.status is Status.FAIL else []
    if not located or len(located) < len(result.violations):
        yield _Annotation(level, title, details(result, most=3), result.file)
    context = background(result)
    for violation in located:
        yield _Annotation(level, title, [short(str(violation)), *context], violation.path, violation.line)


def _command(annotation: _Annotation) -> str:
    values = {"file": annotation.file, "line": annotation.line, "title": short(annotation.title, 200)}
    properties = [f"{key}={short(str(value)).translate(_PROPERTY_ESCAPES)}" for key, value in values.items() if value]
    message = "\n".join(annotation.lines).translate(_MESSAGE_ESCAPES)
    return f"::{annotation.level} {','.join(properties)}::{message}\n"
