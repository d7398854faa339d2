"""Any other command: judged by its JUnit XML or TAP if it gives either, and else by its exit status."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hmas.harness.git.tree import Tree
from hmas.harness.suites.model import Suite
from hmas.harness.suites.recipes.shell import Step
from hmas.harness.suites.runner import Results
from hmas.harness.suites.runners.junit import read_junit
from hmas.harness.suites.runners.tap import read_tap

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

# The closing lines of well-known runners, for when a script around one swallows its exit status.
_SAYS_FAILED = re.compile(
    r"(?m)^(?:FAILED \((?:failures|errors)=.*|test result: FAILED.*|--- FAIL: .*|ℹ fail [1-9]\d*| +[1-9]\d* failing"
    r"|=* ?[1-9]\d* failed\b.* in [\d.]+s.*| *Tests:? +[1-9]\d* failed.*)$"
)
_SAYS_EMPTY = re.compile(r"(?m)^(?:Ran 0 tests in|=* ?no tests ran in| +0 passing\b|ℹ tests 0$|No tests found)")
_SAYS_SOME = re.compile(r"Ran [1-9]|[1-9]\d{0,8} pass|ℹ pass [1-9]")


class Command:
    def find(self, tree: Tree) -> Iterable[Suite]:
        return ()

    def adopts(self, step: Step, tree: Tree) -> bool:
        return False

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        if pattern := suite.options.get("junit"):
            # A report that came with the tree says nothing of this run.
            for stale in workspace.cwd.glob(pattern):
                if not stale.is_dir() and stale.parent.resolve().is_relative_to(workspace.snapshot.root):
                    stale.unlink()
            return read_junit(pattern, workspace.shell(suite.command), workspace)
        finished = workspace.shell(suite.command)
        if results := read_tap(finished):
            return results
        if failure := _SAYS_FAILED.search(finished.output):
            return Results(finished, stopped=f"it printed `{failure[0].strip(' =')}`", lists_tests=False)
        is_empty = _SAYS_EMPTY.search(finished.output) and not _SAYS_SOME.search(finished.output)
        return Results(finished, lists_tests=bool(is_empty))


runner = Command()
