"""The command that runs a commit's tests."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from hmas.batteries.graders.tests import UNITTEST_OK
from hmas.batteries.mining.commits import Reason, Split, Unfit
from hmas.harness.source.roles import basename, suffix
from hmas.harness.suites.discovery import find_suites
from hmas.harness.suites.layout import from_root, is_under, join, relative
from hmas.harness.suites.model import Suite
from hmas.harness.suites.recipes.shell import read_command
from hmas.harness.suites.settings import SuiteSettings

JUNIT = ".hmas-junit.xml"

_EVERY_RESULT = f"--continue-on-collection-errors --maxfail=0 --junitxml={JUNIT}"
_TEST_FILE = re.compile(r"test.*\.py|.*_test\.py|(?:test[-_].*|.*[._-](?:test|spec))\.[cm]?[jt]sx?")
_JAVASCRIPT = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}
_LANGUAGES = {
    **dict.fromkeys(("node", "jest", "vitest"), _JAVASCRIPT),
    "pytest": {".py"},
    "unittest": {".py"},
    "cargo": {".rs"},
    "go": {".go"},
}


@dataclass(frozen=True)
class TestCommand:
    line: str
    folder: str = ""
    junit: str | None = None
    """From the root. Without one, the exit status decides."""
    expect: str | None = None


def given_command(line: str, split: Split) -> TestCommand:
    """`{tests}` stands for the test files that the commit changes."""
    files = _test_files(split, "") or split.tests
    line = line.replace("{tests}", shlex.join(f"./{file}" for file in files))
    if read_command(line, "").program == "pytest" and not re.search(r"[;&|>#]", line):
        return TestCommand(f"{line} {_EVERY_RESULT}", junit=JUNIT)
    return TestCommand(line, expect=UNITTEST_OK if re.search(r"(?:^|\s)unittest(?:\s|$)", line) else None)


def suite_of(split: Split, settings: Mapping[str, SuiteSettings]) -> Suite:
    """The one that most surely holds the commit's tests. Raises Unfit."""

    def fit(suite: Suite) -> tuple[int, bool, int]:
        suffixes = _LANGUAGES.get(suite.runner, set())
        own = [path for path in split.tests if is_under(path, suite.folder) and suffix(path) in suffixes]
        return len(own), suite.runner == "command", len(suite.folder)

    suites = find_suites(split.change.after, settings=settings)
    near = [suite for suite in suites if any(is_under(path, suite.folder) for path in split.tests)]
    if not near:
        raise Unfit(Reason.NO_COMMAND, "Give one with --command.")
    return max(near, key=fit)


def command_of(suite: Suite, split: Split, *, has_pytest: bool) -> TestCommand:
    """Python's runners get only the changed files. pytest runs unittest's tests too, and tells each one's result."""
    step, folder = read_command(suite.command, suite.folder), suite.folder
    files = shlex.join(f"./{file}" for file in _test_files(split, folder) if file.endswith(".py"))
    settings = "".join(f"{setting} " for setting in step.env)
    if suite.runner == "pytest" or (step.program == "unittest" and has_pytest):
        line = f"{settings}python -m pytest -q {_EVERY_RESULT} {files}".strip()
        return TestCommand(from_root(line, folder), folder, junit=join(folder, JUNIT))
    line = f"{settings}python -m unittest {files}" if step.program == "unittest" and files else suite.command
    line = " && ".join(filter(None, (suite.options.get("prepare"), line.removeprefix("npx "))))
    return TestCommand(from_root(line, folder), folder, expect=UNITTEST_OK if suite.runner == "unittest" else None)


def _test_files(split: Split, folder: str) -> list[str]:
    inside = (path for path in split.tests if is_under(path, folder))
    return [relative(path, folder) for path in inside if _TEST_FILE.fullmatch(basename(path))]
