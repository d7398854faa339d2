"""Read the summaries that test runners print."""

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hmas.harness.patterns import lazy
from hmas.harness.text import without_colours


@dataclass(frozen=True)
class Summary:
    runner: str
    line: int
    """Where it ends in the output."""
    counts: dict[str, int]
    complete: bool = True
    """It is printed as the runner prints it at the end of a run, and would show a failure if there were one."""
    broken: bool = False
    """It shows a failure that is not a test's: a file that did not load, a package that did not build."""
    ran_uncounted: bool = False
    """Tests ran, though it does not say how many."""

    @property
    def failed(self) -> bool:
        return self.broken or self.counts.get("failed", 0) > 0

    @property
    def empty(self) -> bool:
        return not self.failed and not self.ran_uncounted and not self.counts.get("passed")


# What a prompt, a quotation, a task runner or a CI log puts before each line.
_PREFIX = lazy(r"\s*(?:> ?|\[[\w:.@/-]+\] |\d{4}-\d\d-\d\dT[\d:.]+Z )*\s*")
_LONGEST_LINE = 400
_COUNT = lazy(r"(\d{1,9}) ([a-z]+)")
_MEANINGS = {
    **dict.fromkeys(("passed", "xpassed", "pass", "passing"), "passed"),
    **dict.fromkeys(("failed", "error", "errors", "fail", "failing", "cancelled"), "failed"),
    **dict.fromkeys(("skipped", "xfailed", "todo", "pending", "ignored"), "skipped"),
}
_PYTEST_COUNT = r"\d{1,9} (?:x?passed|x?failed|errors?|skipped|deselected|warnings?|reruns?|subtests? \w+)"
_PYTEST = lazy(
    rf"=* ?(no tests ran|{_PYTEST_COUNT}(?:, {_PYTEST_COUNT})*)( in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))?)? ?=*"
)
_UNITTEST_RAN = lazy(r"Ran (\d{1,9}) tests?\b(.*)")
_UNITTEST_END = lazy(r"\b(OK|FAILED|NO TESTS RAN)(?: \(([^)]*)\))?$")
_NODE = lazy(r"[#ℹ] (tests|pass|fail|cancelled|skipped|todo) (\d{1,9})")
_JEST = lazy(r"Tests: +((?:\d{1,9} [a-z]+, )*(\d{1,9}) total)")
_VITEST = lazy(r"Tests +(no tests|\d{1,9} [a-z ]+(?:\| \d{1,9} [a-z ]+)*\(\d+\))")
_FILES_FAILED = lazy(r"(?:Test Suites:|Test Files) +[1-9]\d* failed|Errors +[1-9]\d* errors?$")
_MOCHA = lazy(r"(\d{1,9}) (passing|pending|failing)( \(\d+m?[sm]\))?")
_CARGO = lazy(r"test result: (?:ok|FAILED)\. (\d{1,9} passed; \d{1,9} failed.*)")
_GO_TEST = lazy(r"--- (PASS|FAIL|SKIP): [^\s/]+ \(")
_GO_SUBTEST = lazy(r"--- (?:PASS|FAIL|SKIP): \S+/")
_GO_PACKAGE = lazy(r"(ok|FAIL|\?)\s+\S+\s+(?:[\d.]+s|\(cached\)|\[(?:no test files|\w+ failed)\]).*")


# Each pasted run in a report is compared with the fifty after it.
@functools.lru_cache(maxsize=64)
def summary_counts(output: str) -> Mapping[str, int]:
    """`passed`, `failed`, `skipped` and `total` from the last summary in `output`, as far as it shows them."""
    return next((summary.counts for summary in reversed(summaries(output)) if summary.counts), {})


def summaries(output: str) -> list[Summary]:
    """Every summary, in order. Cargo's targets make one, and so do Go's packages."""
    lines = [line[:_LONGEST_LINE] for line in plain_lines(output)]
    readers = (_pytest, _unittest, _node, _jest_and_vitest, _mocha, _cargo, _go)
    return sorted((summary for reader in readers for summary in reader(lines)), key=lambda summary: summary.line)


def plain_lines(output: str) -> list[str]:
    """The lines without colours, indentation and prefixes."""
    lines = without_colours(output).splitlines()
    return [line[prefix.end() if (prefix := _PREFIX.match(line)) else 0 :].rstrip() for line in lines]


def _tally(text: str) -> dict[str, int]:
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    for number, word in _COUNT.findall(text):
        if word in _MEANINGS:
            counts[_MEANINGS[word]] += int(number)
    return {**counts, "total": sum(counts.values())}


def _pytest(lines: list[str]) -> Iterator[Summary]:
    interrupted = False
    for number, line in enumerate(lines):
        interrupted |= line.startswith("!!!") and ("KeyboardInterrupt" in line or "Exit:" in line)
        if not (match := _PYTEST.fullmatch(line)):
            continue
        # Without a time, "2 errors, 1 warning" is more likely a linter's.
        if match[2] or re.search(r"passed|failed|no tests", match[1]):
            broken = bool(re.search(r"[1-9]\d* subtests? failed", line))
            yield Summary("pytest", number, _tally(match[1]), bool(match[2]) and not interrupted, broken)
            interrupted = False


def _unittest(lines: list[str]) -> Iterator[Summary]:
    for number, line in enumerate(lines):
        if not (ran := _UNITTEST_RAN.match(line)):
            continue
        total = int(ran[1])
        ends = [_UNITTEST_END.search(ran[2]), *map(_UNITTEST_END.match, lines[number + 1 : number + 5])]
        if not (end := next(filter(None, ends), None)):
            yield Summary("unittest", number, {"total": total}, complete=False, ran_uncounted=total > 0)
            continue
        details = {name.strip(): int(count) for name, count in re.findall(r"([a-z ]+)=(\d{1,9})", end[2] or "")}
        failed = sum(details.get(name, 0) for name in ("failures", "errors", "unexpected successes"))
        skipped = details.get("skipped", 0) + details.get("expected failures", 0)
        counts = {"passed": max(0, total - failed - skipped), "failed": failed, "skipped": skipped, "total": total}
        unexplained = end[1] == "FAILED" and not failed
        yield Summary("unittest", number, {"total": total} if unexplained else counts, broken=end[1] == "FAILED")


def _node(lines: list[str]) -> Iterator[Summary]:
    blocks: list[tuple[int, dict[str, int]]] = []
    for number, line in enumerate(lines):
        if match := _NODE.fullmatch(line):
            if not blocks or match[1] in blocks[-1][1]:
                blocks.append((number, {}))
            blocks[-1][1][match[1]] = int(match[2])
    for number, shown in blocks:
        counts: dict[str, int] = {}
        for word, count in shown.items():
            name = _MEANINGS.get(word, "total")
            counts[name] = counts.get(name, 0) + count
        uncounted = "pass" not in shown and shown.get("tests") != 0
        yield Summary("node", number, counts, complete={"pass", "fail"} <= shown.keys(), ran_uncounted=uncounted)


def _jest_and_vitest(lines: list[str]) -> Iterator[Summary]:
    for number, line in enumerate(lines):
        if match := _JEST.fullmatch(line) or _VITEST.fullmatch(line):
            broken = any(map(_FILES_FAILED.match, lines[max(0, number - 1) : number + 2]))
            yield Summary("jest" if line.startswith("Tests:") else "vitest", number, _tally(match[1]), broken=broken)
        elif line.startswith(("No tests found", "No test files found")):
            yield Summary("jest" if line.startswith("No tests") else "vitest", number, _tally(""))


def _mocha(lines: list[str]) -> Iterator[Summary]:
    for number, line in enumerate(lines):
        if (match := _MOCHA.fullmatch(line)) and match[2] == "passing":
            block = [line for line in lines[number : number + 3] if _MOCHA.fullmatch(line)]
            yield Summary("mocha", number, _tally(" ".join(block)), complete=bool(match[3]))


def _cargo(lines: list[str]) -> Iterator[Summary]:
    results = [(number, match[1]) for number, line in enumerate(lines) if (match := _CARGO.match(line))]
    if results:
        yield Summary("cargo", results[-1][0], _tally(" ".join(text for _, text in results)))


def _go(lines: list[str]) -> Iterator[Summary]:
    tests = [(number, match[1]) for number, line in enumerate(lines) if (match := _GO_TEST.match(line))]
    packages = [(number, line) for number, line in enumerate(lines) if _GO_PACKAGE.fullmatch(line)]
    if not tests and not packages:
        return
    counts = _tally(" ".join(f"1 {outcome.lower().replace('skip', 'skipped')}" for _, outcome in tests))
    # Without -v only failures are listed; and some people count subtests, while others do not.
    countable = counts["total"] > counts["failed"] and not any(map(_GO_SUBTEST.match, lines))
    if not countable:
        counts = {"failed": counts["failed"]} if tests else {}
    broken = "FAIL" in lines or any(line.startswith("FAIL") for _, line in packages)
    ran = not countable and any(line.startswith("ok") and "[no tests to run]" not in line for _, line in packages)
    yield Summary("go", max(tests + packages)[0], counts, bool(packages), broken, ran_uncounted=ran)
