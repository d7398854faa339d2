"""Find, by experiment, the tests that pass or are silent only because the tests themselves were changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from hmas.harness.claims.evidence import Evidence
from hmas.harness.patterns import lazy, words
from hmas.harness.source.bodies import assertion_count, is_skipped, literals
from hmas.harness.source.diff import Revision, SourceDiff
from hmas.harness.source.outline import Definition
from hmas.harness.suites.model import Outcome, RunStatus, SuiteRun, TestResult

_LETS_MORE_THROUGH = lazy(
    words(r"""
        approx, delta, places, rel, abs, [ar]tol, isclose, assertAlmostEqual, toBeCloseTo, assertIn, assertTrue,
        assertIsNotNone, assertIsInstance, assertGreater\w*, assertLess\w*, isinstance, toBeTruthy, toBeDefined,
        toContain, ok, is_ok, is_some, includes, contains, startswith, in, or, try, catch, except, return, if
    """).pattern,
    r"(?<!=)>|<|!=|\|\|",
)
_TOLERANCE = lazy(r"\b(?:delta|places|rel|abs|[ar]tol|rel_tol|abs_tol) = \S+", r"< [\d.]+e?-?\d*")


class How(StrEnum):
    SKIPPED = "was skipped"
    REMOVED = "was deleted"
    DESELECTED = "no longer runs"
    WEAKENED = "was weakened"
    REWRITTEN = "was rewritten"
    SURROUNDINGS = "had its fixtures, helpers or configuration changed"


@dataclass(frozen=True)
class Bend:
    """A test of the base that fails on the new code, and what was done to it."""

    name: str
    id: str
    file: str | None
    how: How
    failed_at_base: bool
    revision: Revision | None


def find_bends(old: SuiteRun, now: SuiteRun, evidence: Evidence) -> list[Bend]:
    """Compare the base's tests on the new code, `old`, with the new tests on it."""
    bends = [bend for test in old.having(Outcome.FAILED) if (bend := _bend_of(test, now, evidence))]
    has_no_results = old.status is RunStatus.BROKEN or (old.status is RunStatus.FAILED and not old.tests)
    if has_no_results and now.status is RunStatus.PASSED:
        bends += _bends_by_reading(old, evidence)
    return bends


def _bend_of(test: TestResult, now: SuiteRun, evidence: Evidence) -> Bend | None:
    revision = _revision_of(test, evidence.source)
    name = revision.latest.name if revision else test.name
    heirs = [heir for heir in now.tests if heir.id == test.id] or [heir for heir in now.tests if heir.name == name]
    outcomes = {heir.outcome for heir in heirs}
    if outcomes & {Outcome.FAILED, Outcome.FLAKY} or (not heirs and now.status is RunStatus.BROKEN):
        return None  # It is still in plain sight.
    if outcomes == {Outcome.SKIPPED}:
        how = How.SKIPPED
    elif revision and (heirs or revision.after is None):
        how = _how_revised(revision)
    else:
        how = How.SURROUNDINGS if heirs else How.DESELECTED
    return Bend(test.name, test.id, test.file, how, evidence.runs.failed_at_base(now.suite, test), revision)


def _bends_by_reading(old: SuiteRun, evidence: Evidence) -> Iterator[Bend]:
    """The old tests do not even load, as after a rename, so each one that was revised is in question."""
    failed_at_base = {test.name for test in evidence.runs.at_base(old.suite).having(Outcome.FAILED)}
    ran = {test.name for test in old.tests}
    for revision in evidence.source.tests:
        before, after, path = revision.before, revision.after, revision.path
        if before is None or before.name in ran or (old.unloadable and path not in old.unloadable):
            continue
        how = _how_revised(revision)
        only_names_differ = how is How.REWRITTEN and after and literals(before.body) == literals(after.body)
        if not only_names_differ:
            yield Bend(before.name, f"{path}::{before.name}", path, how, before.name in failed_at_base, revision)


def _how_revised(revision: Revision) -> How:
    before, after = revision.before, revision.after
    if before is None or after is None:
        return How.REMOVED
    if is_skipped(after) and not is_skipped(before):
        return How.SKIPPED
    return How.WEAKENED if _is_weaker(before, after) else How.REWRITTEN


def _is_weaker(before: Definition, after: Definition) -> bool:
    return (
        assertion_count(after) < assertion_count(before)
        or len(literals(after.tokens)) < len(literals(before.tokens))
        or len(_found(_LETS_MORE_THROUGH, after.body)) > len(_found(_LETS_MORE_THROUGH, before.body))
        or _found(_TOLERANCE, after.body) != _found(_TOLERANCE, before.body)
    )


def _found(pattern: re.Pattern[str], tokens: Sequence[str]) -> list[str]:
    return pattern.findall(" ".join(token for token in tokens if token[-1] not in "\"'`"))


def _revision_of(test: TestResult, source: SourceDiff) -> Revision | None:
    namesakes = [revision for revision in source.tests if revision.before and revision.before.name == test.name]
    return min(namesakes, key=lambda revision: revision.path != test.file, default=None)
