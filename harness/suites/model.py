"""Suites, checks, and what running them gave."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    """Also ignored, to do, and failed as expected."""
    FLAKY = "flaky"
    """It gave another result when run again."""


class RunStatus(StrEnum):
    PASSED = "passed"
    """Something ran and passed, and nothing failed."""
    FAILED = "failed"
    """Tests failed, whatever the exit status; or a command that lists no tests did."""
    BROKEN = "broken"
    """The project's code did not compile, could not be collected, or crashed the runner."""
    EMPTY = "empty"
    """No test ran, or every one was skipped."""
    UNDECIDED = "undecided"
    """Nobody's fault: a missing tool or dependency, a failed set-up, an unreachable service, a time-out."""


@dataclass(frozen=True)
class TestResult:
    """One test, or one case of a parametrised test."""

    id: str
    """Unique in its suite, and the same in every snapshot: `tests/test_a.py::Case::test_b[1]`."""
    name: str
    """As written in the source, without parents or parameters: `test_b`, or a JavaScript test's title."""
    outcome: Outcome
    file: str | None = None
    """From the repository's root, where the runner tells or implies it."""
    group: str = ""
    """The part that the runner totals on its own: cargo's `lib`, `bin:NAME`, `test:NAME` or `doc`; a Go package."""
    message: str = ""
    parent: str | None = None
    """The id of the test that this is a subtest of, where the runner lists both (Go, node)."""


@dataclass(frozen=True)
class Suite:
    name: str
    """Unique in the project: `pytest`, `npm:web`, or the name given in `hmas.toml`."""
    runner: str
    command: str
    """What a person would type in `folder` to run it."""
    folder: str = ""
    aliases: tuple[str, ...] = ()
    """Other commands of the project that run it, such as `make test`."""
    options: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Whatever else its runner needs to remember from the base."""


@dataclass(frozen=True)
class SuiteRun:
    suite: Suite
    status: RunStatus
    summary: str
    """One line: `14 passed, 1 failed`, or why there is no result."""
    command: str
    """Reproduces the run from the repository's root."""
    tests: tuple[TestResult, ...] = ()
    unloadable: tuple[str, ...] = ()
    """Test files that could not be imported or compiled, where that is known."""
    output: str = ""
    seconds: float = 0.0
    cached: bool = False

    def having(self, outcome: Outcome) -> list[TestResult]:
        return [test for test in self.tests if test.outcome is outcome]


class CheckKind(StrEnum):
    LINT = "lint"
    FORMAT = "format"
    TYPES = "types"
    BUILD = "build"


@dataclass(frozen=True)
class Check:
    """A command other than a test suite that passes or fails: the project's own, or its toolchain's standard one."""

    kind: CheckKind | None
    """None for a test target that is no suite, such as `make test-e2e`."""
    command: str
    tools: tuple[str, ...]
    """Names that a report may call it by: `make lint`, and `ruff` if that is what the target runs."""
    folder: str = ""
    configured: bool = True
    """False for a standard tool that the project shows no sign of using."""
    options: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What is needed to run it as the base had it."""


@dataclass(frozen=True)
class CheckRun:
    check: Check
    status: RunStatus
    """PASSED, FAILED or UNDECIDED."""
    summary: str
    command: str
    output: str = ""
    warnings: int = 0
