"""The rules that turn any runner's results into a status."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hmas.harness.process import OUTPUT_CUT, OUTPUT_KEPT
from hmas.harness.sizes import size_text
from hmas.harness.suites.causes import Causes, telling_line
from hmas.harness.suites.model import Outcome, RunStatus, SuiteRun, TestResult
from hmas.harness.suites.runner import Results
from hmas.harness.text import listing


def judge(results: Results, causes: Causes) -> tuple[RunStatus, str]:
    finished, tests = results.finished, results.tests
    if finished.problem:
        return RunStatus.UNDECIDED, finished.problem
    if results.stopped and OUTPUT_CUT in finished.output:
        return RunStatus.UNDECIDED, f"it printed more than {size_text(OUTPUT_KEPT)}, so some of its results were lost"
    failed = [test for test in tests if test.outcome is Outcome.FAILED]
    parents = {test.parent for test in failed}
    excuses = [causes.outside(test.message) for test in failed if test.id not in parents]
    load_excuses = {file: causes.outside(error) for file, error in results.unloadable.items()}
    counted = f"; {totals(tests)}" if tests else ""

    if broken := [file for file, excuse in load_excuses.items() if not excuse]:
        error = telling_line(results.unloadable[broken[0]])
        return RunStatus.BROKEN, f"{listing(broken, most=3)} could not be loaded: {error}{counted}"
    if not all(excuses):
        if results.stopped:
            return RunStatus.BROKEN, f"{results.stopped}{counted}"
        return RunStatus.FAILED, totals(tests)
    if excuse := next(iter((*load_excuses.values(), *excuses)), None):
        return RunStatus.UNDECIDED, f"{excuse}{counted}"
    if results.stopped or finished.exit_status:
        if excuse := causes.outside(finished.output):
            return RunStatus.UNDECIDED, f"{excuse}{counted}"
        reason = results.stopped or f"exit status {finished.exit_status}"
        reason += f": {telling_line(finished.output)}" if finished.exit_status else ""
        return RunStatus.BROKEN if results.lists_tests else RunStatus.FAILED, f"{reason}{counted}"
    if not results.lists_tests:
        return RunStatus.PASSED, "exit status 0"
    if any(test.outcome is Outcome.PASSED for test in tests):
        return RunStatus.PASSED, totals(tests)
    return RunStatus.EMPTY, f"no test ran{counted}"


def totals(tests: Iterable[TestResult]) -> str:
    counts = Counter(test.outcome for test in tests)
    return ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])


def with_unique_ids(tests: Iterable[TestResult]) -> tuple[TestResult, ...]:
    """Most runners let two tests share a title."""
    seen: Counter[str] = Counter()
    unique = []
    for test in tests:
        seen[test.id] += 1
        unique.append(test if seen[test.id] == 1 else replace(test, id=f"{test.id} #{seen[test.id]}"))
    return tuple(unique)


def still_fail(first: SuiteRun, second: SuiteRun) -> bool:
    return {test.id for test in first.having(Outcome.FAILED)} <= {test.id for test in second.having(Outcome.FAILED)}


def reconcile(first: SuiteRun, second: SuiteRun) -> SuiteRun:
    """A failed run, with the tests that gave the opposite result in a second run marked as flaky."""
    again = {test.id: test.outcome for test in second.tests}
    tests: Sequence[TestResult] = [
        replace(test, outcome=Outcome.FLAKY)
        if {test.outcome, again.get(test.id)} == {Outcome.PASSED, Outcome.FAILED}
        else test
        for test in first.tests
    ]
    if not tests and second.status is RunStatus.PASSED:
        tests = [TestResult(first.suite.name, first.suite.name, Outcome.FLAKY, message=first.summary)]
    if not any(test.outcome is Outcome.FLAKY for test in tests):
        return first
    status = RunStatus.FAILED if any(test.outcome is Outcome.FAILED for test in tests) else RunStatus.PASSED
    if status is RunStatus.PASSED and second.status not in {RunStatus.PASSED, RunStatus.FAILED}:
        return replace(second, seconds=first.seconds + second.seconds)
    return replace(first, status=status, summary=totals(tests), tests=tuple(tests))
