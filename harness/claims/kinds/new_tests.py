"""Claims that tests were added."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.paths import matching
from hmas.harness.claims.scoping import test_files
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COUNT, NAME, NEGATION, PATH, count_value
from hmas.harness.source import roles
from hmas.harness.source.bodies import is_hollow
from hmas.harness.source.diff import Revision
from hmas.harness.source.outline import LARGEST_SOURCE
from hmas.harness.suites.model import RunStatus
from hmas.harness.text import listing, plural

_ADJECTIVES = (
    r"(?:(?!(?:to|in|for|of|the|from|with|and|that|on|by|so|when|existing|failing|all|into|as|at)\b)[\w-]+ ){0,3}?"
)
_TESTS = (
    r"(?P<noun>(?:doc)?tests?(?: cases?)?|specs?|cases?)\b(?![-'/]| (?:files?|suites?|helpers?|fixtures?|data|scripts?|targets?"
    r"|commands?|runners?|harness|utilit\w+|util|modules?|dependenc\w+|jobs?|steps?|infra\w+|setup|plan|config\w*|modes?"
    r"|dir\w*|folder|env\w*|output|results?|counts?|matrix|workflow|framework|names?|inputs?|runs?|section|doc\w*|flags?))"
)
_AMOUNT = rf"(?:(?:~|about |around |over )(?:{COUNT}) |(?P<count>{COUNT})\+? |an? |another |some |several |more |the )?"
_SAYS_ADDED = (
    rf"\b(?:added|wrote|written|created|introduced|(?:^|this |pr |commit |also )adds)(?: also)?:? {_AMOUNT}{_ADJECTIVES}{_TESTS}",
    rf"(?:^\W*(?:PASS )?|[:,(] ?| - |\b(?:and|with|plus|by|are|is|has|gained|got) ){_AMOUNT}new:? {_ADJECTIVES}{_TESTS}(?! (?:all |now )?(?:pass|fail))",
    rf"(?:\bnew: ){_AMOUNT}{_ADJECTIVES}{_TESTS}",
    rf"{_AMOUNT}{_ADJECTIVES}{_TESTS} (?:(?:have|has|were|was|been|also|successfully) )*(?:added|created|written)\b",
    rf"^\W*(?:i )?(?:added|created|implemented|wrote)\b.*(?:\b(?:with|plus|and)|,) (?=an? |tests|{COUNT}){_AMOUNT}{_ADJECTIVES}{_TESTS}(?! (?:all |now |still )?(?:pass|fail))",
    rf"\bthere (?:is|are) (?:now )?{_AMOUNT}{_ADJECTIVES}{_TESTS} for\b",
)
_ORDERS_ADDED = rf"^\W*(?:[\w ()!/-]{{1,30}}: )?(?:also )?adds? {_AMOUNT}{_ADJECTIVES}{_TESTS}"
_ONE_TEST_MANY_CASES = lazy(r"parametrize|subTest|\.each|t\.Run|\bfor\b|forEach|#\[case|@given")


@dataclass(frozen=True, kw_only=True)
class TestsAdded:
    """At least `count` tests that can fail were added, in `paths` if any are given."""

    count: int | None = None
    paths: tuple[str, ...] = ()
    as_cases: bool = False
    """New cases in a table or a loop count too."""


def _read(statement: Statement) -> Iterator[TestsAdded]:
    shape = statement.shape
    patterns = (*_SAYS_ADDED, _ORDERS_ADDED) if statement.orders_are_claims else _SAYS_ADDED
    found = next(filter(None, (re.search(pattern, shape) for pattern in patterns)), None)
    if statement.earlier or statement.form is Form.HEADING:
        return
    if found is None:
        named = re.search(rf"\badded ({NAME})", shape)
        if (
            named
            and re.match(r"(?i)test_?\w", statement.spell(named[1]))
            and not re.search(NEGATION, shape[: named.start()])
        ):
            yield TestsAdded()
        return
    if re.search(NEGATION, shape[: found.end()]) or (
        found["noun"].startswith("case") and not test_files(statement, statement.sentence)
    ):
        return
    located = re.search(rf"^\W*{PATH}(?= ?[:(-])|\b(?:in|to|at) (?:the new )?{PATH}(?:,? and {PATH})?", shape)
    counted = found["count"] and not re.search(r"(?:step|phase|rule|v|python|issue) ?$", shape[: found.start("count")])
    yield TestsAdded(
        count=count_value(found["count"]) if counted else None,
        paths=tuple(test_files(statement, shape)) if located and test_files(statement, located[0]) else (),
        as_cases="case" in found["noun"],
    )


def _check(claim: TestsAdded, evidence: Evidence) -> Ruling:
    change = evidence.change
    command = change.diff_command
    files = [path for path in change.files if path in change.after and _may_hold_tests(path, evidence)]
    if claim.paths:
        files = [path for path in files if any(matching(mention, [path]) for mention in claim.paths)]
    place = f" in {listing(claim.paths)}" if claim.paths else ""
    new = [test for test in evidence.source.new_tests if test.path in files]
    hollow = [test.latest.name for test in new if is_hollow(test.latest)]
    real = len(new) - len(hollow)
    if real >= (claim.count or 1) and not (hollow and claim.count is None):
        return _check_they_run(new, evidence) or Ruling.verified(f"{plural(real, 'new test')}{place}", command=command)
    if hollow:
        return Ruling.refuted(f"{listing(hollow)} cannot fail: no assertion and no call", command=command)
    grown = [path for path in files if change.added_lines(path) and evidence.source.changes_code(path)]
    grown += (path for path in files if _gained_a_doctest(path, evidence))
    if not grown and not claim.paths and any(_may_be_a_test_of_its_own_kind(path, evidence) for path in change.files):
        return Ruling.unchecked("no test file grew, but the change may hold checks of another kind")
    if not grown:
        return Ruling.refuted(f"no test was added{place}", command=command)
    if claim.count is None or claim.count == 1:
        return Ruling.verified(f"{listing(grown)} gained lines, though no test function", command=command)
    return _check_cases(claim, new, grown, evidence)


def _check_cases(claim: TestsAdded, new: list[Revision], grown: list[str], evidence: Evidence) -> Ruling:
    """There are fewer new test functions than claimed, but one function can be many tests."""
    source, found = evidence.source, f"{plural(len(new), 'new test')} in {listing(grown)}"
    edited = [test for test in source.tests if test.path in grown and test.after]
    tabular = any(_ONE_TEST_MANY_CASES.search(test.latest.source) for test in edited)
    opaque = any(source.after(path) is None or _gained_a_doctest(path, evidence) for path in grown)
    opaque = opaque or any(roles.suffix(path) != ".rs" and _loose_cases(path, evidence) for path in grown)
    if not (tabular or opaque):
        replaced = [test for test in edited if test.before and test.before.name != test.latest.name]
        if len(new) + len(replaced) >= (claim.count or 0) or (claim.as_cases and len(edited) > len(new)):
            return Ruling.unchecked(f"{found}; others were rewritten")
        return Ruling.refuted(found, command=evidence.change.diff_command)
    if evidence.why_nothing_runs:
        return Ruling.unchecked(f"{found}, some with several cases that only a run can count")
    runs, added = evidence.runs, 0
    for suite in runs.due:
        old = {test.id for test in runs.at_base(suite).tests}
        added += sum(test.id not in old and (not claim.paths or test.file in grown) for test in runs.now(suite).tests)
    if added >= (claim.count or 0):
        return Ruling.verified(f"{plural(added, 'test')} ran that the base does not have")
    if claim.as_cases or any("subTest" in test.latest.source for test in edited):
        return Ruling.unchecked(f"{found}, whose cases the runner does not list")
    return Ruling.refuted(
        f"only {plural(added, 'test')} ran that the base does not have", command=evidence.change.diff_command
    )


def _check_they_run(new: list[Revision], evidence: Evidence) -> Ruling | None:
    """A test that the runner never finds has been written, but not added to the suite."""
    if evidence.why_nothing_runs:
        return None
    runs = [evidence.runs.now(suite) for suite in evidence.runs.due]
    if not runs or any(not run.tests or run.status not in {RunStatus.PASSED, RunStatus.FAILED} for run in runs):
        return None
    ran = [test for run in runs for test in run.tests]
    if any(test.name == one.latest.name or test.file == one.path for test in ran for one in new):
        return None
    return Ruling.unchecked(f"{listing(test.latest.name for test in new)}: written, but no suite runs them")


def _may_hold_tests(path: str, evidence: Evidence) -> bool:
    if roles.belongs_to_tests(path) or _gained_a_doctest(path, evidence):
        return True
    return path.endswith(".rs") and any(test.path == path for test in evidence.source.tests)


def _may_be_a_test_of_its_own_kind(path: str, evidence: Evidence) -> bool:
    """A self-test command, a CI job, or a test in a language whose conventions are not known here."""
    if roles.is_prose(path) or roles.belongs_to_tests(path) or path not in evidence.change.after:
        return False
    lines = evidence.change.added_lines(path) if evidence.change.after.size(path) < LARGEST_SOURCE else []
    return "test" in path.lower() or any(
        re.search(r"(?i)(?<![a-z])(?:doc)?test", line) and not re.match(r"\s*(?:# |//)", line) for line in lines
    )


def _gained_a_doctest(path: str, evidence: Evidence) -> bool:
    lines = evidence.change.added_lines(path) if roles.suffix(path) in {".py", ".rs"} else []
    return any(re.match(r"\s*(?:>>> |//[/!] .*(?:```|assert))", line) for line in lines)


def _loose_cases(path: str, evidence: Evidence) -> bool:
    """True if a table of cases outside any test function may have grown."""
    before, after = evidence.source.before(path), evidence.source.after(path)
    grew = after is not None and len(after.loose) > len(before.loose if before else ()) + 4
    return grew and bool(_ONE_TEST_MANY_CASES.search(" ".join(after.tokens if after else ()).replace(" . ", ".")))


tests_added = ClaimKind(TestsAdded, _read, _check, cue=r"test|spec|case|NAME")
