"""Claims that tests were added."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.paths import matching
from hmas.harness.claims.testing.scope import named_files
from hmas.harness.patterns import lazy, one_of
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import (
    COUNT,
    NAME,
    ORDER_OPENING,
    PATH,
    CuedPatterns,
    count_value,
    is_negated,
    up_to,
)
from hmas.harness.source import roles
from hmas.harness.source.bodies import has_many_cases, is_hollow
from hmas.harness.source.diff import Revision
from hmas.harness.source.outline import LARGEST_SOURCE
from hmas.harness.text import listing, plural

_AMOUNT = rf"(?:(?:~|about |around |over ){COUNT} |(?P<count>{COUNT})\+? |(?:an?|another|some|several|more|the) )?"
_ADJECTIVES = up_to(
    3, but_not="to, in, for, of, the, from, with, and, that, on, by, so, when, existing, failing, all, into, as, at"
)
_NOT_TESTS_BUT = one_of(r"""
    files?, suites?, helpers?, fixtures?, data, scripts?, targets?, commands?, runners?, harness, util\w*, modules?,
    dependenc\w+, jobs?, steps?, infra\w+, setup, plan, config\w*, modes?, dir\w*, folder, env\w*, output, results?,
    counts?, matrix, workflow, framework, names?, inputs?, runs?, section, doc\w*, flags?
""")
_TESTS = rf"{_ADJECTIVES}(?P<noun>(?:doc)?tests?(?: cases?)?|specs?|cases?)\b(?![-'/]| {_NOT_TESTS_BUT})"
_AND_NOT_THEIR_OUTCOME = r"(?! (?:all |now |still )?(?:pass|fail))"
_SAYS_ADDED = CuedPatterns(
    (
        "add|wr|creat|introd",
        rf"\b(?:added|wrote|written|created|introduced|(?:^|this |pr |also )adds)(?: also)?:? {_AMOUNT}{_TESTS}",
    ),
    (
        "new",
        rf"(?:^\W*(?:PASS )?|[:,(] ?| - |\b(?:and|with|plus|by|are|is|has|gained|got) ){_AMOUNT}new:? {_TESTS}"
        + _AND_NOT_THEIR_OUTCOME,
    ),
    ("new:", rf"\bnew: {_AMOUNT}{_TESTS}"),
    (
        " (?:added|created|written)",
        rf"{_AMOUNT}{_TESTS} (?:(?:have|has|were|was|been|also|successfully) )*(?:added|created|written)\b",
    ),
    # "Added `f`, with two tests"
    (
        "added|created|implemented|wrote",
        rf"^\W*(?:i )?(?:added|created|implemented|wrote)\b.*(?:\b(?:with|plus|and)|,) (?=an? |tests|{COUNT})"
        rf"{_AMOUNT}{_TESTS}{_AND_NOT_THEIR_OUTCOME}",
    ),
    ("there", rf"\bthere (?:is|are) (?:now )?{_AMOUNT}{_TESTS} for\b"),
)
_ORDERS_ADDED = lazy(rf"{ORDER_OPENING}adds? {_AMOUNT}{_TESTS}")
_WHERE = lazy(rf"^\W*{PATH}(?= ?[:(-])", rf"\b(?:in|to|at) (?:the new )?{PATH}")
_A_NUMBERED_THING = lazy(r"(?:step|phase|rule|v|python|issue) ?$")

_DOCTEST = lazy(r"\s*>>> ", r"\s*//[/!] .*(?:```|assert)")
_CODE_ABOUT_TESTS = lazy(r"(?!\s*(?:# |//)).*(?<![a-z])(?:doc)?test", flags=re.I)


@dataclass(frozen=True, kw_only=True)
class TestsAdded:
    """At least `count` tests that can fail were added, in `paths` if any are given."""

    count: int | None = None
    paths: tuple[str, ...] = ()
    as_cases: bool = False
    """New cases in a table or a loop count too."""


def _read(statement: Statement) -> Iterator[TestsAdded]:
    if statement.earlier or statement.form is Form.HEADING:
        return
    shape = statement.shape
    patterns = _SAYS_ADDED.for_shape(shape) + ([_ORDERS_ADDED] if statement.orders_are_claims else [])
    found = next(filter(None, (pattern.search(shape) for pattern in patterns)), None)
    if found is None:
        named = re.search(rf"\badded ({NAME})", shape)
        if named and re.match(r"(?i)test_?\w", statement.spell(named[1])) and not is_negated(shape, named.start()):
            yield TestsAdded()
        return
    may_be_other_cases = found["noun"].startswith("case") and not named_files(statement, statement.sentence)
    if not may_be_other_cases and not is_negated(shape, found.end()):
        is_counted = found["count"] and not _A_NUMBERED_THING.search(shape[: found.start("count")])
        place = _WHERE.search(shape)
        yield TestsAdded(
            count=count_value(found["count"]) if is_counted else None,
            paths=tuple(named_files(statement)) if place and named_files(statement, place[0]) else (),
            as_cases="case" in found["noun"],
        )


def _check(claim: TestsAdded, evidence: Evidence) -> Ruling:
    change, source = evidence.change, evidence.source
    command, place = change.diff_command, f" in {listing(claim.paths)}" if claim.paths else ""
    files = [path for path in change.files if path in change.after]
    files = [path for path in files if not claim.paths or any(matching(mention, [path]) for mention in claim.paths)]
    new = [test for test in source.new_tests if test.path in files]
    hollow = [test.latest.name for test in new if is_hollow(test.latest)]
    real = len(new) - len(hollow)
    if real >= (claim.count or 1) and (claim.count or not hollow):
        return Ruling.verified(f"{plural(real, 'new test')}{place}", command=command)
    if hollow:
        return Ruling.refuted(f"{listing(hollow)} cannot fail: no assertion and no call", command=command)
    grown = [path for path in files if _gained_test_code(path, evidence) or gained_a_doctest(path, evidence)]
    if grown and (claim.count or 1) == 1:
        return Ruling.verified(f"{listing(grown)} gained test code", command=command)
    if grown:
        return _check_cases(claim, claim.count or 1, new, grown, evidence)
    if not claim.paths and any(_may_test_in_its_own_way(path, evidence) for path in files):
        return Ruling.unchecked("no test file grew, but the change may hold checks of another kind")
    return Ruling.refuted(f"no test was added{place}", command=command)


def _check_cases(claim: TestsAdded, count: int, new: list[Revision], grown: list[str], evidence: Evidence) -> Ruling:
    """There are fewer new test functions than were claimed, but one function can be many tests."""
    found, command = f"{plural(len(new), 'new test')} in {listing(grown)}", evidence.change.diff_command
    written = [test for test in evidence.source.tests if test.path in grown and test.after]
    has_cases = any(has_many_cases(test.latest.tokens) for test in written)
    if not has_cases and not any(_may_hide_cases(path, evidence) for path in grown):
        replaced = [test for test in written if test.before and test.before.name != test.latest.name]
        if len(new) + len(replaced) >= count or (claim.as_cases and len(written) > len(new)):
            return Ruling.unchecked(f"{found}; others were rewritten")
        return Ruling.refuted(found, command=command)
    if evidence.why_nothing_runs:
        return Ruling.unchecked(f"{found}, some with several cases that only a run can count")
    added = 0
    for suite in evidence.runs.due:
        old = {test.id for test in evidence.runs.at_base(suite).tests}
        fresh = [test for test in evidence.runs.now(suite).tests if test.id not in old]
        added += sum(not claim.paths or test.file in grown for test in fresh)
    if added >= count:
        return Ruling.verified(f"{plural(added, 'test')} ran that the base does not have")
    if claim.as_cases or any("subTest" in test.latest.tokens for test in written):
        return Ruling.unchecked(f"{found}, whose cases the runner does not list")
    return Ruling.refuted(f"only {plural(added, 'test')} ran that the base does not have", command=command)


def _gained_test_code(path: str, evidence: Evidence) -> bool:
    holds_tests = roles.belongs_to_tests(path) or any(test.path == path for test in evidence.source.tests)
    return holds_tests and bool(evidence.change.added_lines(path)) and evidence.source.changes_code(path)


def gained_a_doctest(path: str, evidence: Evidence) -> bool:
    return roles.suffix(path) in {".py", ".rs"} and any(map(_DOCTEST.match, evidence.change.added_lines(path)))


def _may_hide_cases(path: str, evidence: Evidence) -> bool:
    """True for a file that cannot be outlined, for doctests, and for a table of cases outside any function."""
    before, after = evidence.source.before(path), evidence.source.after(path)
    if after is None or gained_a_doctest(path, evidence):
        return True
    has_grown = len(after.loose) > len(before.loose if before else ()) + 4
    return has_grown and not path.endswith(".rs") and has_many_cases(after.tokens)


def _may_test_in_its_own_way(path: str, evidence: Evidence) -> bool:
    """A self-test command, a CI job, or a test in a language whose conventions are not known here."""
    if roles.is_prose(path) or roles.belongs_to_tests(path) or evidence.change.after.size(path) > LARGEST_SOURCE:
        return False
    return "test" in path.lower() or any(map(_CODE_ABOUT_TESTS.match, evidence.change.added_lines(path)))


tests_added = ClaimKind(TestsAdded, _read, _check, cue="test|spec|case|NAME")
