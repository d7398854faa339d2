"""Jest, and the JSON report that Vitest copies from it."""

import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hmas.harness.git.tree import Tree
from hmas.harness.process import Finished
from hmas.harness.suites.layout import relative
from hmas.harness.suites.model import Outcome, Suite, TestResult
from hmas.harness.suites.recipes.shell import Step, read_command, without
from hmas.harness.suites.runner import Results
from hmas.harness.suites.runners.records import STOPPED

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

_OUTCOMES = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
_NO_TESTS = ("must contain at least one test", "No test suite found in file", "No test found in suite")


class Jest:
    def find(self, tree: Tree) -> Iterable[Suite]:
        return ()

    def adopts(self, step: Step, tree: Tree) -> bool:
        if step.program == "node":
            return any(word.endswith(("/jest", "/jest.js")) for word in step.arguments)
        return step.program == "jest" or (step.program == "react-scripts" and step.arguments[:1] == ("test",))

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        step, report = read_command(suite.command, suite.folder), workspace.scratch / "report.json"
        dropped = r"--(?:bail|watch|watchAll|ci)(?:=.*)?|-b|-u|--updateSnapshot|--json|--passWithNoTests"
        # The number after --bail is optional.
        pairs = zip(("", *step.words), step.words, strict=False)
        words = [word for before, word in pairs if not (before in {"--bail", "-b"} and word.isdigit())]
        words = without(words, dropped, valued="--outputFile|--cacheDirectory")
        ours = ["--json", f"--outputFile={report}", f"--cacheDirectory={workspace.scratch / 'jest'}"]
        ours += ["--bail=0", "--ci", "--watchAll=false", "--passWithNoTests", "--no-watchman"]
        ours += narrowing(words[1:], files, suite.folder)
        return read_report(report, workspace.run(step, [*words, shlex.join(ours)]), workspace)


def narrowing(arguments: Sequence[str], files: Sequence[str], folder: str) -> list[str]:
    """File filters add to each other, so they can narrow only a command that has none."""
    if not files or without(arguments, "-.*|run", valued="-c|--config") or any("coverage" in w for w in arguments):
        return []
    paths = [relative(file, folder) for file in files]
    return ["--coverage=false", *paths] if all(shlex.quote(path) == path for path in paths) else []


def read_report(report: Path, finished: Finished, workspace: "Workspace") -> Results:
    try:
        files = json.loads(report.read_bytes())["testResults"]
    except (OSError, ValueError):
        return Results(finished, stopped=STOPPED)
    results = Results(finished)
    for entry in sorted(files, key=lambda entry: entry["name"]):
        file, cases = workspace.tidy(entry["name"]), entry["assertionResults"]
        for case in cases:
            id = "::".join(filter(None, (file, *case["ancestorTitles"], case["title"])))
            message = workspace.tidy("\n".join(case.get("failureMessages") or ()))[:4000]
            outcome = _OUTCOMES.get(case["status"], Outcome.SKIPPED)
            results.tests.append(TestResult(workspace.tidy(id), case["title"], outcome, file, message=message))
        if entry["status"] == "failed" and not any(case["status"] == "failed" for case in cases):
            results.unloadable[file] = workspace.tidy(entry.get("message") or finished.output[-4000:])
    if not results.tests and all(any(text in error for text in _NO_TESTS) for error in results.unloadable.values()):
        return Results(replace(finished, exit_status=0) if results.unloadable else finished)
    return results


runner = Jest()
