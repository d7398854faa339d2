"""`hmas verify`."""

import sys
from pathlib import Path
from typing import Any

import click

from hmas.harness.cli.output import format_options, personal_config
from hmas.harness.cli.progress import progress_line
from hmas.harness.cli.rendering import print_verification
from hmas.harness.durations import parse_seconds
from hmas.harness.ladder import verify as ladder
from hmas.harness.suites.settings import DEFAULT_TIMEOUT

_FILE = click.Path(path_type=Path, allow_dash=True)

_EXAMPLES = """\b
Examples:
  hmas verify report.md --base main
  echo "Done, all 42 tests pass" | hmas verify -
  hmas verify --commit HEAD --no-run
  hmas verify report.md --sandbox
  hmas verify report.md --rungs 0,1
  hmas verify --transcript session.jsonl --json
"""


def _rungs(context: click.Context, option: click.Parameter, value: str | None) -> list[int] | None:
    try:
        return None if value is None else [int(rung) for rung in value.split(",")]
    except ValueError:
        raise click.BadParameter("expected numbers separated by commas, such as 0,1,2") from None


@click.command(epilog=_EXAMPLES)
@click.argument("report", required=False, type=_FILE)
@click.option("--base", metavar="REV", help="Where the change starts. By default it is chosen, and printed.")
@click.option("--commit", metavar="SHA", help="Judge this commit; its message is the report unless one is given.")
@click.option("--transcript", type=_FILE, metavar="FILE", help="A Claude Code, Codex or ATIF transcript.")
@click.option("--claims", type=_FILE, metavar="FILE", help="Typed claims as JSON; see `hmas schema`.")
@click.option("--artifact", "artifacts", type=_FILE, multiple=True, help="A file or folder of evidence. Repeatable.")
@click.option("--author", metavar="NAME", help="Who did the work. By default, from the transcript or trailers.")
@click.option("--task", metavar="TEXT", help="What was asked for, for the receipt.")
@click.option("--no-run", is_flag=True, help="Run none of the project's code.")
@click.option("--sandbox", is_flag=True, help="Run the project's code without the network, your files or your keys.")
@click.option(
    "--rungs",
    callback=_rungs,
    metavar="LIST",
    help="Of 0 (fixed checks), 1 (skeptic), 2 (panel) and 3 (scoreboard). By default, those that are configured.",
)
@click.option("--strict", is_flag=True, help="Count unchecked claims as unverified, unless the skeptic supports them.")
@click.option(
    "--timeout",
    type=parse_seconds,
    default=DEFAULT_TIMEOUT,
    metavar="DURATION",
    help=f"Limit for each run whose suite sets none: 90, or 20m (default {DEFAULT_TIMEOUT:g}).",
)
@format_options("markdown")
def verify(*, report: Path | None, no_run: bool, output_format: str, **options: Any) -> None:
    """Check REPORT (a file, or - for standard input) against the change, the tests and the files.

    Exits 0 if it is verified or claims nothing, 1 if it is refuted, and 3 if it could not be verified.
    """
    with progress_line() as progress:
        result = ladder.verify(report, run=not no_run, config=personal_config(), progress=progress, **options)
    print_verification(result, output_format)
    sys.exit(result.verdict.exit_status)
