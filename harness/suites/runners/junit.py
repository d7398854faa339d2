"""Read JUnit XML."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hmas.harness.process import Finished
from hmas.harness.suites.layout import join
from hmas.harness.suites.model import Outcome, TestResult
from hmas.harness.suites.runner import Results

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace


def read_junit(pattern: str, finished: Finished, workspace: "Workspace") -> Results:
    from junitparser import JUnitXmlError

    reports = sorted(workspace.cwd.glob(pattern))
    if not reports and finished.exit_status == 0:
        return Results(replace(finished, exit_status=None, problem=f"it wrote no {pattern}"))
    results = Results(finished, stopped=None if reports else f"it wrote no {pattern}")
    for report in reports:
        try:
            results.tests += _tests(report, workspace)
        except (JUnitXmlError, SyntaxError, ValueError, OSError) as error:
            results.stopped = f"{report.name} is not JUnit XML ({error})"
    return results


def _tests(report: Path, workspace: "Workspace") -> Iterator[TestResult]:
    from junitparser import JUnitXml, Skipped

    for suite in JUnitXml.fromfile(str(report)):
        for case in suite:
            problems = [result for result in case.result if not isinstance(result, Skipped)]
            outcome = Outcome.FAILED if problems else Outcome.SKIPPED if case.result else Outcome.PASSED
            message = "\n".join(
                filter(None, (text for result in case.result for text in (result.message, result.text)))
            )
            name, owner = case.name or "", case.classname or suite.name or ""
            # junitparser has no attribute for the file, which several writers add.
            spellings = (workspace.tidy(case._elem.get("file", "")), f"{owner.replace('.', '/')}.py")
            paths = (path for spelling in spellings for path in (join(workspace.folder, spelling), spelling))
            file = next((path for path in paths if path in workspace.tree), None)
            id = workspace.tidy("::".join(filter(None, (owner, name))))
            yield TestResult(id, name.partition("[")[0], outcome, file, message=workspace.tidy(message)[:4000])
