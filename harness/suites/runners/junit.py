"""Read JUnit XML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hmas.harness.process import Finished
from hmas.harness.sizes import size_text
from hmas.harness.suites.layout import join
from hmas.harness.suites.model import Outcome, TestResult
from hmas.harness.suites.runner import Results
from hmas.harness.text import MEGABYTE, decode, without_colours

if TYPE_CHECKING:
    from hmas.harness.suites.workspace import Workspace

LARGEST_REPORT = 64 * MEGABYTE

# XML forbids control characters, and many writers copy them from a test's output all the same.
_FORBIDDEN = re.compile(
    r"(?:&#27;|&#x1[bB];)\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:[12]?\d|3[01]|x[01]?[0-9a-fA-F]);"
)
_WHITE_SPACE = re.compile(r"&#(?:9|1[03]|x0?[9aAdD]);")
# GoogleTest and CTest give these, and no <skipped>.
_NOT_RUN = {"notrun", "disabled"}


def read_junit(pattern: str, finished: Finished, workspace: "Workspace") -> Results:
    from junitparser import JUnitXmlError

    reports = sorted(filter(Path.is_file, workspace.cwd.glob(pattern)))
    if not reports and finished.exit_status == 0:
        return _undecided(finished, f"it wrote no {pattern}")
    if too_large := [report.name for report in reports if report.stat().st_size > LARGEST_REPORT]:
        return _undecided(finished, f"{too_large[0]} is over the limit of {size_text(LARGEST_REPORT)}")
    results = Results(finished, stopped=None if reports else f"it wrote no {pattern}")
    of_other_kinds = []
    for report in reports:
        try:
            results.tests += _tests(report, workspace)
        except JUnitXmlError:
            of_other_kinds.append(report.name)  # A glob also finds coverage.xml.
        except (SyntaxError, ValueError, OSError, RecursionError) as error:
            results.stopped = f"{report.name} is not JUnit XML ({error})"
    if reports and len(of_other_kinds) == len(reports):
        return _undecided(finished, f"{of_other_kinds[0]} is XML, but not JUnit's: it has no <testsuite>")
    return results


def _undecided(finished: Finished, problem: str) -> Results:
    return Results(replace(finished, exit_status=None, problem=problem))


def xml_in(report: Path) -> bytes:
    """Without its declaration, whose encoding is often not the file's."""
    content = report.read_bytes()
    text = without_colours(decode(content) or content.decode(errors="replace"))
    text = _FORBIDDEN.sub(lambda found: found[0] if _WHITE_SPACE.fullmatch(found[0]) else "", text)
    return re.sub(r"\A\s*<\?xml[^>]*>", "", text).encode()


def _tests(report: Path, workspace: "Workspace") -> Iterator[TestResult]:
    from junitparser import JUnitXml, Skipped

    for suite in JUnitXml.fromstring(xml_in(report)):
        for case in suite:
            # junitparser has no attributes for what only some writers add.
            status, written_in = (case._elem.get(name, "") for name in ("status", "file"))
            problems = [result for result in case.result if not isinstance(result, Skipped)]
            is_skipped = case.result or status in _NOT_RUN
            outcome = Outcome.FAILED if problems else Outcome.SKIPPED if is_skipped else Outcome.PASSED
            message = "\n".join(
                filter(None, (text for result in case.result for text in (result.message, result.text)))
            )
            name, owner = case.name or "", case.classname or suite.name or ""
            spellings = (workspace.tidy(written_in), f"{owner.replace('.', '/')}.py")
            paths = (path for spelling in spellings for path in (join(workspace.folder, spelling), spelling))
            file = next((path for path in paths if path in workspace.tree), None)
            id = workspace.tidy("::".join(filter(None, (owner, name))))
            yield TestResult(id, name.partition("[")[0], outcome, file, message=workspace.tidy(message)[:4000])
