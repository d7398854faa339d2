"""`hmas check`."""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from hmas.harness.cli.output import format_options, personal_config, print_json, printable, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import HmasError
from hmas.harness.gates import EXIT_STATUS
from hmas.harness.text import write_whole
from hmas.invariants import gate
from hmas.invariants.results import CheckReport

_FILE = click.Path(path_type=Path, dir_okay=False)

_EXAMPLES = """\b
Examples:
  hmas check
  hmas check --base origin/main --fresh --junit invariants.xml
"""


@click.command(epilog=_EXAMPLES)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--base", metavar="REV", help="Judge the change by the rules where it left this revision.")
@click.option("--fresh", is_flag=True, help="Use no cached result.")
@click.option("--sandbox", is_flag=True, help="Run the project's code without the network, your files or your keys.")
@click.option("--local", is_flag=True, help="Run the invariants that are marked local too.")
@click.option("--allow-loosening", is_flag=True, help="Let a loosening through, if the base lists no signers.")
@click.option("-j", "--jobs", type=click.IntRange(1, 1024), metavar="N", help="How many checks may run at once.")
@click.option("--junit", type=_FILE, metavar="FILE", help="Also write JUnit XML.")
@click.option("--sarif", type=_FILE, metavar="FILE", help="Also write SARIF.")
@format_options("junit", "sarif", "github", "markdown")
def check(*, ids: tuple[str, ...], junit: Path | None, sarif: Path | None, output_format: str, **options: Any) -> None:
    """Run every invariant, or those named. With --base, also refuse a change that loosens one.

    Exits 0 if all hold, 1 if one fails or was loosened, and 3 if one could not be decided.
    """
    with _errors_for_github() if output_format == "github" else contextlib.nullcontext(), progress_line() as progress:
        report = gate.check(ids, config=personal_config(), progress=progress, **options)
    if output_format == "json":
        print_json(report.to_json())
    elif output_format == "github":
        _tell_github(report)
    else:
        click.echo(_rendered(report, output_format))
    for form, file in (("junit", junit), ("sarif", sarif)):
        if file:
            write_whole(file, _rendered(report, form) + "\n")
    _record_outcomes(report)
    sys.exit(EXIT_STATUS[report.verdict])


def _record_outcomes(report: CheckReport) -> None:
    collected = gate.record_regressions(report, Path.cwd())
    if collected is None:
        return
    for outcome in collected.recorded:
        click.echo(printable(f"Scoreboard: {outcome.subject} {outcome.result}: {outcome.note}."), err=True)
    for problem in collected.problems:
        warn(printable(problem))


def _rendered(report: CheckReport, form: str) -> str:
    text: str = importlib.import_module(f"hmas.invariants.reports.{form}").render(report)
    return text.rstrip("\n")


def _tell_github(report: CheckReport) -> None:
    from hmas.invariants.reports.github import as_plain_text

    click.echo(as_plain_text(_rendered(report, "text")) + _rendered(report, "github"))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("a", encoding="utf-8") as file:
                file.write(_rendered(report, "markdown") + "\n")
        except OSError as error:
            warn(f"{summary}: cannot write the job's summary: {error.strerror}.")


@contextlib.contextmanager
def _errors_for_github() -> Iterator[None]:
    """An error quotes the change's own files and keys, so it must not reach the log bare."""
    try:
        yield
    except HmasError as error:
        from hmas.harness.redaction import Redactor
        from hmas.invariants.reports.github import render_error

        click.echo(render_error(Redactor().text(str(error))), nl=False)
        sys.exit(error.exit_status)
