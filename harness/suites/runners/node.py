"""Node's own test runner."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import folders_with, join, outwards, own_files, relative, selects, suite_name
from hmas.harness.suites.model import Outcome, Suite, TestResult
from hmas.harness.suites.recipes.shell import Step, read_command, unquote, without
from hmas.harness.suites.runner import PROBES, Results
from hmas.harness.suites.runners.records import STOPPED, json_lines

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

_TEST_FILE = re.compile(r"(?:^|/)(?:test/.*|test|test-[^/]*|[^/]*[._-]test)\.[cm]?js$")
_VALUED = r"-r|-C|--(?:require|import|\S*loader|conditions|env-file|test-(?:\w+-pattern|concurrency|timeout))"


class Node:
    def find(self, tree: Tree) -> Iterator[Suite]:
        """Projects that have such tests and no script for them."""
        packages = folders_with(tree, r"package\.json")
        homes: dict[str, list[str]] = {}
        for test in filter(_TEST_FILE.search, own_files(tree, r".*\.[cm]?js")):
            home = next((folder for folder in outwards(posixpath.dirname(test)) if folder in packages), "")
            homes.setdefault(home, []).append(test)
        for home, tests in homes.items():
            scripted = any(
                re.search(r'"test"\s*:\s*"(?!echo)', tree.text(join(f, "package.json"))) for f in outwards(home)
            )
            if not scripted and any("node:test" in tree.text(test) for test in tests[:5]):
                yield Suite(suite_name("npm", home), "node", "node --test", home)

    def adopts(self, step: Step, tree: Tree) -> bool:
        if step.program not in {"node", "tsx"}:
            return False
        files = without(step.arguments, "-.*", valued=_VALUED)
        source = tree.text(join(step.folder, unquote(files[0]))) if len(files) == 1 else ""
        return "--test" in step.arguments or ("node:test" in source and not re.search(r"\brun\(\{", source))

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        step = read_command(suite.command, suite.folder)
        events, exits = workspace.scratch / "events.jsonl", workspace.scratch / "exits"
        arguments = without(step.arguments, "--test|--watch", valued="--test-reporter(?:-destination)?")
        targets = without(arguments, "-.*", valued=_VALUED)
        options = [word for word in arguments if word not in targets]
        patterns = [join(suite.folder, unquote(target)) for target in targets]
        chosen = [f for f in files if (any(selects(p, f) for p in patterns) if patterns else _TEST_FILE.search(f))]
        ours = [
            *("--test", f"--import={(PROBES / 'node_exit.mjs').as_uri()}"),
            *("--test-reporter=spec", "--test-reporter-destination=stdout"),
            *(f"--test-reporter={(PROBES / 'node_reporter.mjs').as_uri()}", f"--test-reporter-destination={events}"),
        ]
        targets = [shlex.quote(relative(file, suite.folder)) for file in chosen] or targets
        finished = workspace.run(
            step, [step.words[0], shlex.join(ours), *options, *targets], env={"HMAS_EXITS": str(exits)}
        )
        results = Results(finished, stopped=STOPPED)
        reader = _Reader(workspace, results)
        for event in json_lines(events):
            reader.read(event)
        exited = workspace.tidy(exits.read_text()).splitlines() if exits.exists() else []
        if early := [file for file in exited if "node:test" in workspace.tree.text(file)]:
            results.stopped = f"{early[0]} called process.exit before its tests had ended"
        return results


class _Reader:
    """Counts as node does: a `describe` block is no test, and a test with subtests is one."""

    def __init__(self, workspace: "Workspace", results: Results) -> None:
        self._workspace = workspace
        self._results = results
        self._titles: list[str] = []
        self._stderr: dict[str, str] = {}
        self._outermost_file = ""
        # For each open test, where its descendants start in the list of results.
        self._starts: list[int] = []

    def read(self, event: dict[str, Any]) -> None:
        file = self._workspace.tidy(event.get("file") or "")
        if event["event"] == "end":
            self._results.stopped = None
        elif event["event"] == "stderr":
            self._stderr[file] = self._stderr.get(file, "")[-8000:] + self._workspace.tidy(event["message"])
        elif event["event"] == "start":
            self._titles[event["nesting"] :] = [self._workspace.tidy(event["name"])]
            self._starts[event["nesting"] :] = [len(self._results.tests)]
            self._outermost_file = self._outermost_file if event["nesting"] else file
        elif not event["nesting"] and self._workspace.tidy(event["name"]) in {
            file,
            relative(file, self._workspace.folder),
        }:
            self._whole_file(file, Outcome(event["outcome"]), event["message"])
        else:
            self._test(event)

    def _test(self, event: dict[str, Any]) -> None:
        tests, file, depth = self._results.tests, self._outermost_file, event["nesting"]
        titles = [*self._titles[:depth], self._workspace.tidy(event["name"])]
        id, outcome = "::".join((file, *titles)), Outcome(event["outcome"])
        inside = range(self._starts[depth] if depth < len(self._starts) else len(tests), len(tests))
        message = self._workspace.tidy(event["message"])
        if event["suite"]:
            if outcome is Outcome.FAILED and not any(tests[index].outcome is Outcome.FAILED for index in inside):
                tests.append(TestResult(id, titles[-1], outcome, file, message=message))
            return
        for index in inside:
            tests[index] = replace(tests[index], parent=tests[index].parent or id)
        tests.append(TestResult(id, titles[-1], outcome, file or None, message=message))

    def _whole_file(self, file: str, outcome: Outcome, message: str) -> None:
        """Node reports a file as a test when it held none, or failed outside them."""
        source, error = self._workspace.tree.text(file), self._stderr.get(file) or message
        is_plain_script = "node:test" not in source and re.search(r"(?m)^(?:await )?assert[.(]", source)
        if is_plain_script and (outcome is Outcome.PASSED or "AssertionError" in error):
            self._results.tests.append(TestResult(file, posixpath.basename(file), outcome, file, message=error))
        elif outcome is Outcome.FAILED:
            self._results.unloadable[file] = error


runner = Node()
