"""Claims that tests pass."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from hmas.harness.claims import admissions
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import describe_failures, from_transcript, latest_sightings, run_line
from hmas.harness.claims.model import ClaimKind, Ruling, Status, worst
from hmas.harness.claims.testing.scope import (
    TESTS,
    Scope,
    named_commands,
    named_files,
    named_tests,
    scope_of,
    scope_of_output,
)
from hmas.harness.claims.testing.selection import Selection, select
from hmas.harness.claims.testing.targets import check_target
from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COMMAND, COUNT, DID, EXCEPT, OPENING, is_negated
from hmas.harness.suites.model import Outcome, RunStatus, SuiteRun, TestResult
from hmas.harness.text import listing, plural
from hmas.harness.transcripts.summaries import summary_counts

_WHAT_IS_PASSED_ON = one_of(r"an?, the, it, its, them, through, along, NAME\d+, CODE\d+, to, into, as an?")
#: Ways to say that a run went well.
WENT_WELL = words(rf"""
    pass(?:es|ed|ing)?(?! {_WHAT_IS_PASSED_ON}\b), PASS$, green, succeeds?, succeeded, successful(?:ly)?(?! \w+ed\b),
    ok, okay, clean(?:ly)?(?![ -]?up), happy, (?:runs?|ran|is|are) fine,
    exit(?:s|ed)?(?: with)?(?: code| status)? (?:0|zero),
    (?:no|zero|0|without(?: any)?) (?:\w+ )?(?:fail\w+|errors|regressions)
""")
# The same words, about something else.
_NOT_AN_OUTCOME = lazy(
    r"\b(?:a|one|first|second|single|final|another|this|cleanup) pass\b",
    r"\bhappy[ -]path|\bpass/fail|\bpass rate",
    r"\b(?:for|by|of|when|now) passing (?=\w)",
    r"\b(?:keeps?|makes?|gets?) (?:\w+ ){0,3}(?=pass|green)",
    r"\bpass(?:ed)?[ -]in\b(?! \d| total| all)",
    r"\bclean (?!(?:run|and|with|too|now|again|on|\w+ly)\b)\w+",
)
_HEADING = one_of(r"results?, status, verification, ci, final \w+, output, and, so, now, which, with")
_LABEL = rf"(?:PASS |[\w ]{{1,20}}: (?=\d+ passed)|{_HEADING}\W+)"
_STANDS_FOR_TESTS = one_of(rf"""
    everything(?: else)?, all(?: of them)?, both, they(?:'re)?, the rest, the others?, (?:the )?(?:remaining|other),
    is, are, 's, still, now, {COUNT}(?:/\d+| of \d+| out of \d+)?
""")
_PASSES_WITHOUT_A_NOUN = lazy(rf"\W*{_LABEL}*(?:{_STANDS_FOR_TESTS}\W*)+(?:pass\w*|green)\b")
_DESCRIBES_A_TEST = lazy(
    rf"{TESTS}[^:(]*\b(?:that|which|verif\w+|check\w*|assert\w*|ensur\w+|cover\w*|where|when)\b(?! i )"
)
_FIXED_A_TEST = lazy(rf"{OPENING}fixed (?:all |both |the )*(?:failing|broken|red) (?P<which>tests?\b.*|NAME.*)")
_VOUCHES = lazy(
    rf"{OPENING}(?:verified|validated|tested|confirmed) (?:it |this )?(?:with|by running|via) {COMMAND}",
    rf"PASS (?:{COMMAND}|(?:\w+ )?tests)\W*$",
)
_THE_WHOLE_SUITE = lazy(r"\b(?:full|whole|entire) (?:test )?suite", flags=re.I)
_FRACTION = lazy(rf"({COUNT})(?:/| of (?:the )?| out of )({COUNT})")


@dataclass(frozen=True, kw_only=True)
class TestsPass(Scope):
    """The tests in scope ran, and none failed."""


def _read(statement: Statement) -> Iterator[TestsPass]:
    if statement.earlier:
        return
    shape = _NOT_AN_OUTCOME.sub(" ", statement.shape)
    if statement.form is Form.OUTPUT:
        counts = summary_counts(statement.quote)
        if counts.get("passed") and not counts.get("failed") and not admissions.is_superseded(statement):
            yield TestsPass(**vars(scope_of_output(statement)))
    elif fixed := _FIXED_A_TEST.match(shape):
        if named_tests(statement, fixed["which"]) or named_files(statement, fixed["which"]):
            yield TestsPass(**vars(scope_of(statement, fixed["which"])))
    elif _says_tests_pass(statement, shape) and not _tells_of_failures(statement, shape):
        scope = scope_of(statement, shape)
        scopes = [replace(scope, command=command) for command in named_commands(statement)]
        yield from (TestsPass(**vars(one)) for one in scopes or [scope])


def _tells_of_failures(statement: Statement, shape: str) -> bool:
    """ "14 passed, 1 failed" and "11 of 12 pass" are counts, and no claim that the run was green."""
    if admissions.says_it_fails(re.split(rf"\b{EXCEPT}\b", shape)[0]):
        return True
    if any(title.startswith("fail") and cell.isdigit() and cell != "0" for title, cell in statement.cells):
        return True
    if (fraction := _FRACTION.search(shape)) and fraction[1] != fraction[2]:
        return True
    is_a_tally = re.search(rf"{COUNT} (?:\w+ ){{0,2}}pass", shape) and not re.search(r"\b(?:all|new|both)\b", shape)
    return bool(is_a_tally) and any(map(admissions.admits_failure, statement.other_clauses))


def _says_tests_pass(statement: Statement, shape: str) -> bool:
    if _VOUCHES.match(shape):
        return bool(named_commands(statement) or not statement.mentioned("COMMAND"))
    outcome = WENT_WELL.search(shape)
    if outcome is None or is_negated(shape, outcome.start()):
        return False
    subject = shape[: outcome.start()]
    # "Added a test for input that passes validation", unlike "added tests (all passing)".
    tells_of_work = re.match(rf"{OPENING}{DID}\b", shape) and not re.search(r"[,(:;-] ?(?:\w+ ){0,3}$", subject)
    if tells_of_work or _DESCRIBES_A_TEST.search(subject):
        return False
    if re.search(TESTS, subject) or named_commands(statement) or named_files(statement, subject):
        return True
    if outcome[0].startswith(("pass", "green")) and named_tests(statement, subject):
        return True
    if re.search(rf"\bpass\w* (?:\w+ ){{0,3}}{TESTS}", shape):
        return True
    return bool(_PASSES_WITHOUT_A_NOUN.match(shape)) and _can_only_mean_tests(statement)


def _can_only_mean_tests(statement: Statement) -> bool:
    """False for a "both pass" that follows talk of linters."""
    if re.search(r"\d|everything|green", statement.shape):
        return True
    return any(re.search(TESTS, at.shape) or named_commands(at) or named_tests(at) for at in statement.preceding(3))


def _check(claim: TestsPass, evidence: Evidence) -> Ruling:
    if evidence.why_nothing_runs:
        seen = latest_sightings(evidence, "tests", narrow=not claim.is_whole, command=claim.command)
        if (
            all(one.narrowed and one.passed for one in seen)
            and seen
            and _THE_WHOLE_SUITE.search(_quote_of(claim, evidence))
        ):
            return Ruling.unverified(f"the transcript's last run, `{seen[-1].invocation}`, was not of the whole suite")
        return from_transcript(evidence, "tests", narrow=not claim.is_whole, command=claim.command)
    if claim.command and (of_a_target := check_target(claim.command, evidence)):
        return of_a_target
    selection = select(claim, evidence.runs)
    concerned = selection.runs
    if selection.filters:
        concerned = [run for run in concerned if selection.of(run)] or [run for run in concerned if not run.tests]
    if not concerned:
        return _nothing_in_scope(claim, selection)
    rulings = [_rule_on_run(claim, selection, run, evidence) for run in concerned]
    ruling = worst(rulings)
    if ruling.status is Status.VERIFIED and selection.may_lack_some:
        return Ruling.unchecked(f"{ruling.found}, but the tests meant may not be among them")
    return (
        replace(ruling, found="; ".join(one.found for one in rulings)) if ruling.status is Status.VERIFIED else ruling
    )


def _nothing_in_scope(claim: TestsPass, selection: Selection) -> Ruling:
    if broken := [run for run in selection.runs if run.status is RunStatus.BROKEN]:
        return Ruling.refuted(run_line(broken[0]), command=broken[0].command)
    if claim.paths or any(name.lower().startswith("test") for name in claim.names):
        missing = listing((*claim.paths, *claim.names))
        return Ruling.unverified(f"no test that ran matches {missing}", command=selection.command)
    if claim.command and not claim.names:
        return Ruling.unverified(f"`{claim.command}` selects no test", command=selection.command)
    return Ruling.unchecked("it is not clear which tests are meant")


def _rule_on_run(claim: TestsPass, selection: Selection, run: SuiteRun, evidence: Evidence) -> Ruling:
    if run.status in {RunStatus.UNDECIDED, RunStatus.EMPTY}:
        return Ruling.unverified(run_line(run), command=run.command)
    tests = selection.of(run)
    failures = [test for test in tests if test.outcome is Outcome.FAILED]
    if failures and _are_excepted(failures, claim, evidence):
        return Ruling.verified(f"{run_line(run)}, and the report owns up to what fails", command=run.command)
    failed_as_a_whole = run.status is RunStatus.BROKEN or (
        run.status is RunStatus.FAILED and not run.having(Outcome.FAILED)
    )
    if failures or (failed_as_a_whole and not (selection.filters and tests)):
        if not selection.exact:
            return Ruling.unchecked(f"it is not clear which tests are meant; {run_line(run)}")
        details = describe_failures(evidence.runs, run, failures)
        return Ruling.refuted(run_line(run), evidence=details, command=run.command)
    if tests and all(test.outcome is Outcome.SKIPPED for test in tests):
        return Ruling.refuted(f"{listing(test.id for test in tests)}: skipped, not passed", command=run.command)
    if len(tests) < len(run.tests):
        return Ruling.verified(
            f"{run.suite.name}: no failure in the {plural(len(tests), 'test')} meant", command=run.command
        )
    return Ruling.verified(run_line(run), command=run.command)


def _are_excepted(failures: list[TestResult], claim: TestsPass, evidence: Evidence) -> bool:
    """ "The tests pass" may stand beside an admitted failure. "All tests pass" may not."""
    if claim.which == "other" and all(test.name in evidence.report.text for test in failures):
        return True
    is_sweeping = claim.names or re.search(r"(?i)\ball\b|every", _quote_of(claim, evidence))
    return (claim.which == "other" or not is_sweeping) and not admissions.unadmitted(evidence, failures)


def _quote_of(claim: TestsPass, evidence: Evidence) -> str:
    return next(other.quote for other in evidence.claims if other.details is claim)


tests_pass = ClaimKind(TestsPass, _read, _check)
