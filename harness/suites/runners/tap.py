"""Read the Test Anything Protocol out of a command's output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hmas.harness.process import Finished
from hmas.harness.suites.model import Outcome, TestResult
from hmas.harness.suites.runner import Results

_POINT = re.compile(r"( *)(not )?ok\b(?: +(\d+))?(?: *[-:] | |$)(.*)")
_DIRECTIVE = re.compile(r"(?i)(?<!\\)# *(?:skip|todo)")
_PLAN = re.compile(r"(?m)^1\.\.(\d{1,18})\b")
# Without a plan, "ok" alone is too common a word to count tests by.
_UNMISTAKABLE = re.compile(r"(?m)^(?:TAP version \d+|1\.\.\d{1,18}\b|not ok\b|ok (?:\d+ )?- )")
_LONGEST_MESSAGE = 4000
_DEEPEST = 50


@dataclass
class _Point:
    indent: int
    title: str
    outcome: Outcome
    subtests: list["_Point"] = field(default_factory=list)
    height: int = 0
    message: str = ""

    def annotate(self, line: str) -> None:
        if len(self.message) < _LONGEST_MESSAGE:
            self.message = f"{self.message}{line.strip()}\n"[:_LONGEST_MESSAGE]


def read_tap(finished: Finished) -> Results | None:
    """None if the output is not TAP."""
    output = finished.output.replace("\r\n", "\n").replace("\r", "\n")
    if not _UNMISTAKABLE.search(output):
        return None
    points = _points(output)
    outermost = sum(not point.indent for point in points)
    results = Results(finished, list(_tests(points, "", None)))
    planned = _PLAN.findall(output)
    if bail := re.search(r"(?m)^ *Bail out!.*", output):
        results.stopped = bail[0].strip()
    elif planned and sum(map(int, planned)) > outermost:
        results.stopped = f"{sum(map(int, planned))} tests were planned, and {outermost} ran"
    elif not planned and "TAP version" in output:
        results.stopped = "the TAP output ends without a plan"
    return results


def _points(output: str) -> list[_Point]:
    """Those that are no subtests. A subtest is printed before its parent, and further in."""
    points: list[_Point] = []
    outermost, yaml_margin = 0, ""
    for line in map(str.rstrip, output.splitlines()):
        # A test may print `---` of its own, so a block that lacks its `...` ends at the next outermost test.
        if yaml_margin and not re.match(r"(?:not )?ok \d", line):
            yaml_margin = "" if line == f"{yaml_margin}..." else yaml_margin
            points[-1].annotate(line)
        elif points and re.fullmatch(r" +---", line):
            yaml_margin = line.removesuffix("---")
            points[-1].annotate(line)
        elif found := _POINT.fullmatch(line):
            outermost, yaml_margin = outermost + (not found[1]), ""
            title, *directive = _DIRECTIVE.split(found[4], maxsplit=1)
            outcome = Outcome.SKIPPED if directive else Outcome.FAILED if found[2] else Outcome.PASSED
            _add(points, _Point(len(found[1]), title.strip() or f"test {found[3] or outermost}", outcome))
        elif points and line.lstrip().startswith("#"):
            points[-1].annotate(line)
    return points


def _add(points: list[_Point], point: _Point) -> None:
    while points and points[-1].indent > point.indent and points[-1].height < _DEEPEST:
        point.height = max(point.height, points[-1].height + 1)
        point.subtests.append(points.pop())
    point.subtests.reverse()
    points.append(point)


def _tests(points: list[_Point], prefix: str, parent: str | None) -> Iterator[TestResult]:
    for point in points:
        id, is_a_group = prefix + point.title, "type: 'suite'" in point.message
        yield from _tests(point.subtests, f"{id}::", None if is_a_group else id)
        if not is_a_group:
            message = "" if point.outcome is Outcome.PASSED else point.message
            yield TestResult(id, point.title, point.outcome, message=message, parent=parent)
