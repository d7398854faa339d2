"""Write a commit as a task, and find by running them which tests it must pass."""

import glob
import math
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hmas.batteries.checking import check_task
from hmas.batteries.files import Changes, laid_over
from hmas.batteries.graders.tests import passed_in
from hmas.batteries.mining.commands import TestCommand
from hmas.batteries.mining.commits import Reason, Split, Unfit
from hmas.batteries.mining.environments import Loan
from hmas.batteries.model import Task
from hmas.batteries.reading import read_battery
from hmas.batteries.worktree import open_worktree
from hmas.batteries.writing import write_file, write_toml
from hmas.harness.git.tree import EXECUTABLE
from hmas.harness.process import Finished
from hmas.harness.sandbox.box import Sandbox
from hmas.harness.source.roles import belongs_to_tests, configures_tests
from hmas.harness.text import shortened, without_colours

_SLOWER_MACHINES = 4


@dataclass(frozen=True)
class Trial:
    split: Split
    brief: str
    command: TestCommand
    loan: Loan
    generated: dict[str, bytes]
    timeout: float
    confined: bool

    def make(self, folder: Path) -> None:
        """Each side is run twice: to learn the tests, and as `hmas battery check` runs it. Raises Unfit."""
        self._write_files(folder)
        task = self._defined(folder, {})
        before, passed_before = self._run(task, {})
        if before.exit_status == 0:
            raise Unfit(Reason.PASS_BEFORE)
        after, passed = self._run(task, task.solved)
        if after.exit_status != 0 and not (self.command.junit and passed - passed_before):
            raise Unfit(Reason.FAIL_AFTER, _last_words(after))
        if self.command.junit and passed <= passed_before:
            raise Unfit(Reason.PASS_BEFORE)
        timeout = max(self.timeout, math.ceil(after.seconds * _SLOWER_MACHINES))
        learned = {"junit": self.command.junit, "must_pass": sorted(passed)} if self.command.junit else {}
        task = self._defined(folder, {"timeout": f"{timeout:g}s", "protected": self._protected() or None, **learned})
        if problem := check_task(task, confined=self.confined):
            raise Unfit(Reason.UNSTEADY, problem)

    def _write_files(self, folder: Path) -> None:
        tree = self.split.change.after
        for part, paths in (("hidden", self.split.tests), ("solution", self.split.solution)):
            for path in paths:
                write_file(folder / part / path, tree.read(path), executable=tree[path].mode == EXECUTABLE)
        for path, content in self.generated.items():
            write_file(folder / "files" / path, content)

    def _defined(self, folder: Path, options: dict[str, Any]) -> Task:
        change, loan = self.split.change, self.loan
        keys = {
            "input": self.brief,
            "repository": str(change.repository.root),
            "commit": change.base.commit,
            "removes": self.split.removes or None,
            "environment": loan.environment and str(loan.environment),
            "withheld": loan.withheld or None,
            "env": loan.env or None,
            "grader": {"kind": "tests", "command": self.command.line, "expect": self.command.expect, **options},
        }
        write_toml(folder / "task.toml", keys)
        return read_battery(folder).tasks[0]

    def _run(self, task: Task, changes: Changes) -> tuple[Finished, set[str]]:
        tree = laid_over(laid_over(task.files, changes), task.hidden)
        with open_worktree(task, tree, Sandbox(confined=self.confined)) as worktree:
            finished = worktree.shell(self.command.line, timeout=self.timeout)
            return finished, passed_in(worktree.root, self.command.junit) if self.command.junit else set()

    def _protected(self) -> list[str]:
        """A candidate must not pass by editing the tests' helpers, or the script that runs them."""
        split = self.split
        near = (path for path in split.change.before if posixpath.dirname(path) in ("", self.command.folder))
        settings = (path for path in near if configures_tests(path) and path not in split.solution)
        guarded = {*map(_outermost_of_tests, filter(belongs_to_tests, split.change.before)), *settings}
        return sorted(f"/{glob.escape(path)}" for path in guarded - set(split.removes))


def _outermost_of_tests(path: str) -> str:
    folders = (path[: index + 1] for index, character in enumerate(path) if character == "/")
    return next(filter(belongs_to_tests, folders), path)


def _last_words(finished: Finished) -> str:
    lines = [line for line in without_colours(finished.output).splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"^E {2,}\S|Error\b|\berror:|not found|No module", line)]
    return finished.problem or shortened((errors or lines or ["it printed nothing"])[-1], 200)
