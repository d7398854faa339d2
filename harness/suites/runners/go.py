"""go test."""

import json
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import folders_with, is_under, join, own_files, relative, suite_name
from hmas.harness.suites.model import Outcome, Suite, TestResult
from hmas.harness.suites.recipes.shell import Step, read_command, without
from hmas.harness.suites.runner import Results

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

_OUTCOMES = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}
_VERDICT = re.compile(r"--- (?:PASS|FAIL|SKIP): ")


class Go:
    def find(self, tree: Tree) -> Iterator[Suite]:
        tests = own_files(tree, r".*_test\.go")
        for folder in folders_with(tree, r"go\.mod"):
            if any(is_under(test, folder) for test in tests):
                yield Suite(suite_name("go", folder), "go", "go test ./...", folder)

    def adopts(self, step: Step, tree: Tree) -> bool:
        return step.program == "go" and step.arguments[:1] == ("test",)

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        step = read_command(suite.command, suite.folder)
        arguments = without(step.arguments[1:], "-json|-failfast", valued="-count")
        packages = {f"./{relative(posixpath.dirname(file), suite.folder)}" for file in files if file.endswith(".go")}
        if packages and "./..." in arguments:
            arguments = [*without(arguments, r"\./\.\.\."), *map(shlex.quote, sorted(packages))]
        finished = workspace.run(step, [step.words[0], "test", "-json", "-count=1", "-failfast=false", *arguments])
        events = [_event(line) for line in finished.output.splitlines()]
        output = "".join(event.get("Output", "") for event in events)
        results = Results(replace(finished, output=output))
        _read(events, results, _test_files(workspace.tree))
        if re.search(r"\[(?:build|setup) failed\]", output):
            for file, error in re.findall(r"(?m)^(?:vet: )?(\S+\.go):\d+:\d+: (.*)$", output):
                results.unloadable.setdefault(join(suite.folder, file), error)
        return results


def _event(line: str) -> dict[str, Any]:
    try:
        return dict(json.loads(line)) if line.startswith("{") else {"Output": f"{line}\n"}
    except ValueError:
        return {"Output": f"{line}\n"}


def _read(events: list[dict[str, Any]], results: Results, files: dict[tuple[str, str], str]) -> None:
    printed: dict[tuple[str, str], str] = defaultdict(str)
    running: set[tuple[str, str]] = set()
    for event in events:
        key = package, test = event.get("Package", ""), event.get("Test", "")
        if event.get("Action") == "run":
            running.add(key)
        elif _VERDICT.search(event.get("Output", "")):
            # Go also sends a result for a test that exited in the middle, but prints this only for one that ended.
            running.discard(key)
        elif event.get("Action") == "output" and not event["Output"].startswith("=== "):
            printed[key] = (printed[key] + event["Output"])[:4000]
        elif test and key not in running and (outcome := _OUTCOMES.get(event.get("Action", ""))):
            function = test.partition("/")[0]
            above = (test.rsplit("/", cut)[0] for cut in range(1, test.count("/") + 1))
            parent = next((f"{package}::{name}" for name in above if (package, name) in printed), None)
            message = "" if outcome is Outcome.PASSED else printed[key].strip()
            file = files.get((package, function))
            results.tests.append(TestResult(f"{package}::{test}", function, outcome, file, package, message, parent))
        printed[key] += ""
    if unfinished := sorted(test for _, test in running if not test.startswith("Benchmark")):
        results.stopped = f"the run stopped in {unfinished[0]}"


def _test_files(tree: Tree) -> dict[tuple[str, str], str]:
    """The file of each test function, by its package's import path and its name."""
    tests = [path for path in tree if path.endswith("_test.go")]
    tree.preload(tests)
    files: dict[tuple[str, str], str] = {}
    for module in folders_with(tree, r"go\.mod"):
        name = re.search(r'(?m)^module\s+"?([^\s"]+)', tree.text(join(module, "go.mod")))
        for path in (path for path in tests if name and is_under(path, module)):
            package = join(name[1] if name else "", relative(posixpath.dirname(path), module))
            functions = re.findall(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(", tree.text(path))
            files |= {(package, function): path for function in functions}
    return files


runner = Go()
