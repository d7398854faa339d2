"""The four experiments on a change: old or new tests, on old or new code."""

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hmas.harness.git.change import FileStatus
from hmas.harness.git.tree import Entry, Tree
from hmas.harness.source import roles
from hmas.harness.source.diff import SourceDiff
from hmas.harness.source.outline import Definition
from hmas.harness.suites.model import Outcome, RunStatus, Suite, SuiteRun, TestResult

if TYPE_CHECKING:
    from hmas.harness.suites.bench import Bench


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

    def failed_at_base(self, suite: Suite, test: TestResult) -> bool:
        """True also if it could not even be loaded there, and for a test that the change only moved or renamed."""
        base = self.at_base(suite)
        former = {old.name for old in self._former_selves(test.name)} | {test.name}
        same = [old for old in base.tests if old.id == test.id] or [
            old
            for old in base.tests
            if old.name in former and old.file != test.file or old.name in former - {test.name}
        ]
        if same:
            return any(old.outcome in {Outcome.FAILED, Outcome.FLAKY} for old in same)
        could_not_load = base.status is RunStatus.BROKEN and (test.file in base.unloadable or not base.tests)
        return could_not_load and not self.is_new(test)

    def is_new(self, test: TestResult) -> bool:
        return (
            any(new.latest.name == test.name and test.file in {None, new.path} for new in self.source.new_tests)
            or self.change.files.get(test.file or "") is FileStatus.ADDED
            and test.name not in self._old_test_names
        )

    def old_tests_on_new_code(self, suite: Suite, *, files: Iterable[str] = ()) -> SuiteRun:
        return self.bench.run(suite, self._mixture(self.change.after, self.change.before), files=sorted(files))

    def new_tests_on_old_code(self, suite: Suite, *, files: Iterable[str] = ()) -> SuiteRun:
        return self.bench.run(suite, self._mixture(self.change.before, self.change.after), files=sorted(files))

    def _mixture(self, code: Tree, tests: Tree) -> Tree:
        entries: dict[str, Entry | None] = {}
        for path in self.change.files:
            if roles.belongs_to_tests(path) or (roles.configures_tests(path) and not _needed_to_build(path, code)):
                entries[path] = tests.get(path)
            elif path.endswith(".rs") and path in code and path in tests:
                entries[path] = self._with_inline_tests(path, code, tests)
        return code.replacing(entries)

    def _with_inline_tests(self, path: str, code: Tree, tests: Tree) -> Entry:
        outlines = {id(self.change.before): self.source.before(path), id(self.change.after): self.source.after(path)}
        host, donor = outlines[id(code)], outlines[id(tests)]
        if host is None or donor is None or donor.test_module is None:
            return code[path]
        content = bytearray(code.read(path))
        content[host.test_module or slice(len(content), None)] = tests.read(path)[donor.test_module]
        return Entry.holding(bytes(content), mode=code[path].mode)

    def _former_selves(self, name: str) -> list[Definition]:
        return [test.before for test in self.source.tests if test.before and test.after and test.after.name == name]

    @functools.cached_property
    def _old_test_names(self) -> set[str]:
        files = (self.source.before(path) for path in self.change.files if roles.belongs_to_tests(path))
        return {test.name for file in files if file for test in file.tests} | {
            test.latest.name for test in self.source.tests if test.before
        }


def _needed_to_build(path: str, code: Tree) -> bool:
    """A manifest that the other side lacks, or whose dependencies the code needs, stays with the code."""
    return (
        roles.basename(path) == "Cargo.toml" and b"dependencies" in code.read(path) and b"test" not in code.read(path)
    )
