"""Read the Test Anything Protocol out of a command's output."""

import re
from dataclasses import replace

from hmas.harness.process import Finished
from hmas.harness.suites.model import Outcome, TestResult
from hmas.harness.suites.runner import Results

_POINT = re.compile(r"( *)(not )?ok\b(?: +(\d+))?(?: *[-:] | |$)(.*?)(?: *(?<!\\)# *((?i:skip|todo)).*)?")
_PLAN = re.compile(r"(?m)^1\.\.(\d+)\b")
# Without a plan, "ok" alone is too common a word to count tests by.
_UNMISTAKABLE = re.compile(r"(?m)^(?:TAP version \d+|1\.\.\d+\b|not ok\b|ok (?:\d+ )?- )")


def read_tap(finished: Finished) -> Results | None:
    """None if the output is not TAP."""
    if not _UNMISTAKABLE.search(finished.output):
        return None
    # A subtest is printed before its parent, and further in.
    pending: list[tuple[int, TestResult]] = []
    outermost, yaml_end = 0, None
    for line in finished.output.splitlines():
        if yaml_end is not None or (pending and re.fullmatch(r" +---", line)):
            yaml_end = None if line == yaml_end else yaml_end or line.replace("---", "...")
            _annotate(pending, line)
        elif point := _POINT.fullmatch(line.rstrip()):
            depth = len(point[1])
            outermost += not depth
            title = point[4].strip() or f"test {point[3] or outermost}"
            outcome = Outcome.SKIPPED if point[5] else Outcome.FAILED if point[2] else Outcome.PASSED
            _adopt(pending, depth, title)
            pending.append((depth, TestResult(title, title, outcome)))
        elif pending and line.lstrip().startswith("#"):
            _annotate(pending, line)
    groups = {test.id for _, test in pending if "type: 'suite'" in test.message}
    tests = [replace(test, parent=None) if test.parent in groups else test for _, test in pending]
    tests = [replace(test, message="") if test.outcome is Outcome.PASSED else test for test in tests]
    results = Results(finished, [test for test in tests if test.id not in groups])
    planned = _PLAN.findall(finished.output)
    if bail := re.search(r"(?m)^ *Bail out!.*", finished.output):
        results.stopped = bail[0].strip()
    elif planned and sum(map(int, planned)) > outermost:
        results.stopped = f"{sum(map(int, planned))} tests were planned, and {outermost} ran"
    elif not planned and "TAP version" in finished.output:
        results.stopped = "the TAP output ends without a plan"
    return results


def _adopt(pending: list[tuple[int, TestResult]], depth: int, title: str) -> None:
    for index in reversed(range(len(pending))):
        inner, test = pending[index]
        if inner <= depth:
            break
        parent = f"{title}::{test.parent}" if test.parent else title
        pending[index] = inner, replace(test, id=f"{title}::{test.id}", parent=parent)


def _annotate(pending: list[tuple[int, TestResult]], line: str) -> None:
    depth, test = pending[-1]
    pending[-1] = depth, replace(test, message=f"{test.message}{line.strip()}\n"[:4000])
