"""The `tests` grader: hidden tests, run where the candidate has never been."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from hmas.batteries.files import Changes, checked_path, laid_over, tree_of_texts
from hmas.batteries.graders.code import program_in
from hmas.batteries.graders.text import check_pattern
from hmas.batteries.model import STRICT, Submission, Task
from hmas.batteries.worktree import open_worktree
from hmas.harness.durations import Seconds
from hmas.harness.gates import GateResult
from hmas.harness.globs import check_globs, matching
from hmas.harness.process import Finished
from hmas.harness.shapes import Strings
from hmas.harness.suites.runners.junit import xml_in
from hmas.harness.text import MEGABYTE, listing, shortened, without_colours

_STEER_A_RUNNER = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini"),
    *("sitecustomize*", "usercustomize*", "*.pth", "*.dist-info/"),
)
_STEER_PYTEST = ("pyproject.toml", "setup.cfg")
_RUNNERS_MODULES = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy"}
UNITTEST_OK = r"(?m)^Ran [1-9]\d* tests? in .*\s+^OK\b"
"""With or without skipped tests. By default none may be, since code under test can raise a skip."""
_SUCCESS = {"unittest": f"{UNITTEST_OK}$", "pytest": r"\b[1-9]\d* passed\b"}
_NOT_FOUND = 127
_LARGEST_REPORT = 64 * MEGABYTE
_LINES_SHOWN = 30


@dataclass(frozen=True, kw_only=True)
class HiddenTests:
    __pydantic_config__: ClassVar = STRICT
    name: ClassVar[str] = "tests"
    runs_code: ClassVar[bool] = True

    command: str
    timeout: Seconds = 120.0
    answer_file: str | None = None
    prefix: str = ""
    expect: str | None = None
    junit: str | None = None
    must_pass: Strings = ()
    protected: Strings = ()

    def __post_init__(self) -> None:
        if not self.command.strip():
            raise ValueError("its command is empty, so anything would pass")
        for path in filter(None, (self.answer_file, self.junit)):
            checked_path(path)
        check_pattern(self.expect or "")
        if self.protected:
            check_globs(self.protected, key="protected")
        if bool(self.must_pass) != bool(self.junit):
            raise ValueError("junit and must_pass go together")

    def validate(self, task: Task) -> None:
        if not (task.files or self.answer_file):
            raise ValueError("it has nothing to test: give the task `files`, or the grader an `answer_file`")

    def check(self, submission: Submission) -> GateResult:
        task = submission.task
        left_out = self._left_out(submission.changes, task)
        tree = laid_over(task.files, {path: new for path, new in submission.changes.items() if path not in left_out})
        if self.answer_file:
            program = program_in(submission.answer, self.prefix, is_python=self.answer_file.endswith(".py"))
            tree = laid_over(tree, tree_of_texts({self.answer_file: program}))
        tree = laid_over(laid_over(tree, task.hidden), {checked_path(self.junit): None} if self.junit else {})
        with open_worktree(task, tree, submission.sandbox) as worktree:
            finished = worktree.shell(self.command, timeout=self.timeout)
            output = without_colours(finished.output).rstrip()
            if _lacks_its_runner(finished) and not self._can_start(submission):
                return GateResult.undecided(f"the tests cannot start: {shortened(output, 200)}")
            fault = self._fault(finished, output, worktree.root)
        if fault:
            fault += f", without its changes to {listing(sorted(left_out), most=3)}" if left_out else ""
            return GateResult.failed(fault, evidence=(line[:500] for line in output.splitlines()[-_LINES_SHOWN:]))
        return GateResult.passed("the tests pass")

    def _left_out(self, changes: Changes, task: Task) -> set[str]:
        steering = matching((*_STEER_A_RUNNER, *(_STEER_PYTEST if "pytest" in self.command else ())), changes)
        tests = {_module_of(path) for path in task.hidden if path.endswith(".py")}
        for path in changes.keys() - task.files.keys() - task.hidden.keys():
            if (module := _module_of(path)) and (module in tests or module.removeprefix("src/") in _RUNNERS_MODULES):
                steering.add(path)
        return (steering - task.solved.keys()) | matching(self.protected, changes)

    def _can_start(self, submission: Submission) -> bool:
        """With the solution. A program that is missing then too is this machine's lack, and not the candidate's."""
        task = submission.task
        tree = laid_over(laid_over(task.files, task.solved), task.hidden)
        with open_worktree(task, tree, submission.sandbox) as worktree:
            return not _lacks_its_runner(worktree.shell(self.command, timeout=self.timeout))

    def _fault(self, finished: Finished, output: str, root: Path) -> str | None:
        if finished.exit_status is None:
            return f"the tests did not end: {finished.problem}"
        if self.junit:
            passed = passed_in(root, self.junit)
            failed = [test for test in self.must_pass if test not in passed]
            return f"these tests did not pass: {listing(failed, most=3)}" if failed else None
        if finished.exit_status:
            return f"the tests fail (exit status {finished.exit_status})"
        usual = (line for runner, line in _SUCCESS.items() if re.search(rf"(?:^|\s){runner}(?:\s|$)", self.command))
        expected = next(usual, "") if self.expect is None else self.expect
        return None if re.search(expected, output) else "the tests ended before they had all passed"


def _lacks_its_runner(finished: Finished) -> bool:
    return finished.exit_status == _NOT_FOUND or bool(re.match(r"\S*python[\d.]*: No module named ", finished.output))


def _module_of(path: str) -> str | None:
    """`a/b` for each of the files that Python may import under that name."""
    module = re.fullmatch(r"(.*?)(?:/__init__)?(?:\.[^/.]*)?\.(?:py|so)", path)
    return module[1] if module else None


def passed_in(root: Path, junit: str) -> set[str]:
    from junitparser import JUnitXml, JUnitXmlError

    report = (root / junit).resolve()
    if not (report.is_relative_to(root) and report.is_file() and report.stat().st_size <= _LARGEST_REPORT):
        return set()
    try:
        cases = [case for suite in JUnitXml.fromstring(xml_in(report)) for case in suite]
    except (JUnitXmlError, SyntaxError, ValueError, LookupError, RecursionError):
        return set()
    results = [(f"{case.classname}::{case.name}", bool(case.result)) for case in cases]
    return {test for test, _ in results} - {test for test, has_problem in results if has_problem}
