"""What a test runner plugin provides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from hmas.harness.git.tree import Tree
from hmas.harness.plugins import registered
from hmas.harness.process import Finished
from hmas.harness.suites.model import Suite, TestResult
from hmas.harness.suites.recipes.shell import Step

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

PROBES = Path(__file__).with_name("probes")


@dataclass
class Results:
    """What a runner saw. It does not judge: the same rules turn every runner's results into a status."""

    finished: Finished
    tests: list[TestResult] = field(default_factory=list)
    unloadable: dict[str, str] = field(default_factory=dict)
    """The error of each test file that could not be imported or compiled."""
    stopped: str | None = None
    """Why the list of tests is incomplete, if the runner did not reach its end."""
    lists_tests: bool = True
    """False for a command that only has an exit status."""


class Runner(Protocol):
    """`find` and `adopts` must not run the project's code."""

    def find(self, tree: Tree) -> Iterable[Suite]:
        """The suites that convention implies. One is dropped if the project has its own command for it."""

    def adopts(self, step: Step, tree: Tree) -> bool:
        """Whether this command, from a Makefile, package.json or hmas.toml, is one that `run` understands."""

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        """Run `suite.command` by `workspace.run`. `files`, if any, are the only test files whose results are wanted."""


def runners() -> dict[str, Runner]:
    return {name: entry.load() for name, entry in registered("test_runners").items()}
