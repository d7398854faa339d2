"""cargo test. Stable Rust has no machine-readable test output, so the text is read."""

import contextlib
import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import document, folders_with, is_under, join, outwards, suite_name
from hmas.harness.suites.model import Outcome, Suite, TestResult
from hmas.harness.suites.recipes.shell import Step, read_command, without
from hmas.harness.suites.runner import Results

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

_HEADING = re.compile(r"(?m)^ +(?:Running .*\((.+)\)|Doc-tests (\S+))$")
_TEST = re.compile(
    r"(?m)(?:^|(?<=\S))test (\S+|\S+ - .{0,500}?\(line \d+\))(?: - [a-z ]+)? \.\.\. (ignored|FAILED|ok)?"
)
_DOC_TEST = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\)")
_ARTIFACT = re.compile(r'(?m)^\{"reason":.*\n')


@dataclass(frozen=True)
class _Target:
    group: str
    source: str


class Cargo:
    def find(self, tree: Tree) -> Iterator[Suite]:
        for folder in workspace_roots(tree):
            has_members = "workspace" in document(tree, join(folder, "Cargo.toml"))
            yield Suite(suite_name("cargo", folder), "cargo", "cargo test" + " --workspace" * has_members, folder)

    def adopts(self, step: Step, tree: Tree) -> bool:
        command = without(step.arguments, r"\+.*|-.*")[:1]
        return step.program == "cargo" and command == ["test"] and "--no-run" not in step.arguments

    def run(self, suite: Suite, workspace: "Workspace", files: Sequence[str]) -> Results:
        step = read_command(suite.command, suite.folder)
        dropped = r"-q|-v+|--(?:quiet|verbose|no-?capture|show-output|no-fail-fast)"
        words = without(step.words, dropped, valued="--message-format|--format|--color|--target-dir")
        at = words.index("test") + 1
        words[at:at] = ["--no-fail-fast", "--message-format=json-render-diagnostics"]
        finished = workspace.run(step, words, env={"RUST_TEST_NOCAPTURE": "0", "CARGO_TERM_VERBOSE": "false"})
        targets = dict(_targets(finished.output))
        results = Results(replace(finished, output=_ARTIFACT.sub("", finished.output)))
        building, *sections = _HEADING.split(results.finished.output)
        if not sections and finished.exit_status:
            results.stopped = "it does not compile"
            for error, file in re.findall(r"(?m)^(error.*)\n +--> ([^:\n]+)", building):
                results.unloadable.setdefault(_located(file, suite.folder, workspace.tree), error)
        for executable, library, text in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
            target = targets.get(posixpath.basename(executable or library), _Target("", ""))
            if library:
                results.tests += _doc_tests(text, suite.folder, workspace.tree)
            else:
                results.tests += _tests(text, target, workspace.tree)
            if re.search(r"(?m)^running \d+ tests?$", text) and "\ntest result: " not in text:
                results.stopped = f"the tests of {target.source or library} stopped before their end"
        return results


def workspace_roots(tree: Tree) -> list[str]:
    """Folders of crates that no workspace above them includes."""
    roots: list[str] = []
    for folder in folders_with(tree, r"Cargo\.toml"):
        tables = ((root, document(tree, join(root, "Cargo.toml")).get("workspace")) for root in roots)
        is_member = any(
            isinstance(table, dict) and is_under(folder, root) and not _excludes(table, root, folder)
            for root, table in tables
        )
        stands_alone = "workspace" in document(tree, join(folder, "Cargo.toml"))
        if (stands_alone or not is_member) and posixpath.basename(folder) != "fuzz":
            roots.append(folder)
    return roots


def _excludes(workspace: dict[str, object], root: str, folder: str) -> bool:
    excluded = workspace.get("exclude")
    return isinstance(excluded, list) and any(is_under(folder, join(root, str(each))) for each in excluded)


def _targets(output: str) -> Iterator[tuple[str, _Target]]:
    for line in _ARTIFACT.findall(output):
        with contextlib.suppress(ValueError, KeyError, TypeError):
            artifact = json.loads(line)
            kind, name = artifact["target"]["kind"][0], artifact["target"]["name"]
            group = f"{kind}:{name}" if kind in {"bin", "test", "bench", "example"} else "lib"
            yield posixpath.basename(artifact["executable"]), _Target(group, artifact["target"]["src_path"])


def _outcomes(text: str) -> Iterator[tuple[str, Outcome, str]]:
    """What a test's child prints can split its line, so the closing list of failures has the last word."""
    listed, _, details = text.partition("\nfailures:\n")
    failed = {line.strip() for line in details.rpartition("\nfailures:\n")[2].splitlines()}
    messages = dict(
        re.findall(r"(?ms)^---- ([^\n]+?) stdout ----\n(.*?)(?=^---- |^failures:$|^stack backtrace:)", details)
    )
    for name, word in _TEST.findall(listed):
        if word == "FAILED" or name in failed:
            yield name, Outcome.FAILED, messages.get(name, "").strip()[:4000]
        elif word or "\ntest result: " in text:
            yield name, Outcome.SKIPPED if word == "ignored" else Outcome.PASSED, ""


def _tests(text: str, target: _Target, tree: Tree) -> Iterator[TestResult]:
    for path, outcome, message in _outcomes(text):
        *modules, name = path.split("::")
        stems = (join(posixpath.dirname(target.source), module) for module in outwards("/".join(modules)) if module)
        file = next(
            (file for stem in stems for file in (f"{stem}.rs", f"{stem}/mod.rs") if file in tree), target.source
        )
        yield TestResult(f"{target.source}::{path}", name, outcome, file or None, target.group, message)


def _doc_tests(text: str, folder: str, tree: Tree) -> Iterator[TestResult]:
    """An item's examples are numbered in order, since their lines move with every edit above them."""
    found = [
        (match, outcome, message) for name, outcome, message in _outcomes(text) if (match := _DOC_TEST.match(name))
    ]
    seen: Counter[str] = Counter()
    for match, outcome, message in sorted(found, key=lambda each: (each[0][1], int(each[0][3]))):
        file, item = _located(match[1], folder, tree), match[2] or "crate"
        seen[f"{file}::{item}"] += 1
        id = f"{file}::doc::{item}[{seen[f'{file}::{item}']}]"
        yield TestResult(id, item.rpartition("::")[2], outcome, file, "doc", message)


def _located(path: str, folder: str, tree: Tree) -> str:
    """Cargo gives paths from the workspace's root, which may be above the suite's folder."""
    return next((join(outer, path) for outer in outwards(folder) if join(outer, path) in tree), join(folder, path))


runner = Cargo()
