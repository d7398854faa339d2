"""Exchange files with the probes."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hmas.harness.process import Finished
from hmas.harness.suites.model import Outcome, TestResult
from hmas.harness.suites.runner import Results

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

STOPPED = "the run stopped before its end"


def json_lines(file: Path) -> Iterator[dict[str, Any]]:
    """A crash may leave no file, or half a line."""
    for line in file.read_bytes().splitlines() if file.exists() else ():
        with contextlib.suppress(ValueError):
            yield json.loads(line)


def python_probe_environment(workspace: "Workspace", files: Sequence[str]) -> dict[str, str]:
    wanted = workspace.scratch / "files.json"
    wanted.write_text(json.dumps([str(workspace.snapshot.root / file) for file in files]))
    return {"HMAS_FILES": str(wanted), "HMAS_RESULTS": str(workspace.scratch / "results.jsonl")}


def python_results(workspace: "Workspace", finished: Finished) -> Results:
    results = Results(finished, stopped=STOPPED)
    tests: dict[str, TestResult] = {}
    for record in json_lines(workspace.scratch / "results.jsonl"):
        if record["outcome"] in {"begin", "end"}:
            results.stopped = STOPPED if record["outcome"] == "begin" else None
            continue
        file, message = workspace.tidy(record["file"]), workspace.tidy(record["message"])
        if record["outcome"] == "unloadable":
            results.unloadable[file] = message
            continue
        id = "::".join(filter(None, (file, workspace.tidy(record["test"]))))
        name = id.partition("[")[0].rpartition("::")[2]
        # Set-up, subtests and tear-down each report, and the first failure among them is the test's.
        if id not in tests or tests[id].outcome is not Outcome.FAILED:
            tests[id] = TestResult(id, name, Outcome(record["outcome"]), file or None, message=message)
    results.tests = list(tests.values())
    if finished.exit_status == 5 and not results.stopped:  # Both runners' status for "no tests".
        results.finished = replace(finished, exit_status=0)
    return results
