"""Run one check, and judge what it printed and did."""

import json
import re
import shlex
from typing import TYPE_CHECKING

from hmas.harness.process import Finished
from hmas.harness.suites.causes import Causes, telling_line
from hmas.harness.suites.layout import own_files
from hmas.harness.suites.model import Check, CheckKind, CheckRun, RunStatus
from hmas.harness.suites.runner import PROBES
from hmas.harness.text import listing, plural

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

_WARNING_TOTALS = re.compile(r"generated (\d+) warnings?(?: \((\d+) duplicates?\))?|\(\d+ errors?, (\d+) warnings?\)")
_WARNING = re.compile(r"(?mi)^(?:\S+:\d+(?::\d+)?:? +)?(?:\w*warning|warn)\b(?!s)")
_MYPY_ERROR = re.compile(r"(?m)^\S+: error: .*$")
_MYPY_CANNOT_TELL = re.compile(r"\[import-untyped\]|Duplicate module named|Source file found twice")


def judge_check(check: Check, workspace: "Workspace", causes: Causes, command: str) -> CheckRun:
    finished = _run(check, workspace)
    warnings = _warnings(finished.output)
    status, summary = _status(check, finished, workspace, causes)
    if status is RunStatus.PASSED and warnings:
        summary += f", with {plural(warnings, 'warning')}"
    return CheckRun(check, status, summary, command, finished.output, warnings)


def _run(check: Check, workspace: "Workspace") -> Finished:
    if check.options.get("probe") != "javascript":
        return workspace.shell(check.options.get("script", check.command))
    # One process for all the files: `node --check` takes one at a time.
    files = workspace.scratch / "files.json"
    files.write_text(json.dumps(own_files(workspace.tree, r".*\.[cm]?js")))
    return workspace.shell(
        shlex.join(["node", "--experimental-vm-modules", "--no-warnings", str(PROBES / "syntax.mjs"), str(files)])
    )


def _status(check: Check, finished: Finished, workspace: "Workspace", causes: Causes) -> tuple[RunStatus, str]:
    if finished.problem:
        return RunStatus.UNDECIDED, finished.problem
    if finished.exit_status:
        if excuse := _excuse(check, finished.output, causes):
            return RunStatus.UNDECIDED, excuse
        return RunStatus.FAILED, f"exit status {finished.exit_status}: {telling_line(finished.output)}"
    rewritten = workspace.snapshot.rewritten() if check.kind in {CheckKind.FORMAT, CheckKind.LINT} else []
    if rewritten := [path for path in rewritten if not re.search(r"[.-]lock\b", path)]:
        return RunStatus.FAILED, f"it rewrote {listing(rewritten)}"
    # gofmt lists the files that it would change, and exits with 0.
    listed = re.findall(r"(?m)^(?!vendor/|.*testdata/)\S+\.go$", finished.output) if "gofmt" in check.tools else []
    return (RunStatus.FAILED, f"not formatted: {listing(listed)}") if listed else (RunStatus.PASSED, "exit status 0")


def _excuse(check: Check, output: str, causes: Causes) -> str | None:
    if "mypy" in check.tools and (errors := _MYPY_ERROR.findall(output)):
        for error in errors:
            module = re.search(r'library stub for module named "([\w.]+)"', error)
            missing = module and causes.outside(f"ImportError: No module named {module[1]}")
            if not missing and not _MYPY_CANNOT_TELL.search(error):
                return None
        return f"mypy cannot see all that it needs: {errors[0][:200]}"
    # Linters quote source lines, which may say anything.
    return causes.outside(re.sub(r"(?m)^[ \t]*+\d* *\|.*$", "", output))


def _warnings(output: str) -> int:
    if totals := _WARNING_TOTALS.findall(output):
        return sum(int(cargo or eslint) - int(duplicates or 0) for cargo, duplicates, eslint in totals)
    return len(_WARNING.findall(output))
