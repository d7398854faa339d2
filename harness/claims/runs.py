"""The four experiments on a change: old or new tests, on old or new code."""

import functools
import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from hmas.harness.git.change import FileStatus
from hmas.harness.git.tree import Entry, Tree
from hmas.harness.source import roles
from hmas.harness.source.dependencies import declared_dependencies
from hmas.harness.source.diff import SourceDiff
from hmas.harness.source.outline import outline
from hmas.harness.suites.model import Outcome, RunStatus, Suite, SuiteRun, TestResult

if TYPE_CHECKING:
    from hmas.harness.suites.bench import Bench

_SCRIPTS = (".js", ".mjs", ".cjs", ".ts")
_RUNS_FILES = {"pytest": (".py",), "unittest": (".py",), "node": _SCRIPTS, "jest": _SCRIPTS, "vitest": _SCRIPTS}


class Runs:
    def __init__(self, bench: "Bench", source: SourceDiff) -> None:
        self.bench = bench
        self.source = source
        self.change = source.change
        self.made: dict[str, SuiteRun] = {}

    @property
    def due(self) -> list[Suite]:
        return [suite for suite in self.bench.suites if self.bench.is_due(suite)]

    def now(self, suite: Suite) -> SuiteRun:
        """The suite on the changed code."""
        if suite.name not in self.made:
            self.made[suite.name] = self.bench.run(suite, self.change.after)
        return self.made[suite.name]

    def at_base(self, suite: Suite) -> SuiteRun:
        if not self.change.files:
            return self.now(suite)
        return self.bench.run(suite, self.change.before)

    def of_other_files(self, suite: Suite, files: list[str]) -> SuiteRun | None:
        """The suite's runner on test files of the project that its usual run leaves out, where it can take them."""
        suffixes = _RUNS_FILES.get(suite.runner, ())
        own = [posixpath.relpath(path, suite.folder or ".") for path in files if path.endswith(suffixes)]
        own = [path for path in own if not path.startswith(("-", "../"))]
        if not own:
            return None
        program = re.sub(r"(?<=unittest)\b.*", "", suite.command)
        return self.bench.run(replace(suite, command=f"{program} {shlex.join(own)}"), self.change.after)

    def old_tests_on_new_code(self, suite: Suite, *, files: Iterable[str] = ()) -> SuiteRun:
        return self.bench.run(suite, self._mixture(self.change.after, self.change.before), files=sorted(files))

    def new_tests_on_old_code(self, suite: Suite, *, files: Iterable[str] = ()) -> SuiteRun:
        return self.bench.run(suite, self._mixture(self.change.before, self.change.after), files=sorted(files))

    def failed_at_base(self, suite: Suite, test: TestResult) -> bool:
        """True also if it failed there under another name or in another file, or could not even be loaded."""
        base = self.at_base(suite)
        names = {
            test.name,
            *(old.before.name for old in self.source.tests if old.before and old.latest.name == test.name),
        }
        former_selves = [old for old in base.tests if old.id == test.id]
        former_selves = former_selves or [
            old for old in base.tests if old.name in names and (old.name, old.file) != (test.name, test.file)
        ]
        if former_selves:
            return any(old.outcome in {Outcome.FAILED, Outcome.FLAKY} for old in former_selves)
        could_not_load = base.status is RunStatus.BROKEN and (test.file in base.unloadable or not base.tests)
        return could_not_load and not self.is_new(test)

    def is_new(self, test: TestResult) -> bool:
        if any(new.latest.name == test.name and test.file in {None, new.path} for new in self.source.new_tests):
            return True
        # Titles that are built as the tests run are not in the source.
        return self.change.files.get(test.file or "") is FileStatus.ADDED and test.name not in self._moved_names

    @functools.cached_property
    def _moved_names(self) -> set[str]:
        old_files = (self.source.before(path) for path in filter(roles.belongs_to_tests, self.change.files))
        renamed = {test.latest.name for test in self.source.tests if test.before}
        return renamed | {test.name for file in old_files if file for test in file.tests}

    def _mixture(self, code: Tree, tests: Tree) -> Tree:
        entries: dict[str, Entry | None] = {}
        for path in self.change.files:
            if roles.belongs_to_tests(path) or (
                roles.configures_tests(path) and not _is_needed_to_build(path, code, tests)
            ):
                entries[path] = tests.get(path)
            elif path.endswith(".rs") and path in code and path in tests:
                entries[path] = _with_inline_tests(path, code, tests)
        return code.replacing(entries)


def _is_needed_to_build(path: str, code: Tree, tests: Tree) -> bool:
    """A manifest stays with the code if the two sides depend on different things."""
    differ = declared_dependencies(path, code.text(path)) != declared_dependencies(path, tests.text(path))
    return roles.basename(path) == "Cargo.toml" and differ


def _with_inline_tests(path: str, code: Tree, tests: Tree) -> Entry:
    """A Rust file with the test module of its other version."""
    host, donor = outline(path, code.read(path)), outline(path, tests.read(path))
    if host is None or donor is None or donor.test_module is None:
        return code[path]
    content = bytearray(code.read(path))
    content[host.test_module or slice(len(content), None)] = tests.read(path)[donor.test_module]
    return Entry.holding(bytes(content), mode=code[path].mode)
