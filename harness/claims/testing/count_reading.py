"""Read how many tests are said to have run, passed, failed or been skipped."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from hmas.harness.claims import admissions
from hmas.harness.claims.testing.scope import (
    TESTS,
    Scope,
    Which,
    named_commands,
    named_files,
    scope_of,
    scope_of_output,
)
from hmas.harness.patterns import lazy, one_of
from hmas.harness.report.blocks import Form
from hmas.harness.report.statements import Statement
from hmas.harness.report.vocabulary import ASIDE, COUNT, DID, NEGATION, OPENING, count_value, up_to
from hmas.harness.transcripts.summaries import summary_counts

FIELDS = ("passed", "failed", "skipped", "total")

_N = f"({COUNT})"
_ADJECTIVES = up_to(3, but_not="of, and, to, in, for, with, more, fewer, times, files?, lines?, assertions?, tests?")
_NOUN = rf" {_ADJECTIVES}(?:{TESTS}|cases?|ones?)(?: (?:in|from|under|across) (?:[\w-]+ ){{0,2}}?[\w-]+)?"
_ARE = one_of("are, were, is, was, all, still, now, again, currently, continue to, ran and, run and")
#: "6 new tests in it still".
_SO_MANY = rf"{_N}(?: of (?:them|those))?(?:{_NOUN}| others?| existing)?(?:,? {_ARE})*"
_THERE_ARE = one_of(r"ran, runs, finds, collect\w+, has, have, is(?: now)?(?: at)?, now, total(?: of|:)?, are")
_IN_WORDS = {
    "passed": lazy(
        rf"{_SO_MANY},? (?:pass(?:es|ed|ing)?|green)\b",
        rf"\bpass(?:ed|ing|es all)?[:=]? {_N}(?= tests|\W*$|,)",
    ),
    "failed": lazy(
        rf"{_SO_MANY} (?:fail(?:s|ed|ing(?! tests?| ones?))?|(?:test )?failures?)\b",
        rf"\bfail(?:ed|ures)[:=] ?{_N}",
    ),
    "skipped": lazy(rf"{_N}(?: tests?)? (?:skipped|ignored)\b", rf"\bskipped[:=] ?{_N}"),
    "total": lazy(
        rf"\b{_THERE_ARE}(?: all| the same)? {_N} {_ADJECTIVES}tests\b(?! for| that| cover)",
        rf"{_N} (?:tests (?:in )?total|total tests|total\b(?= *(?:[,)]|$)))",
        rf"{_N} tests(?:,? (?:all )?(?:ok|run)\b|(?=, {COUNT} (?:pass|fail)))",
        rf"\b(?:suite|tests|count) (?:\w+ ){{0,2}}from {COUNT}(?: tests)? to {_N}",
        rf"\bfrom {COUNT} to {_N} tests",
        rf"\b(?:test count (?:is |now |at |to |rose |stands )+|(?:suite|total) (?:up )?to ){_N}",
        rf"\b(?:suite|tests(?: \w+)?|pass\w*|green|ok)\W+\({_N}(?: tests)?(?: total)?\)",
        rf"\b(?:pass\w*|green|ok)\W+{_N} tests\b(?! added| new)",
    ),
}
_FRACTION = lazy(rf"{_N}(?: ?/ ?| of (?:the )?| out of (?:the )?){_N}")
_COLUMNS = {"passed": "pass", "failed": "fail", "skipped": "skip|ignor", "total": "total|tests$|count|# ?tests"}

# Numbers that are not the count: rough ones, former ones, labels, and the parts of a sum.
_NOT_THE_COUNT = lazy(
    r"\b(?:step|stage|phase|attempt|round)s? \d\d?(?:(?:,| and| to|-) ?\d\d?){0,9}(?= (?:pass|fail))",
    r"(?:~|\b(?:about|around|roughly|over|nearly|some|at least|more than|(?:up|down) from|was) )\d[\d,]*\+?|\d+\+",
    rf",? (?:rather than|instead of|not|versus|vs\.?|compared (?:to|with)) (?:the )?{COUNT}(?: tests)?",
    r"\bfrom (?=\d\S* ?(?:\w+ )?(?:pass|fail)|\d+/).*? to (?=\d)",
    r"\d\S* (?:pass|fail)\S* .{0,14}?-> (?=\d)",
    rf"(?<=tests) \({COUNT} (?!total|pass)[^()]*\)",
)
_SHARE = lazy(
    rf"(?P<count>{COUNT}) (?!pass|skip|ignor|test|total|of\b|in\b|and\b|xfail|desel|warn|error)"
    r"(?P<topic>[a-z]+)(?=[ -]?tests?\b| ?[,+)]| and |$)",
    rf"(?P<topic_first>[a-z]+) tests \((?P<count_last>{COUNT})\)",
)
_SUM_OF_SHARES = lazy(
    rf"{COUNT}(?:/\d+)? (?:tests? )?(?:pass\w* )?(?:in (?:total|all)|\(|:)", rf": {COUNT}(?:/\d+)? pass"
)
_SHARES_BY_AGE: dict[str, Which] = {"new": "new", "existing": "existing", "old": "existing", "original": "existing"}
_COUNTS_TESTS_WITHOUT_SAYING_SO = lazy(rf"{COUNT} (?:pass|fail)", rf"\ball {COUNT} ", r"\d/\d+ (?:pass|PASS|green)")


@dataclass(frozen=True, kw_only=True)
class TestCount(Scope):
    """Each number that is given is that of the tests in scope."""

    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    total: int | None = None

    @property
    def numbers(self) -> dict[str, int]:
        return {field: getattr(self, field) for field in FIELDS if getattr(self, field) is not None}


def read_counts(statement: Statement) -> Iterator[TestCount]:
    if statement.earlier:
        return
    if statement.form is Form.OUTPUT:
        counts = summary_counts(statement.quote)
        if counts and not admissions.is_superseded(statement):
            yield _counted(scope_of_output(statement), counts)
    elif (in_columns := _in_columns(statement)) and (_is_about_tests(statement) or named_files(statement)):
        label = statement.cells[0][1]
        scope = scope_of(statement, f"{label} tests" if label.isalpha() and not re.search(TESTS, label) else label)
        is_the_sum = re.search(r"\b(?:total|all)\b", label)
        # A row counts some part of the tests, even where its label does not say which.
        scope = replace(scope, topic=None) if is_the_sum else Scope(which="some") if scope.is_whole else scope
        yield _counted(scope, in_columns)
    elif not any(re.search(r"before|baseline|^was$|^main$", title) for title, _ in statement.cells):
        yield from _read_words(statement)


def _read_words(statement: Statement) -> Iterator[TestCount]:
    shape = _NOT_THE_COUNT.sub("", statement.shape)
    if _is_about_tests(statement) and (shares := list(_shares(statement))):
        yield from shares
        shape = re.sub(rf"{ASIDE}|(?<=pass): .*", "", shape) if _SUM_OF_SHARES.search(statement.shape) else ""
    counts_several_suites = len(re.findall(rf"{COUNT}(?:/\d+)? (?:\w+ )?pass|\d+/\d+", shape)) > 1
    for part in (
        re.split(r"(?<=[\w)])(?:,? and|,) (?!\d+ (?:fail|skip|ignor))", shape) if counts_several_suites else [shape]
    ):
        numbers = _in_words(part)
        may_be_tests = _is_about_tests(statement) or _COUNTS_TESTS_WITHOUT_SAYING_SO.search(part)
        if numbers and may_be_tests and _is_a_tally_of_the_run(statement, part, numbers):
            yield _counted(scope_of(statement, part), numbers)


def _is_about_tests(statement: Statement) -> bool:
    sentence = statement.sentence
    return bool(re.search(TESTS, f"{statement.lead_in} {sentence}") or named_commands(statement, sentence))


def _shares(statement: Statement) -> Iterator[TestCount]:
    """The parts of "5 unit + 3 integration tests pass", and of "all pass (8 Python, 6 Rust)"."""
    shape = statement.shape
    shares = list(_SHARE.finditer(shape))
    if len(shares) < 2 or not re.search(r"pass|green|\bok\b", shape) or re.search(f"{DID}|fail", shape):
        return
    command = next(iter(named_commands(statement)), None)
    for share in shares:
        topic, total = share["topic"] or share["topic_first"], count_value(share["count"] or share["count_last"])
        if topic in _SHARES_BY_AGE:
            yield TestCount(command=command, which=_SHARES_BY_AGE[topic], total=total)
        else:
            yield TestCount(command=command, topic=topic, total=total)


def _in_columns(statement: Statement) -> dict[str, int]:
    numbers = {
        field: int(cell)
        for field, title_pattern in _COLUMNS.items()
        for title, cell in statement.cells
        if re.fullmatch("[0-9]{1,9}", cell) and re.match(title_pattern, title)
    }
    return numbers if "passed" in numbers else {}


def _in_words(shape: str) -> dict[str, int]:
    numbers = {}
    if fraction := _FRACTION.search(shape):
        part, whole, rest = count_value(fraction[1]), count_value(fraction[2]), shape[fraction.end() :]
        outcome = re.match(r"(?i)(?: [\w-]+){0,4}? (pass|green|fail)", rest)
        stands_alone = "/" in fraction[0] and re.match(r"(?: tests)?(?:[),.]|$)", rest)
        if part <= whole and (outcome or stands_alone):
            numbers = {"failed" if outcome and outcome[1] == "fail" else "passed": part, "total": whole}
            shape = shape.replace(fraction[0], "the")
    for field, pattern in _IN_WORDS.items():
        if found := pattern.search(shape):
            numbers.setdefault(field, count_value(next(filter(None, found.groups()))))
    return numbers


def _is_a_tally_of_the_run(statement: Statement, shape: str, numbers: dict[str, int]) -> bool:
    opening = re.split(COUNT, shape)[0]
    if re.search(rf"\b(?:by hand|manually|{COUNT} times|in a row)\b", statement.sentence):
        return False
    if re.search(NEGATION, opening.rpartition(":")[2]) or re.search(r"\b(?:was|were|had)\b.*\bfailing\b", shape):
        return False
    counts_what_was_written = re.match(rf"{OPENING}{DID}\b[^,:(]*$", opening) and not re.search(
        r"\bfrom\b|\d total", shape
    )
    if counts_what_was_written or re.search(r"\b(?:that|this|the|which) one\b", shape):
        return False
    if set(numbers) == {"total"}:
        return "total" in shape or not re.search(r"\b(?:new|added|more|extra|additional)\b", shape)
    if not numbers.keys() & {"passed", "total"}:
        # "One test fails" need not be all that do. The "1 failed" of "14 passed, 1 failed" is.
        is_in_a_tally = any(re.search(r"\b\d", other.shape) for other in statement.other_clauses)
        return is_in_a_tally and bool(re.search(r"[1-9]\d* (?:fail(?:ed|ing|s)?|skipped|ignored)\b", shape))
    return True


def _counted(scope: Scope, numbers: Mapping[str, int]) -> TestCount:
    passed, failed, skipped, total = map(numbers.get, FIELDS)
    return TestCount(**vars(scope), passed=passed, failed=failed, skipped=skipped, total=total)
