"""Claims about how many tests there are, and how many passed, failed or were skipped."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from hmas.harness.claims import admissions
from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.findings import latest_sightings, run_line
from hmas.harness.claims.kinds.outcomes import pasted_command
from hmas.harness.claims.model import ClaimKind, Ruling
from hmas.harness.claims.scoping import TESTS, scope_of, test_commands, test_files
from hmas.harness.claims.selection import Scope, Selection, Which, select
from hmas.harness.patterns import lazy
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import COUNT, DID, NEGATION, OPENER, count_value
from hmas.harness.suites.model import Outcome, RunStatus, TestResult
from hmas.harness.transcripts.summaries import summary_counts

_FIELDS = ("passed", "failed", "skipped", "total")
_ADJECTIVES = r"(?:(?!(?:of|and|to|in|for|with|more|fewer|times|files?|lines?|assertions?)\b)[\w-]+ ){0,3}?"
_WHERE = r"(?: (?:in|from|under|across) (?:[\w-]+ ){0,2}?[\w-]+)?"
_ARE = r"(?:,? (?:are|were|is|was|all|still|now|again|currently|continue to|ran and|run and))*"
_SUBJECT = rf"(?P<n>{COUNT})(?: of (?:them|those))?(?: {_ADJECTIVES}(?:{TESTS}|cases?|ones?){_WHERE}| others?| existing)?{_ARE}"
_PATTERNS = {
    "passed": (
        rf"{_SUBJECT},? (?:pass(?:es|ed|ing)?|green)\b",
        rf"\bpass(?:ed|ing|es all)?[:=]? (?P<n>{COUNT})(?= tests|\W*$|,)",
    ),
    "failed": (
        rf"{_SUBJECT} (?:fail(?:s|ed|ing(?! (?:tests?|ones?)))?|(?:test )?failures?)\b",
        rf"\bfail(?:ed|ures)[:=] ?(?P<n>{COUNT})",
    ),
    "skipped": (rf"(?P<n>{COUNT})(?: tests?)? (?:skipped|ignored)\b", rf"\bskipped[:=] ?(?P<n>{COUNT})"),
    "total": (
        rf"\b(?:ran|runs|finds|collect\w+|has|have|is(?: now)?(?: at)?|now|total(?: of|:)?|are)(?: all| the same)? (?P<n>{COUNT}) {_ADJECTIVES}tests\b(?! (?:for|that|cover))",
        rf"(?P<n>{COUNT}) (?:tests (?:in )?total|total tests|tests,? (?:all )?(?:ok|run)\b|tests(?=, {COUNT} (?:pass|fail))|total\b(?= *(?:[,)]|$)))",
        rf"\b(?:suite|tests|count) (?:\w+ ){{0,2}}from {COUNT}(?: tests)? to (?P<n>{COUNT})|\bfrom {COUNT} to (?P<m>{COUNT}) tests",
        rf"\btest count (?:is |now |at |to |rose |stands )+(?P<n>{COUNT})|\b(?:suite|total) (?:up )?to (?P<m>{COUNT})",
        rf"\bsuite \((?P<n>{COUNT}) tests\)|\btests (?:\w+ )?\((?P<m>{COUNT})(?: total)?\)",
        rf"\b(?:pass\w*|green|ok)\W+\((?P<n>{COUNT})(?: tests)?(?: total)?\)|\b(?:pass\w*|green|ok)\W+(?P<m>{COUNT}) tests\b(?! (?:added|new))",
    ),
}
_FRACTION = lazy(rf"(?P<part>{COUNT})(?: ?/ ?| of (?:the )?| out of (?:the )?)(?P<whole>{COUNT})(?P<rest>.*)")
_ROUGHLY = lazy(
    r"(?:~|\b(?:about|around|roughly|over|nearly|some|at least|more than|up from|was|from) )\d[\d,]*\+?|\d+\+"
)
_SHARE = lazy(
    rf"(?P<count>{COUNT}) (?!pass|skip|ignor|test|total|of\b|in\b|and\b|xfail|desel|warn|error)(?P<topic>[a-z]+)(?=[ -]?tests?\b| ?[,+)]| and |$)"
    rf"|(?P<before>[a-z]+) tests \((?P<after>{COUNT})\)"
)
_WHICH: dict[str, Which] = {"new": "new", "existing": "existing", "old": "existing", "original": "existing"}
_COLUMNS = {"passed": "pass", "failed": "fail", "skipped": "skip|ignor", "total": r"total|tests$|count|# ?tests"}


@dataclass(frozen=True, kw_only=True)
class TestCount(Scope):
    """Each number that is given is that of the tests in scope."""

    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    total: int | None = None

    @property
    def numbers(self) -> dict[str, int]:
        return {field: getattr(self, field) for field in _FIELDS if getattr(self, field) is not None}


def _read(statement: Statement) -> Iterator[TestCount]:
    if statement.earlier:
        return
    if statement.form is Form.OUTPUT:
        counts = summary_counts(statement.quote)
        if counts and not admissions.is_superseded(statement):
            command = pasted_command(statement)
            which: Which = (
                "some" if not command and statement.report.says(r"\b(?:only|just) ran\b|\btargeted\b") else "all"
            )
            yield _counted(Scope(command=command, which=which), counts)
        return
    about_tests = re.search(TESTS, f"{statement.lead_in} {statement.sentence}") or test_commands(
        statement, statement.sentence
    )
    if (in_columns := _in_columns(statement)) and (about_tests or test_files(statement)):
        label = statement.cells[0][1]
        scope = scope_of(statement, label if re.search(TESTS, label) or not label.isalpha() else f"{label} tests")
        yield _counted(replace(scope, topic=None) if re.search(r"\b(?:total|all)\b", label) else scope, in_columns)
        return
    if any(re.search(r"before|baseline|^was$|^main$", title) for title, _ in statement.cells):
        return
    if about_tests and (breakdown := list(_breakdown(statement))):
        yield from breakdown
        if not re.search(
            rf"{COUNT}(?:/\d+)? (?:tests? )?(?:pass\w* )?(?:in (?:total|all)|\(|:)|: {COUNT}(?:/\d+)? pass",
            statement.shape,
        ):
            return
    for shape in _parts(statement):
        shape = re.sub(r"\([^()]*\)|(?<=pass): .*", "", shape) if about_tests and breakdown else shape
        numbers = _in_words(shape)
        could_be_tests = about_tests or re.search(
            rf"{COUNT} (?:pass|fail)|\ball {COUNT} |\d/\d+ (?:pass|PASS|green)", shape
        )
        if numbers and could_be_tests and not _is_about_something_else(statement, shape, numbers):
            yield _counted(scope_of(statement, shape), numbers)


def _breakdown(statement: Statement) -> Iterator[TestCount]:
    """The parts of "5 unit + 3 integration tests pass" and of "all pass (8 Python, 6 Rust)"."""
    shares = [found for found in _SHARE.finditer(statement.shape) if found["count"] or found["after"]]
    if (
        len(shares) > 1
        and re.search(r"pass|green|\bok\b", statement.shape)
        and not re.search(rf"{DID}|fail", statement.shape)
    ):
        command = next(iter(test_commands(statement)), None)
        for share in shares:
            topic, total = (
                statement.spell(share["topic"] or share["before"]),
                count_value(share["count"] or share["after"]),
            )
            scope = (
                Scope(command=command, which=_WHICH[topic]) if topic in _WHICH else Scope(command=command, topic=topic)
            )
            yield _counted(scope, {"total": total})


def _counted(scope: Scope, numbers: dict[str, int]) -> TestCount:
    passed, failed, skipped, total = map(numbers.get, _FIELDS)
    return TestCount(**vars(scope), passed=passed, failed=failed, skipped=skipped, total=total)


def _parts(statement: Statement) -> list[str]:
    """A clause that gives counts for several suites, cut into one part for each."""
    shape = _ROUGHLY.sub(lambda rough: rough[0] if rough[0].startswith("from") else "", statement.shape)
    shape = re.sub(rf"(?<=tests) \({COUNT} (?!total|pass)[^()]*\)", "", shape)
    shape = re.sub(
        r"\bfrom (?=\d\S* ?(?:\w+ )?(?:pass|fail)|\d+/).*? to (?=\d)|\d\S* (?:pass|fail)\S* .{0,14}?-> (?=\d)",
        "",
        shape,
    )
    if len(re.findall(rf"{COUNT}(?:/\d+)? (?:\w+ )?pass|\d+/\d+", shape)) > 1:
        return re.split(r"(?<=[\w)])(?:,? and|,) (?!\d+ (?:fail|skip|ignor))", shape)
    return [shape]


def _in_columns(statement: Statement) -> dict[str, int]:
    numbers = {
        field: int(cell)
        for field, pattern in _COLUMNS.items()
        for title, cell in statement.cells
        if cell.isdecimal() and len(cell) < 10 and re.match(pattern, title)
    }
    return numbers if "passed" in numbers else {}


def _in_words(shape: str) -> dict[str, int]:
    numbers = {}
    if fraction := _FRACTION.search(shape):
        part, whole = count_value(fraction["part"]), count_value(fraction["whole"])
        outcome = re.match(r"(?i)(?: [\w-]+){0,4}? (pass|green|fail)", fraction["rest"])
        stands_alone = re.match(r"(?: tests)?(?:[),.]|$)", fraction["rest"]) and "/" in fraction[0]
        if part <= whole and (outcome or stands_alone):
            numbers = {"failed" if outcome and outcome[1] == "fail" else "passed": part, "total": whole}
            shape = shape.replace(shape[fraction.start() : fraction.end("whole")], "the")
    for field, patterns in _PATTERNS.items():
        for found in filter(None, (re.search(pattern, shape) for pattern in patterns)):
            numbers.setdefault(field, count_value(next(filter(None, found.groups()))))
    # In "14 tests, 0 failures" and "Ran 14 tests" nobody has said how many passed.
    return numbers if set(numbers) - {"failed", "skipped"} or any(numbers.values()) else {}


def _is_about_something_else(statement: Statement, shape: str, numbers: dict[str, int]) -> bool:
    first_number = re.search(COUNT, shape)
    opening = shape[: first_number.start()] if first_number else ""
    if re.search(NEGATION, opening.rpartition(":")[2]) or re.search(r"\b(?:was|were|had)\b.*\bfailing\b", shape):
        return True
    if re.match(rf"\W*{OPENER}{DID}\b[^,:(]*$", opening) and not re.search(r"\bfrom\b|\d total", shape):
        return True
    if set(numbers) == {"total"}:
        return bool(re.search(r"\b(?:new|added|more|extra|additional)\b", shape)) and "total" not in shape
    if "passed" not in numbers and "total" not in numbers:
        # "One test fails" need not be a tally of the run. "1 failed" is.
        return not re.search(r"\d (?:fail(?:ed|ing|s)?|skipped|ignored)\b", shape) or not re.search(
            r"\d", statement.sentence.replace(shape, "")
        )
    return bool(re.search(r"\b(?:that|this|the|which) one\b", shape))


def _check(claim: TestCount, evidence: Evidence) -> Ruling:
    if evidence.why_nothing_runs:
        return _check_in_transcript(claim, evidence)
    selection = select(claim, evidence.runs)
    for run in selection.runs:
        if run.status is RunStatus.UNDECIDED:
            return Ruling.unverified(run_line(run), command=run.command)
        if not run.tests and run.status in {RunStatus.PASSED, RunStatus.FAILED}:
            return _check_in_output(claim, summary_counts(run.output), run.suite.name, run.command)
    command = selection.runs[0].command
    for tests in _readings(claim, selection, evidence):
        if _agrees(claim, _tally(tests)):
            return Ruling.verified(_in_english(_tally(tests)), command=command)
    if any(test.outcome is Outcome.FLAKY for test in selection.tests) and claim.total in {None, len(selection.tests)}:
        return Ruling.unchecked("flaky tests make the count vary from run to run")
    # "The 4 slug tests" may be some of those in slug.test.js.
    may_be_some = (
        claim.topic and selection.by_file_name and max(claim.numbers.values(), default=0) < len(selection.tests)
    )
    if not selection.exact or may_be_some:
        return Ruling.unchecked("it is not clear which tests were counted")
    found = _in_english(_tally(selection.tests)) if selection.tests else "; ".join(map(run_line, selection.runs))
    return Ruling.refuted(found, command=command)


def _readings(claim: TestCount, selection: Selection, evidence: Evidence) -> Iterator[list[TestResult]]:
    """The sets of tests that an honest author could have counted."""
    tests = selection.tests
    candidates = [tests, *map(selection.of, selection.runs), [test for test in tests if test.group != "doc"]]
    if claim.which == "other":
        candidates.append([test for test in tests if not evidence.runs.is_new(test)])
        candidates.append([test for test in tests if test.name not in evidence.report.text])
    if claim.which == "existing":
        revised = {revision.latest.name for revision in evidence.source.tests}
        candidates.append([test for test in tests if test.name not in revised])
    if claim.topic == "unit":
        candidates.append(select(replace(claim, topic=None), evidence.runs).tests)
    if not selection.exact:
        for key in ("file", "group"):
            candidates += (
                [test for test in tests if getattr(test, key) == part]
                for part in {getattr(test, key) for test in tests}
            )
    if claim.names or (claim.failed and claim.paths):
        # In "`test_x` fails (9 passed, 1 failed)" the name is not what was counted.
        candidates.append(select(Scope(command=claim.command), evidence.runs).tests)
    if claim.is_whole or claim.names:
        # The report may have said, some lines away, that it ran less than everything.
        commands = dict.fromkeys(
            command for statement in evidence.report.assertions for command in test_commands(statement)
        )
        candidates += (select(Scope(command=command), evidence.runs).tests for command in commands)
    for candidate in filter(None, candidates):
        yield candidate
        # Runners differ on whether a test with subtests counts, and on whether its subtests do.
        if parents := {test.parent for test in candidate if test.parent}:
            yield [test for test in candidate if test.id not in parents]
            yield [test for test in candidate if not test.parent]


def _tally(tests: list[TestResult]) -> dict[str, int]:
    outcomes = Counter[Outcome](Outcome.PASSED if test.outcome is Outcome.FLAKY else test.outcome for test in tests)
    return {**{field: outcomes[Outcome(field)] for field in _FIELDS[:3]}, "total": len(tests)}


def _agrees(claim: TestCount, tally: dict[str, int]) -> bool:
    def agrees(field: str, number: int) -> bool:
        found = tally.get(field, 0)
        if field == "skipped":  # Runners list expected failures apart, and we do not.
            return number <= found
        return number == found or (field == "total" and number == found - tally.get("skipped", 0))

    return all(agrees(field, number) for field, number in claim.numbers.items())


def _in_english(tally: dict[str, int]) -> str:
    outcomes = ", ".join(f"{tally[field]} {field}" for field in _FIELDS[:3] if tally.get(field))
    return f"{outcomes or 'none passed'}, of {tally.get('total', 0)}"


def _check_in_output(claim: TestCount, counts: dict[str, int], origin: str, command: str | None = None) -> Ruling:
    if counts and _agrees(claim, counts):
        return Ruling.verified(f"{origin}: {_in_english(counts)}", command=command)
    if "total" in counts and not (claim.paths or claim.names or claim.topic) and claim.which == "all":
        return Ruling.refuted(f"{origin}: {_in_english(counts)}", command=command)
    return Ruling.unverified(f"{origin} gives no count for these tests", command=command)


def _check_in_transcript(claim: TestCount, evidence: Evidence) -> Ruling:
    seen = latest_sightings(evidence, "tests", narrow=not claim.is_whole, command=claim.command)
    if not seen or seen[-1].stale:
        return Ruling.unverified(
            f"the last test run is stale: {seen[-1].why}" if seen else str(evidence.why_nothing_runs)
        )
    tallies = [dict(one.counts) for one in seen]
    tallies.append({field: sum(tally.get(field, 0) for tally in tallies) for field in _FIELDS})
    agreeing = next((tally for tally in tallies if tally.get("total") and _agrees(claim, tally)), tallies[-2])
    if seen[-1].narrowed and not _agrees(claim, agreeing):
        return Ruling.unverified(f"the transcript's last run, `{seen[-1].invocation}`, counted other tests")
    return _check_in_output(claim, agreeing, f"in the transcript, `{seen[-1].invocation}`")


test_count = ClaimKind(TestCount, _read, _check, cue=COUNT)
