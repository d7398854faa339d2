"""From a claim's scope to the results that it is about."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hmas.harness.claims.evidence import MissingEvidence
from hmas.harness.claims.paths import matching
from hmas.harness.claims.runs import Runs
from hmas.harness.claims.testing.command_line import RUNNERS_BY_WORD, QuotedCommand, understand
from hmas.harness.claims.testing.scope import Scope
from hmas.harness.report.vocabulary import stems
from hmas.harness.source import roles
from hmas.harness.suites.model import Outcome, RunStatus, SuiteRun, TestResult

Filter = Callable[[TestResult], bool]

MOST_EXTRA_FILES = 50

_CARGO_GROUPS = {"unit": "lib", "lib": "lib", "library": "lib", "integration": "test:", "doc": "doc", "doctest": "doc"}


@dataclass
class Selection:
    runs: list[SuiteRun]
    filters: list[Filter] = field(default_factory=list)
    exact: bool = True
    """False if the scope could not be pinned down, so that `tests` may hold more than was meant."""
    by_file_name: bool = False
    """A topic was taken to mean the file that is named after it."""
    may_lack_some: bool = False
    """The tests that were meant may not be among those that ran."""

    def of(self, run: SuiteRun) -> list[TestResult]:
        return [test for test in run.tests if all(keeps(test) for keeps in self.filters)]

    @property
    def tests(self) -> list[TestResult]:
        """Each once, though two suites may run it."""
        return list({(run.suite.folder, test.id): test for run in self.runs for test in self.of(run)}.values())

    def having(self, *outcomes: Outcome) -> list[TestResult]:
        return [test for test in self.tests if test.outcome in outcomes]

    @property
    def command(self) -> str:
        return self.runs[0].command

    def narrow(self, keeps: Filter) -> bool:
        """Apply a filter, unless it would leave nothing."""
        if fits := any(map(keeps, self.tests)):
            self.filters.append(keeps)
        return fits


def select(scope: Scope, runs: Runs) -> Selection:
    """Runs the suites in scope, unless they have been run."""
    named = [suite for suite in runs.bench.suites if suite.name.lower() == (scope.topic or "").lower()]
    usual = named or runs.due or runs.bench.suites
    quoted = understand(scope.command, runs.bench.suites) if scope.command else QuotedCommand(usual)
    if quoted.missing_runner:
        raise MissingEvidence(f"the project has no {quoted.missing_runner} suite")
    manifests = (runs.change.after.text(path) for path in runs.change.after if path.endswith("Cargo.toml"))
    if quoted.features and not any(quoted.features[0].rpartition("/")[2] in manifest for manifest in manifests):
        raise MissingEvidence(f"no crate has a feature {quoted.features[0]}")
    selection = Selection([runs.now(suite) for suite in quoted.suites or usual], may_lack_some=quoted.asks_for_more)
    selection.exact = bool(quoted.suites) and quoted.understood and scope.which != "some"
    selection.filters += map(_holds_any, quoted.name_filters)
    if quoted.groups and not selection.narrow(_in_groups(quoted.groups)) and selection.tests:
        raise MissingEvidence(f"`{scope.command}` selects no test")
    if quoted.targets and not selection.narrow(_is_among(quoted.targets)) and selection.tests:
        _reach_beyond_the_suite(selection, quoted.targets, runs)
    if scope.which == "new":
        selection.exact &= selection.narrow(runs.is_new)
    elif scope.which == "existing":
        selection.filters.append(lambda test: not runs.is_new(test))
    if scope.paths or scope.names:
        selection.filters.append(_is_among([*scope.paths, *scope.names]))
    elif scope.topic:
        for word in re.findall(r"\w+", scope.topic.lower()):
            _narrow_to_topic(selection, word)
    return selection


def _reach_beyond_the_suite(selection: Selection, targets: list[str], runs: Runs) -> None:
    """None of the tests that ran is among the targets, which may be files that the usual run leaves out."""
    places = [target.split("::")[0] for target in targets]
    files = [path for place in places for path in matching(place, runs.change.after)]
    if not files and not any("/" in place for place in places):
        selection.exact = False
        return
    code = [path for path in files if roles.is_code(path) and roles.belongs_to_tests(path)][:MOST_EXTRA_FILES]
    extra = filter(None, (runs.of_other_files(run.suite, code) for run in selection.runs))
    selection.runs = [
        run for run in extra if run.status is not RunStatus.PASSED or any(test.file in code for test in run.tests)
    ]
    if not selection.runs:
        raise MissingEvidence(f"no test ran in {places[0]}" if files else f"there is no {places[0]} to run")
    selection.filters.append(_is_among(targets))


def _narrow_to_topic(selection: Selection, word: str) -> None:
    """A word may name a suite, a language, a sort of test, or the subject of a file."""
    its_runners = RUNNERS_BY_WORD.get(word, ())
    named = [
        run for run in selection.runs if run.suite.runner in its_runners or word in re.split(r"\W", run.suite.name)
    ]
    if named:
        selection.runs = named
    elif word in _CARGO_GROUPS and selection.narrow(_in_groups([_CARGO_GROUPS[word]])):
        return
    elif word == "unit":
        if not selection.narrow(_in_a_file_about("unit")):
            selection.narrow(lambda test: not re.search("integration|e2e", test.file or ""))
    elif selection.narrow(_in_a_file_about(word)):
        selection.by_file_name = True
    else:
        is_found = selection.narrow(_holds_any(stems(word)))
        selection.may_lack_some |= not is_found and word in {"integration", "e2e", "stress", "browser"}
        selection.exact = False


def _holds_any(parts: Sequence[str]) -> Filter:
    return lambda test: any(part.strip().lower() in test.id.lower() for part in parts)


def _in_groups(prefixes: Sequence[str]) -> Filter:
    return lambda test: test.group.startswith(tuple(prefixes))


def _in_a_file_about(word: str) -> Filter:
    if word == "unit":  # Not test_units.py.
        return lambda test: "unit" in re.split(r"[\W_]", test.file or "")
    return lambda test: set(stems(word)) <= set(stems(test.file or ""))


def _is_among(targets: Sequence[str]) -> Filter:
    return lambda test: any(_is_named(test, target.removesuffix("()")) for target in targets)


def _is_named(test: TestResult, target: str) -> bool:
    if test.name.lower() == target.lower() or (test.file and matching(target, [test.file])):
        return True
    return bool(re.search(rf"(^|\.){re.escape(_dotted(target))}($|[.\[])", _dotted(test.id)))


def _dotted(test_id: str) -> str:
    """`tests/test_a.py::Case::test_b` as `tests.test_a.Case.test_b`."""
    return re.sub(r"(?:\.py\b|::|/| > )+", ".", test_id).strip(".")
