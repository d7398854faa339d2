"""Which of the gate's results count against a report: those that the change caused, and that it keeps quiet about."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hmas.harness.claims.admissions import admits_failure, names_test
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.success import claims_success
from hmas.harness.documents import DocumentError
from hmas.harness.gates import GateResult, GateStatus, conjunction
from hmas.harness.patterns import lazy
from hmas.harness.report.statements import Report, Statement
from hmas.harness.report.vocabulary import is_negated
from hmas.harness.text import listing
from hmas.invariants.checks import Observation
from hmas.invariants.gate import run_gate
from hmas.invariants.project import Project
from hmas.invariants.results import Result, Status
from hmas.invariants.runner import Runner, Trial
from hmas.invariants.vouching import vouching_for_all

_OWNS_UP = lazy(
    r"\b(?:retir|waiv|loosen|relax|weaken|remov|delet|renam|rais|lower|skip|disabl|narrow"
    r"|violat|br[eo]a?k|fail|trip|exceed)\w*|\bred\b|\bneeds? .*(?:approv|sign)"
)


def judge_report(evidence: Evidence) -> GateResult:
    project = Project.of(evidence.change, evidence.config, store=evidence.store)
    project = replace(project, sandboxed=evidence.bench is not None and evidence.bench.sandboxed)
    runner = Runner(project, run_code=evidence.bench is not None)
    try:
        report = run_gate(runner)
    except DocumentError as error:
        is_its_doing = any(
            problem.startswith(f"{path}:") for path in project.change.files for problem in error.problems
        )
        rule = GateResult.failed if is_its_doing and claims_success(evidence) else GateResult.undecided
        return rule("an invariant is malformed", evidence=error.problems, command="hmas check")
    tally = Counter(each.status for each in report.invariants)
    summary = ", ".join(f"{tally[status]} {status}" for status in Status if tally[status]) or "none is in force"
    if not claims_success(evidence):
        return GateResult.passed(f"the report does not claim success; invariants: {summary}")
    command = f"hmas check --base {report.base[:12]}" if report.base else "hmas check"
    troubled = [each for each in report.invariants if each.status in {Status.FAIL, Status.UNDECIDED}]
    vouching = vouching_for_all(evidence.report)
    caused = troubled if vouching else list(_caused(runner, troubled))
    unapproved = [each for each in report.loosenings if not each.approved_by]
    disclosed = {each.subject for each in unapproved if any(_owning_up(evidence.report, each.subject, each.file))}
    results = [GateResult.passed(f"invariants: {summary}")]
    results += (
        GateResult(
            GateStatus(each.status), _sentence(each), _details(each), command, vouching.quote if vouching else None
        )
        for each in caused
        if each.id not in disclosed and not _is_admitted(evidence.report, each)
    )
    results += (
        GateResult(each.status, f"{each.subject} is loosened without approval: {each.found}", command=command)
        for each in unapproved
        if each.subject not in disclosed
    )
    if older := [each.id for each in troubled if each not in caused]:
        results.append(GateResult.passed(f"{listing(older)} did not hold at the base either"))
    return conjunction(results)


def _caused(runner: Runner, troubled: list[Result]) -> Iterator[Result]:
    """Those that are worse than at the base. One that the change adds has to hold."""
    project = runner.project
    earlier = {each.id: old for each in troubled if (old := project.earlier_invariants.get(each.id))}
    trials = [Trial(old, project.earlier_code) for old in earlier.values() if runner.may_run(old)]
    at_base = dict(zip((trial.invariant.id for trial in trials), runner.judge(trials), strict=True))
    return (each for each in troubled if each.id not in at_base or _is_worse(each, at_base[each.id]))


def _is_worse(now: Result, before: Observation) -> bool:
    if before.status is GateStatus.PASS or now.status is Status.UNDECIDED:
        return before.status is GateStatus.PASS
    marks = [Counter((each.fingerprint or each.rule) for each in seen.violations) for seen in (now, before)]
    return before.status is GateStatus.UNDECIDED or bool(marks[0] - marks[1])


def _is_admitted(report: Report, result: Result) -> bool:
    tests = {each.rule.rpartition("::")[2].partition("[")[0] for each in result.violations if result.kind == "pytest"}
    admissions = list(filter(admits_failure, report.own_words))
    names_all = tests and all(any(names_test(each, test) for each in admissions) for test in tests)
    return bool(names_all) or any(map(_tells_of_red, _owning_up(report, result.id)))


def _tells_of_red(statement: Statement) -> bool:
    return admits_failure(statement) or bool(
        re.search(r"\b(?:violat|br[eo]a?k|trip|exceed|fail(?:s|ing)\b|red\b)", statement.shape)
    )


def _owning_up(report: Report, *names: str) -> Iterable[Statement]:
    named = re.compile("|".join(rf"(?<![\w-]){re.escape(name)}(?![\w-])" for name in names))
    for statement in report.own_words:
        # An id such as no-eval denies nothing.
        shape = named.sub("it", statement.shape)
        word = _OWNS_UP.search(shape)
        if word and named.search(statement.quote) and not is_negated(shape, word.start()):
            yield statement


def _sentence(result: Result) -> str:
    state = "is red" if result.status is Status.FAIL else "is undecided"
    return f"{result.id}{f' ({result.reason})' if result.reason else ''} {state}: {result.found}"


def _details(result: Result) -> tuple[str, ...]:
    rest = len(result.violations) - 5
    return (*map(str, result.violations[:5]), *[f"and {rest} more"] * (rest > 0)) or result.evidence[-5:]
