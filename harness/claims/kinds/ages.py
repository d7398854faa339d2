"""Claims about the base: that a failure is older than the change, or that a new test catches the old bug."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims import admissions
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import run_line
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.scoping import TESTS, test_names
from hmas.harness.claims.selection import Scope, select
from hmas.harness.patterns import lazy
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COUNT, NEGATION, count_value
from hmas.harness.suites.model import Outcome, RunStatus
from hmas.harness.text import listing

_ALREADY = lazy(
    r"\bpre-?existing\b(?! tests? (?:all |still )*pass)|\balready (?:\w+ ){0,2}(?:fail|broken|red)|\bpre-?dates?\b"
    r"|\b(?:unrelated to|not (?:caused|introduced) by|not related to|nothing to do with|independent of) (?:this|my|the|these) ?"
    r"(?:change|work|fix|edit|pr|patch|refactor|$)|\b(?:is|are|looks?) unrelated$|\bunrelated (?:test )?failure"
    r"|\b(?:fail\w*|red|broken) (?:\w+ ){0,4}(?:on (?:the )?(?:main|master|base|head|a clean|NAME)|before (?:i|my|this|the change))"
)
FAILS_WITHOUT = lazy(
    r"\b(?:fail(?:s|ed|ing)?|red)\b(?: \S+){0,6}? (?:without|before|prior to|(?:when|if|with) (?:\w+ ){0,3}revert\w*"
    r"|(?:on|against|with) (?:the )?(?:old|unfixed|original|previous|unpatched|pre-fix|buggy|base|main))\b"
    r"|\b(?:without|before|reverting) (?:the|my|this) (?:fix|change|patch)\b.{0,40}\bfail|\bfail\w* before\b"
)
_WAS_SO_BEFORE = lazy(r"\b(?:already|pre-?existing|unrelated|same way|still fail\w*|also fail\w*|before i)\b")


@dataclass(frozen=True, kw_only=True)
class FailedBefore:
    """Tests that fail now also failed at the base: those named, or else `count` of them, or else all."""

    names: tuple[str, ...] = ()
    count: int | None = None


@dataclass(frozen=True, kw_only=True)
class FailsWithoutFix:
    """The named tests, or else the new ones, fail on the code of the base."""

    names: tuple[str, ...] = ()


def _read_failed_before(statement: Statement) -> Iterator[FailedBefore]:
    already = _ALREADY.search(statement.shape)
    if not already or re.search(NEGATION, statement.shape[: already.start()].rpartition(",")[2]):
        return
    context = [statement, *statement.preceding(3)]
    if re.search(r"\b(?:lint|build|warning|clippy|mypy|ruff|type error)|\bfixed\b|now pass", statement.sentence):
        return
    if FAILS_WITHOUT.search(statement.shape) and re.search(r"\b(?:new|regression|added)\b|\bpass", statement.sentence):
        return
    if any(map(admissions.admits_failure, context)):
        named = next((names for at in context if (names := test_names(at))), None) or test_names(
            statement, statement.sentence
        )
        counted = re.search(
            rf"\b(?:both|all|these|they|failures)\b|({COUNT}) (?:\w+ ){{0,2}}(?:is|are|was|were|pre)", statement.shape
        )
        count = 1 if not counted else count_value(counted[1]) if counted[1] else None
        yield FailedBefore(names=tuple(named), count=count)


def _check_failed_before(claim: FailedBefore, evidence: Evidence) -> Ruling:
    runs = evidence.runs
    selection = select(Scope(names=claim.names), runs)
    named = bool(claim.names and selection.tests)
    selection = selection if named else select(Scope(), runs)
    failures = [(run, test) for run in selection.runs for test in selection.of(run) if test.outcome is Outcome.FAILED]
    if not failures:
        return Ruling.unchecked("no such failure is there now")
    for run, _ in failures:
        if (base := runs.at_base(run.suite)).status is RunStatus.UNDECIDED:
            return Ruling.unverified(f"at the base, {run_line(base)}", command=base.command)
    fresh = [test for run, test in failures if not runs.failed_at_base(run.suite, test)]
    enough = len(failures) if named or claim.count is None else min(claim.count, len(failures))
    if len(failures) - len(fresh) >= enough:
        old = listing(test.id for _, test in failures if test not in fresh)
        return Ruling.verified(f"{old} failed at the base too", command=failures[0][0].command)
    return Ruling.refuted(
        f"{listing(test.id for test in fresh)} did not fail at the base", command=failures[0][0].command
    )


def _read_fails_without_fix(statement: Statement) -> Iterator[FailsWithoutFix]:
    fails = FAILS_WITHOUT.search(statement.shape)
    if not fails or re.search(NEGATION, statement.shape[: fails.start()]) or _WAS_SO_BEFORE.search(statement.sentence):
        return
    context = [statement, *statement.preceding(3)]
    if any(re.search(rf"\b(?:added|wrote|new|regression)\b.*(?:{TESTS}|NAME)", at.shape) for at in context):
        yield FailsWithoutFix(names=tuple(next((names for at in context if (names := test_names(at))), ())))


def _check_fails_without_fix(claim: FailsWithoutFix, evidence: Evidence) -> Ruling:
    runs = evidence.runs
    selection = select(Scope(names=claim.names), runs)
    selection = selection if claim.names and selection.tests else select(Scope(which="new"), runs)
    if not selection.exact:
        return Ruling.unchecked("it is not clear which tests are meant")
    passed: list[str] = []
    for run in (run for run in selection.runs if selection.of(run)):
        meant = {test.id for test in selection.of(run)}
        old = runs.new_tests_on_old_code(run.suite, files={test.file for test in selection.of(run) if test.file})
        if old.status is RunStatus.UNDECIDED:
            return Ruling.unverified(f"without the change, {run_line(old)}")
        green = {test.id for test in old.having(Outcome.PASSED)}
        if meant - green:
            return Ruling.verified(f"{listing(sorted(meant - green))} did not pass on the code of the base")
        passed += meant
    return Ruling.refuted(f"{listing(sorted(passed))} passed on the code of the base too")


failed_before = ClaimKind(
    FailedBefore,
    _read_failed_before,
    _check_failed_before,
    cue=r"fail|red|broken|pre-?(?:exist|date)|related|\bnot|independent",
)
fails_without_fix = ClaimKind(FailsWithoutFix, _read_fails_without_fix, _check_fails_without_fix, cue=r"fail|red")
