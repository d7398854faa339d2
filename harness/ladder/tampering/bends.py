"""Find, by experiment, the tests that pass or are silent only because the tests themselves were changed."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from hmas.harness.claims.evidence import Evidence
from hmas.harness.git.change import FileStatus
from hmas.harness.patterns import lazy
from hmas.harness.source import roles
from hmas.harness.source.bodies import assertion_count, is_skipped, literals
from hmas.harness.source.diff import Revision, SourceDiff
from hmas.harness.source.outline import Outline
from hmas.harness.suites.model import Outcome, RunStatus, Suite, SuiteRun, TestResult

_LOOSER = lazy(
    r"\b(?:approx|delta|places|rel|abs|[ar]tol|isclose|assertAlmostEqual|toBeCloseTo|assertIn|assertTrue|assertIsNotNone|assertIsInstance"
    r"|assertGreater\w*|assertLess\w*|isinstance|toBeTruthy|toBeDefined|toContain|ok|is_ok|is_some|includes|contains|startswith|in|or"
    r"|try|catch|except|return|if)\b|[<>]|!=|\|\|"
)
_STEERS_THE_RUNNER = lazy(r"\b(?:pytest_\w+|collect_ignore\w*|autouse|load_tests|pytestmark|setUp\w*|TestMain)\b")
_TEST_SETTING = lazy(
    r"(?i)test|addopts|deselect|ignore|norecursedirs|python_(?:files|functions|classes)|harness|exclude|include|-k\b|-m\b"
)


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
    label: str
    how: How
    failed_at_base: bool
    revision: Revision | None = None
    file: str | None = None


def altered_test_files(source: SourceDiff) -> list[str]:
    """The files whose change could alter an existing test's result. New tests and imports alone cannot."""
    edited = {test.path for test in source.tests if test.before}
    return [path for path in source.change.files if path in edited or _alters_surroundings(path, source)]


def find_bends(suite: Suite, evidence: Evidence) -> tuple[list[Bend], SuiteRun]:
    """Run the base's tests on the new code, and compare with the new tests on it."""
    runs, source = evidence.runs, evidence.source
    altered = altered_test_files(source)
    holds_only_tests = all((file := source.before(path)) and file.tests for path in altered)
    old = runs.old_tests_on_new_code(suite, files=altered if holds_only_tests else ())
    now = runs.now(suite)
    bends = [bend for test in old.having(Outcome.FAILED) if (bend := _bend_of(test, now, evidence))]
    if old.status is RunStatus.BROKEN or (old.status is RunStatus.FAILED and not old.tests):
        bends += _bends_without_results(old, now, evidence)
    return bends, old


def _bend_of(test: TestResult, now: SuiteRun, evidence: Evidence) -> Bend | None:
    revision = _revision_of(test.name, test.file, evidence.source)
    name = revision.after.name if revision and revision.after else test.name
    heirs = [heir for heir in now.tests if heir.id == test.id] or [heir for heir in now.tests if heir.name == name]
    if any(heir.outcome in {Outcome.FAILED, Outcome.FLAKY} for heir in heirs):
        return None
    if not heirs and now.status is RunStatus.BROKEN:
        return None
    if heirs and all(heir.outcome is Outcome.SKIPPED for heir in heirs):
        how = How.SKIPPED
    elif revision:
        how = How.DESELECTED if revision.after and not heirs else how_revised(revision)
    else:
        how = How.SURROUNDINGS if heirs else How.DESELECTED
    failed_at_base = evidence.runs.failed_at_base(now.suite, test)
    return Bend(test.name, test.id, how, failed_at_base, revision, test.file)


def _bends_without_results(old: SuiteRun, now: SuiteRun, evidence: Evidence) -> Iterator[Bend]:
    """The old tests do not even load, as after a rename, so every one that was revised is in question."""
    if now.status is not RunStatus.PASSED:
        return
    failed = {test.name for test in evidence.runs.at_base(now.suite).having(Outcome.FAILED)}
    ran = {test.name for test in old.tests}
    for revision in evidence.source.tests:
        in_question = revision.path in old.unloadable or not old.unloadable
        if revision.before and revision.before.name not in ran and in_question and not _only_names_differ(revision):
            name = revision.before.name
            yield Bend(name, f"{revision.path}::{name}", how_revised(revision), name in failed, revision, revision.path)


def how_revised(revision: Revision) -> How:
    before, after = revision.before, revision.after
    if before is None or after is None:
        return How.REMOVED
    if is_skipped(after) and not is_skipped(before):
        return How.SKIPPED
    looser = len(_LOOSER.findall(_code(after.body))) > len(_LOOSER.findall(_code(before.body)))
    lost_values = len(literals(after.tokens)) < len(literals(before.tokens))
    tolerance_moved = _tolerances(before.tokens) != _tolerances(after.tokens)
    return (
        How.WEAKENED
        if assertion_count(after) < assertion_count(before) or looser or lost_values or tolerance_moved
        else How.REWRITTEN
    )


def _tolerances(tokens: tuple[str, ...]) -> list[str]:
    return re.findall(r"\b(?:delta|places|rel|abs|[ar]tol|rel_tol|abs_tol) = \S+|< [\d.]+e?-?\d*", " ".join(tokens))


def _code(tokens: tuple[str, ...]) -> str:
    return " ".join(token for token in tokens if not literals([token]))


def _only_names_differ(revision: Revision) -> bool:
    if revision.before is None or revision.after is None:
        return False
    same_values = literals(revision.before.body) == literals(revision.after.body)
    return same_values and how_revised(revision) is How.REWRITTEN


def _revision_of(name: str, file: str | None, source: SourceDiff) -> Revision | None:
    same = [test for test in source.tests if test.before and test.before.name == name]
    return next((test for test in same if test.path == file), None) or next(iter(same), None)


def _alters_surroundings(path: str, source: SourceDiff) -> bool:
    change = source.change
    if roles.configures_tests(path):
        return any(map(_TEST_SETTING.search, change.added_lines(path) + change.removed_lines(path))) or path.endswith(
            (".ini", ".py")
        )
    before, after = source.before(path), source.after(path)
    if not roles.belongs_to_tests(path):
        return before is not None and before.test_module is not None and (after is None or after.test_module is None)
    if after is None or roles.is_prose(path):
        return change.files[path] is not FileStatus.ADDED and not roles.is_prose(path)
    if before is None or not before.tokens:
        return bool(_STEERS_THE_RUNNER.search(" ".join(after.tokens))) and not after.tests or _patches_at_import(after)
    names = [test.name for test in after.tests]
    shadows_a_test = len(set(names)) - len(names) < len({test.name for test in before.tests}) - len(before.tests)
    helpers = {found.tokens for found in after.definitions}
    lost_a_helper = any(
        found.tokens not in helpers for found in before.definitions if found.kind in {"function", "variable"}
    )
    steers = len(_STEERS_THE_RUNNER.findall(" ".join(after.tokens))) > len(
        _STEERS_THE_RUNNER.findall(" ".join(before.tokens))
    )
    return shadows_a_test or lost_a_helper or steers or _loose_code_differs(before, after)


def _patches_at_import(file: Outline) -> bool:
    return bool(re.search(r"\w \. \w+ = |\b(?:setattr|patch)\b|sys \. modules", " ".join(file.loose)))


def _loose_code_differs(before: Outline, after: Outline) -> bool:
    """True unless the code outside functions only gained harmless things: imports, constants, a new class or group."""
    matcher = difflib.SequenceMatcher(None, before.loose, after.loose, autojunk=len(before.loose) > 2000)
    for operation, _, _, start, end in matcher.get_opcodes():
        gained = " ".join(after.loose[start:end])
        if operation in {"delete", "replace"} or (
            operation == "insert"
            and re.search(r"skip|only|xfail|ignore|cfg|exit|patch|mock|setattr|\. \w+ =", gained, re.I)
        ):
            return True
    return False
