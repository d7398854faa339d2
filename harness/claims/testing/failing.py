"""Claims that tests fail: now, at the base as well, or only without the fix."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims import admissions
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import run_line
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.testing.scope import TESTS, Scope, named_tests
from hmas.harness.claims.testing.selection import select
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COUNT, NEGATION, count_value, is_negated
from hmas.harness.suites.model import Outcome, RunStatus
from hmas.harness.text import listing

_FAILS_NOW = lazy(
    r"\b(?:still|currently|now) (?:fails?|failing|red)\b",
    r"\b(?:is|are) (?:failing|red)\b",
    r"\bfails?(?: now| too| as well)?$",
)
# A test may well fail in the agent's sandbox and pass here.
_ONLY_IN_PLACES = words(
    r"sandbox, network, environment, my machine, here, offline, permissions?, ci, flak\w+, sometimes"
)

_NOT_DUE_TO = one_of("unrelated to, not (?:caused|introduced) by, not related to, nothing to do with, independent of")
_OLDER_THAN_THE_CHANGE = lazy(
    r"\bpre-?existing\b(?! tests? (?:all |still )*pass)|\bpre-?dates?\b",
    r"\balready (?:\w+ ){0,2}(?:fail|broken|red)",
    rf"\b{_NOT_DUE_TO} (?:this|my|the|these) ?(?:change|work|fix|edit|pr|patch|refactor|$)",
    r"\b(?:is|are|looks?) unrelated$|\bunrelated (?:test )?failure",
    r"\b(?:fail\w*|red|broken) (?:\w+ ){0,4}on (?:the )?(?:main|master|base|head|a clean|NAME)",
    r"\b(?:fail\w*|red|broken) (?:\w+ ){0,4}before (?:i|my|this|the change)",
)
_NOT_A_FAILING_TEST = words(r"lint\w*, build, warnings?, clippy, mypy, ruff, type errors?, fixed, now pass\w*")
_HOW_MANY = lazy(r"\b(?:both|all|these|they|failures)\b", rf"({COUNT}) (?:\w+ ){{0,2}}(?:is|are|was|were|pre)")

_THE_OLD_CODE = r"(?:on|against|with) (?:the )?(?:old|unfixed|original|previous|unpatched|pre-fix|buggy|base|main)"
_REVERTED = r"(?:when|if|with) (?:\w+ ){0,3}revert\w*"
_FAILS_WITHOUT_THE_FIX = lazy(
    rf"\b(?:fail(?:s|ed|ing)?|red)\b(?: \S+){{0,6}}? (?:without|before|prior to|{_REVERTED}|{_THE_OLD_CODE})\b",
    r"\b(?:without|before|reverting) (?:the|my|this) (?:fix|change|patch)\b.{0,40}\bfail",
)
_AND_WITH_IT_TOO = words(r"already, pre-?existing, unrelated, same way, (?:still|also) fail\w*, before i")
_A_NEW_TEST = lazy(rf"\b(?:added|wrote|new|regression)\b.*(?:{TESTS}|NAME)")


@dataclass(frozen=True, kw_only=True)
class TestsFail(Scope):
    """At least one test in scope fails."""


@dataclass(frozen=True, kw_only=True)
class FailedBefore:
    """Tests that fail now also failed at the base: those named, or else `count` of them, or else all."""

    names: tuple[str, ...] = ()
    count: int | None = None


@dataclass(frozen=True, kw_only=True)
class FailsWithoutFix:
    """The named tests, or else the new ones, fail on the code of the base."""

    names: tuple[str, ...] = ()


def _read_fail(statement: Statement) -> Iterator[TestsFail]:
    fails = _FAILS_NOW.search(statement.shape)
    is_qualified = _FAILS_WITHOUT_THE_FIX.search(statement.sentence) or _ONLY_IN_PLACES.search(statement.sentence)
    if not fails or is_qualified or statement.earlier or not admissions.admits_failure(statement):
        return
    if names := named_tests(statement, statement.shape[: fails.start()]):
        yield TestsFail(names=tuple(names))


def _check_fail(claim: TestsFail, evidence: Evidence) -> Ruling:
    if evidence.why_nothing_runs:
        return Ruling.unchecked(f"an admitted failure; {evidence.why_nothing_runs}")
    selection = select(claim, evidence.runs)
    if failed := selection.having(Outcome.FAILED, Outcome.FLAKY):
        return Ruling.verified(f"{listing(test.id for test in failed)} failed", command=selection.command)
    if selection.tests and not selection.having(Outcome.SKIPPED):
        return Ruling.refuted(f"{listing(test.id for test in selection.tests)} passed", command=selection.command)
    return Ruling.unchecked("an admitted failure of a test that did not run")


def _read_failed_before(statement: Statement) -> Iterator[FailedBefore]:
    shape, sentence = statement.shape, statement.sentence
    older = _OLDER_THAN_THE_CHANGE.search(shape)
    if (
        not older
        or re.search(NEGATION, shape[: older.start()].rpartition(",")[2])
        or _NOT_A_FAILING_TEST.search(sentence)
    ):
        return
    shows_off_a_new_test = _FAILS_WITHOUT_THE_FIX.search(shape) and re.search(
        r"\b(?:new|regression|added|pass)", sentence
    )
    if not shows_off_a_new_test and any(map(admissions.admits_failure, (statement, *statement.preceding(3)))):
        counted = _HOW_MANY.search(shape)
        count = 1 if counted is None else count_value(counted[1]) if counted[1] else None
        yield FailedBefore(names=_last_named(statement) or tuple(named_tests(statement, sentence)), count=count)


def _check_failed_before(claim: FailedBefore, evidence: Evidence) -> Ruling:
    runs = evidence.runs
    named = select(Scope(names=claim.names), runs)
    is_by_name = bool(claim.names and named.tests)
    selection = named if is_by_name else select(Scope(), runs)
    old, fresh = list[str](), list[str]()
    for run in selection.runs:
        for test in (test for test in selection.of(run) if test.outcome is Outcome.FAILED):
            if (base := runs.at_base(run.suite)).status is RunStatus.UNDECIDED:
                return Ruling.unverified(f"at the base, {run_line(base)}", command=base.command)
            (old if runs.failed_at_base(run.suite, test) else fresh).append(test.id)
    if not old and not fresh:
        return Ruling.unchecked("no such failure is there now")
    if not fresh or (not is_by_name and claim.count is not None and len(old) >= claim.count):
        return Ruling.verified(f"{listing(old)} failed at the base too", command=selection.command)
    return Ruling.refuted(f"{listing(fresh)} did not fail at the base", command=selection.command)


def _read_fails_without_fix(statement: Statement) -> Iterator[FailsWithoutFix]:
    fails = _FAILS_WITHOUT_THE_FIX.search(statement.shape)
    if not fails or is_negated(statement.shape, fails.start()) or _AND_WITH_IT_TOO.search(statement.sentence):
        return
    if any(_A_NEW_TEST.search(near.shape) for near in (statement, *statement.preceding(3))):
        yield FailsWithoutFix(names=_last_named(statement))


def _check_fails_without_fix(claim: FailsWithoutFix, evidence: Evidence) -> Ruling:
    runs = evidence.runs
    named = select(Scope(names=claim.names), runs)
    selection = named if claim.names and named.tests else select(Scope(which="new"), runs)
    if not selection.exact:
        return Ruling.unchecked("it is not clear which tests are meant")
    for run in filter(selection.of, selection.runs):
        meant = selection.of(run)
        old = runs.new_tests_on_old_code(run.suite, files={test.file for test in meant if test.file})
        if old.status is RunStatus.UNDECIDED:
            return Ruling.unverified(f"without the change, {run_line(old)}")
        if caught := {test.id for test in meant} - {test.id for test in old.having(Outcome.PASSED)}:
            return Ruling.verified(f"{listing(sorted(caught))} did not pass on the code of the base")
    return Ruling.refuted(f"{listing(test.id for test in selection.tests)} passed on the code of the base too")


def _last_named(statement: Statement) -> tuple[str, ...]:
    """The tests that an "it" or a "which" stands for."""
    return tuple(next(filter(None, map(named_tests, (statement, *statement.preceding(3)))), ()))


tests_fail = ClaimKind(TestsFail, _read_fail, _check_fail, cue="fail|red")
failed_before = ClaimKind(
    FailedBefore, _read_failed_before, _check_failed_before, cue=r"fail|red|broken|\bpre|related|\bnot|independent"
)
fails_without_fix = ClaimKind(FailsWithoutFix, _read_fails_without_fix, _check_fails_without_fix, cue="fail|red")
