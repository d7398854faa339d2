"""Vitest."""

import shlex
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from hmas.harness.git.tree import Tree
from hmas.harness.suites.model import Suite
from hmas.harness.suites.recipes.shell import Step, read_command, without
from hmas.harness.suites.runner import Results
from hmas.harness.suites.runners.jest import narrowing, read_report

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace


class Vitest:
    def find(self, tree: Tree) -> Iterable[Suite]:
        return ()

    def adopts(self, step: Step, tree: Tree) -> bool:
        return step.program == "vitest" and step.arguments[:1] not in {("bench",), ("typecheck",), ("list",)}

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        step, report = read_command(suite.command, suite.folder), workspace.scratch / "report.json"
        dropped = r"run|watch|dev|--(?:run|watch|ui|update|passWithNoTests)(?:=.*)?|-[uw]"
        arguments = without(step.arguments, dropped, valued=r"--bail|--reporter|--outputFile(?:\.\w+)?")
        ours = ["--reporter=default", "--reporter=json", f"--outputFile.json={report}", "--bail=0", "--passWithNoTests"]
        ours += [word.replace("coverage=", "coverage.enabled=") for word in narrowing(arguments, files, suite.folder)]
        finished = workspace.run(step, [step.words[0], "run", *arguments, shlex.join(ours)])
        return read_report(report, finished, workspace)


runner = Vitest()
