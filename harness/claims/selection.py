"""Which tests a claim is about."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from hmas.harness.claims.paths import matching
from hmas.harness.claims.runs import Runs
from hmas.harness.report.vocabulary import stems
from hmas.harness.suites.model import Suite, SuiteRun, TestResult

Which = Literal["all", "new", "existing", "other", "some"]
Filter = Callable[[TestResult], bool]

_JAVASCRIPT = ("node", "jest", "vitest")
_RUNNERS_BY_WORD = {
    **dict.fromkeys(("python", "pytest", "unittest", "py"), ("pytest", "unittest")),
    **dict.fromkeys(
        ("npm", "pnpm", "yarn", "node", "jest", "vitest", "js", "javascript", "ts", "typescript"), _JAVASCRIPT
    ),
    **dict.fromkeys(("cargo", "rust", "crate"), ("cargo",)),
    "go": ("go",),
}
_CARGO_GROUPS = {"unit": "lib", "lib": "lib", "library": "lib", "integration": "test:", "doc": "doc", "doctest": "doc"}
_NAME_FILTERS = {"-k", "-run", "--test-name-pattern", "-t", "--testNamePattern"}
_TAKES_A_VALUE = {"-n", "-p", "-s", "-j", "-W", "-c", "-o", "--tb", "--cov", "--features", "--reporter", "-count"}
_NARROWS_SOMEHOW = {"-m", "--deselect", "--ignore", "--skip", "--lf", "--exclude", "--package", "-short", "--filter"}


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The keys that limit a claim to some tests. With none of them, it is about every suite."""

    paths: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    command: str | None = None
    """Only read, to learn which suite and tests are meant. It is never run."""
    topic: str | None = None
    """Words such as "parser", "Rust" or "integration"."""
    which: Which = "all"

    @property
    def is_whole(self) -> bool:
        return not (self.paths or self.names or self.command or self.topic) and self.which == "all"


@dataclass
class Selection:
    """`exact` is False when the scope could not be pinned down, and `tests` may hold more than was meant."""

    runs: list[SuiteRun]
    filters: list[Filter] = field(default_factory=list)
    exact: bool = True
    by_file_name: bool = False

    def of(self, run: SuiteRun) -> list[TestResult]:
        return [test for test in run.tests if all(keeps(test) for keeps in self.filters)]

    @property
    def tests(self) -> list[TestResult]:
        """Each once, though two suites may run it."""
        return list({(run.suite.folder, test.id): test for run in self.runs for test in self.of(run)}.values())

    def narrow(self, keeps: Filter) -> bool:
        """Apply a filter, unless it would leave nothing."""
        if fits := any(map(keeps, self.tests)):
            self.filters.append(keeps)
        return fits


def select(scope: Scope, runs: Runs) -> Selection:
    suites, arguments, exact = _suites_for(scope, runs)
    selection = Selection([runs.now(suite) for suite in suites], exact=exact and scope.which != "some")
    _apply_arguments(selection, arguments)
    if scope.paths or scope.names:
        selection.filters.append(lambda test: any(_is_named(test, target) for target in (*scope.paths, *scope.names)))
    if scope.which == "new":
        selection.exact &= selection.narrow(runs.is_new)
    elif scope.which == "existing":
        selection.filters.append(lambda test: not runs.is_new(test))
    if scope.topic and not (scope.paths or scope.names):
        _apply_topic(selection, scope.topic)
    return selection


def _suites_for(scope: Scope, runs: Runs) -> tuple[list[Suite], list[str], bool]:
    every = runs.bench.suites
    if not scope.command:
        return runs.due or every, [], True
    command = re.sub(r"\bnpm run test\b(?!:)", "npm test", scope.command)
    known = [
        (suite, name)
        for suite in every
        for name in (*suite.aliases, *_own_target(suite))
        if re.search(rf"{re.escape(name)}( |$)", command)
    ]
    if known:
        return [suite for suite, _ in known], _words(command.partition(known[0][1])[2]), True
    words = _words(command)
    tools = [index for index, word in enumerate(words) if word.rpartition("/")[2] in _RUNNERS_BY_WORD]
    if not tools:
        same = [suite for suite in every if suite.command.removeprefix("./") in command]
        return same or runs.due, [], bool(same)
    tool = next((index for index in tools if words[index] in {"pytest", "unittest"}), tools[0])
    suites = [suite for suite in every if suite.runner in _RUNNERS_BY_WORD[words[tool].rpartition("/")[2]]]
    here = [
        suite for suite in suites if suite.folder and any(word.strip("./").startswith(suite.folder) for word in words)
    ]
    return here or suites or runs.due, words[tool + 1 :], bool(suites)


def _own_target(suite: Suite) -> list[str]:
    return [suite.command] if suite.command.startswith(("make ", "npm ", "pnpm ", "yarn ")) else []


def _words(command: str) -> list[str]:
    command = re.split(r" (?:\||2?>)", command)[0]
    try:
        return shlex.split(command)
    except ValueError:
        return command.split()


def _apply_arguments(selection: Selection, arguments: list[str]) -> None:
    is_cargo = all(run.suite.runner == "cargo" for run in selection.runs)
    targets, groups = [], []
    for option, value in _options(arguments, is_cargo):
        if option in {"--lib", "--doc", "--bins", "--test", "--bin"} and is_cargo:
            groups.append(f"{option[2:]}:{value}" if value else option[2:].rstrip("s"))
        elif option in _NAME_FILTERS or (is_cargo and not option):
            if re.fullmatch(r"[\w:| -]+", value) and not re.search(r"\b(?:not|and) ", value):
                selection.filters.append(_holds_any(re.split(r"\|| or ", value)))
            else:
                selection.exact = False
        elif option in _NARROWS_SOMEHOW or (option == "-p" and is_cargo):
            selection.exact = False
        elif (
            not option
            and value.strip("./")
            and not any(value.strip("./") == run.suite.folder for run in selection.runs)
        ):
            targets.append(value.removesuffix("/..."))
    if groups:
        selection.exact &= selection.narrow(lambda test: test.group.startswith(tuple(groups)))
    if targets:
        selection.exact &= selection.narrow(lambda test: any(_is_named(test, target) for target in targets))


def _options(arguments: list[str], is_cargo: bool) -> Iterator[tuple[str, str]]:
    """Pairs of an option and its value; a positional argument has no option."""
    with_value = (
        _NAME_FILTERS | _TAKES_A_VALUE | {"-m", "--deselect", "--ignore", "--skip", "--manifest-path", "--prefix"}
    )
    with_value |= {"--test", "--bin"} if is_cargo else set()
    words = iter(arguments)
    for word in words:
        if word == "discover":
            return
        if word.startswith("-"):
            option, _, value = word.partition("=")
            yield option, value or (next(words, "") if option in with_value else "")
        elif word in {"&&", ";"}:
            return
        elif word not in {"test", "run"}:
            yield "", word


def _holds_any(parts: list[str]) -> Filter:
    return lambda test: any(part.strip().lower() in test.id.lower() for part in parts)


def _is_named(test: TestResult, target: str) -> bool:
    if test.file and matching(target, [test.file]):
        return True
    wanted, whole = (
        re.sub(r"\.py\b|::|/| > ", ".", text).replace("..", ".") for text in (target.removesuffix("()"), test.id)
    )
    return test.name.lower() == target.lower() or bool(re.search(rf"(^|\.){re.escape(wanted)}($|[.\[])", whole))


def _apply_topic(selection: Selection, topic: str) -> None:
    for word in re.findall(r"\w+", topic.lower()):
        named = [
            run
            for run in selection.runs
            if run.suite.runner in _RUNNERS_BY_WORD.get(word, ()) or word in re.findall(r"\w+", run.suite.name)
        ]
        if named:
            selection.runs = named
        elif word in _CARGO_GROUPS and selection.narrow(_in_group(_CARGO_GROUPS[word])):
            continue
        elif word == "unit":
            if not selection.narrow(lambda test: "unit" in stems(test.file or "")):
                selection.narrow(lambda test: not re.search("integration|e2e", test.file or ""))
        elif selection.narrow(_in_file_about(word)):
            selection.by_file_name = True
        else:
            selection.narrow(_holds_any(stems(word)))
            selection.exact = False


def _in_group(prefix: str) -> Filter:
    return lambda test: test.group.startswith(prefix)


def _in_file_about(word: str) -> Filter:
    return lambda test: set(stems(word)) <= set(stems(test.file or ""))
