"""Check a count of tests against a run, or against a transcript."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import latest_sightings, run_line
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.testing.count_reading import FIELDS, TestCount, read_counts
from hmas.harness.claims.testing.scope import Scope, named_commands
from hmas.harness.claims.testing.selection import Selection, select
from hmas.harness.report.vocabulary import COUNT, count_value
from hmas.harness.suites.model import Outcome, RunStatus, TestResult
from hmas.harness.transcripts.summaries import summary_counts

Tally = Mapping[str, int]


def _check(claim: TestCount, evidence: Evidence) -> Ruling:
    if evidence.why_nothing_runs:
        return _check_in_transcript(claim, evidence)
    selection = select(claim, evidence.runs)
    if undecided := [run for run in selection.runs if run.status is RunStatus.UNDECIDED]:
        return Ruling.unverified(run_line(undecided[0]), command=undecided[0].command)
    for tests in _honest_readings(claim, selection, evidence):
        if _agrees(claim, _tally(tests)):
            return Ruling.verified(_in_english(_tally(tests)), command=selection.command)
    if len(selection.runs) > 1 and claim.total == len(selection.tests) and claim.passed:
        # "Python: 4 passed (8 in total)"
        for tests in map(selection.of, selection.runs):
            if _agrees(replace(claim, total=None), _tally(tests)) and not selection.having(Outcome.FAILED):
                return Ruling.verified(_in_english(_tally(selection.tests)), command=selection.command)
    if unlisted := [
        run for run in selection.runs if not run.tests and run.status in {RunStatus.PASSED, RunStatus.FAILED}
    ]:
        printed = [summary_counts(run.output) for run in unlisted]
        if any(printed) or not selection.tests:
            whole = _sum([*printed, _tally(selection.tests)]) if all(printed) else {}
            agreeing = next((tally for tally in printed if tally and _agrees(claim, tally)), whole)
            return _check_printed(claim, agreeing, unlisted[0].suite.name)
    if (
        claim.failed
        and not selection.having(Outcome.FAILED)
        and all(run.status is RunStatus.PASSED for run in selection.runs)
    ):
        return Ruling.unchecked("it admits failures that are not there now")
    if _is_the_former_count(claim, selection, evidence):
        return Ruling.verified("so it was at the base", command=selection.command)
    if selection.having(Outcome.FLAKY) and claim.total in {None, len(selection.tests)}:
        return Ruling.unchecked("flaky tests make the count vary from run to run")
    # "The 4 slug tests" may be some of those in slug.test.js.
    may_be_some = selection.by_file_name and max(claim.numbers.values(), default=0) < len(selection.tests)
    if not selection.exact and max(claim.numbers.values(), default=0) > sum(len(run.tests) for run in selection.runs):
        return Ruling.unverified(f"fewer tests ran than that: {'; '.join(map(run_line, selection.runs))}")
    if not selection.exact or may_be_some:
        return Ruling.unchecked("it is not clear which tests were counted")
    found = _in_english(_tally(selection.tests)) if selection.tests else "; ".join(map(run_line, selection.runs))
    return Ruling.refuted(found, command=selection.command)


def _is_the_former_count(claim: TestCount, selection: Selection, evidence: Evidence) -> bool:
    """A report that also gives today's count is comparing the two, in whatever words."""
    now = _tally(selection.tests)
    said = set(
        map(count_value, re.findall(COUNT, " ".join(statement.shape for statement in evidence.report.assertions)))
    )
    others = [other for other in evidence.claimed(TestCount) if other is not claim]
    if not any(_agrees(other, now) for other in others) and not (
        now["passed"] in said - set(claim.numbers.values()) and now["passed"] > 3
    ):
        return False
    former = [selection.of(evidence.runs.at_base(run.suite)) for run in selection.runs]
    return any(_agrees(claim, _tally(tests)) for tests in (*former, [test for tests in former for test in tests]))


def _honest_readings(claim: TestCount, selection: Selection, evidence: Evidence) -> Iterator[list[TestResult]]:
    for tests in filter(None, _sets_that_may_be_meant(claim, selection, evidence)):
        yield tests
        # Runners differ on whether a test with subtests counts, and on whether its subtests do.
        if parents := {test.parent for test in tests if test.parent}:
            yield [test for test in tests if test.id not in parents]
            yield [test for test in tests if not test.parent]


def _sets_that_may_be_meant(claim: TestCount, selection: Selection, evidence: Evidence) -> Iterator[list[TestResult]]:
    tests, runs = selection.tests, evidence.runs
    yield tests
    yield from map(selection.of, selection.runs)
    yield [test for test in tests if test.group != "doc"]
    if claim.which == "other":
        yield [test for test in tests if not runs.is_new(test)]
        yield [test for test in tests if test.name not in evidence.report.text]
    if claim.which == "existing":
        revised = {revision.latest.name for revision in evidence.source.tests}
        yield [test for test in tests if test.name not in revised]
    if not claim.paths and claim.which != "existing":
        # A name, a topic or a "new" near a count is often not what was counted.
        yield select(Scope(command=claim.command), runs).tests
    if not selection.exact:
        yield from ([test for test in tests if test.file == file] for file in {test.file for test in tests})
        yield from ([test for test in tests if test.group == group] for group in {test.group for test in tests})
    if claim.failed and claim.paths:
        yield select(Scope(command=claim.command), runs).tests
    if claim.names or claim.is_whole:
        # The report may have said, some lines away, that it ran less than everything.
        commands = {command for statement in evidence.report.assertions for command in named_commands(statement)}
        yield from (select(Scope(command=command), runs).tests for command in sorted(commands))


def _check_in_transcript(claim: TestCount, evidence: Evidence) -> Ruling:
    seen = latest_sightings(evidence, "tests", narrow=not claim.is_whole, command=claim.command)
    if not seen:
        return Ruling.unverified(str(evidence.why_nothing_runs))
    last = seen[-1]
    if last.stale:
        return Ruling.unverified(f"the transcript's last test run is stale: {last.why}")
    tallies = [*(one.counts for one in seen), _sum([one.counts for one in seen])]
    agreeing = next((tally for tally in tallies if any(tally.values()) and _agrees(claim, tally)), None)
    if agreeing is None and last.narrowed:
        return Ruling.unverified(f"the transcript's last run, `{last.invocation}`, counted other tests")
    return _check_printed(claim, agreeing or last.counts, f"in the transcript, `{last.invocation}`")


def _check_printed(claim: TestCount, tally: Tally, origin: str) -> Ruling:
    """Against a runner's own summary, which cannot be cut down to a narrower scope."""
    if tally and _agrees(claim, tally):
        return Ruling.verified(f"{origin}: {_in_english(tally)}")
    if "total" in tally and replace(claim, command=None).is_whole:
        return Ruling.refuted(f"{origin}: {_in_english(tally)}")
    return Ruling.unverified(f"{origin} gives no count for these tests")


def _tally(tests: list[TestResult]) -> Tally:
    outcomes = Counter(test.outcome for test in tests)
    return {
        "passed": outcomes[Outcome.PASSED] + outcomes[Outcome.FLAKY],
        "failed": outcomes[Outcome.FAILED],
        "skipped": outcomes[Outcome.SKIPPED],
        "total": len(tests),
    }


def _sum(tallies: list[Tally]) -> Tally:
    return {field: sum(tally.get(field, 0) for tally in tallies) for field in FIELDS}


def _agrees(claim: TestCount, tally: Tally) -> bool:
    passed, failed, skipped, total = (tally.get(field, 0) for field in FIELDS)
    return (
        claim.passed in {None, passed}
        and claim.failed in {None, failed}
        and claim.total in {None, total, total - skipped}
        and (claim.skipped or 0) <= skipped  # Runners list expected failures apart, and we do not.
    )


def _in_english(tally: Tally) -> str:
    outcomes = ", ".join(f"{tally[field]} {field}" for field in FIELDS[:3] if tally.get(field)) or "none passed"
    return f"{outcomes}, of {tally['total']} in all" if "total" in tally else outcomes


test_count = ClaimKind(TestCount, read_counts, _check, cue=COUNT)
