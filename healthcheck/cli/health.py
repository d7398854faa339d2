"""`hmas health`."""

import sys

import click

from hmas.harness.cli.output import format_options, personal_config, print_json
from hmas.harness.cli.progress import progress_line
from hmas.harness.plugins import registered
from hmas.healthcheck.examination import begin, examine
from hmas.healthcheck.printout import printout
from hmas.healthcheck.settings import SMALLEST_BUDGET, thresholds

_EXAMPLES = """\b
Examples:
  hmas health
  hmas health --refresh --json
  hmas health --format prometheus > hmas.prom
"""


@click.command(epilog=_EXAMPLES)
@click.option("--refresh", is_flag=True, help="First run the probes, the invariants and the gates' planted inputs.")
@click.option("--budget", type=click.IntRange(SMALLEST_BUDGET), metavar="N", help="The most characters of text.")
@format_options("prometheus")
def health(*, refresh: bool, budget: int | None, output_format: str) -> None:
    """Print what is broken or missing, worst first, each with the command that shows or mends it.

    It reads the record and runs nothing. Exits 1 if a fact is an error; warnings leave it 0.
    """
    site = begin(config=personal_config())
    with progress_line() as progress:
        found = examine(site, refresh=registered("health_facts") if refresh else (), progress=progress)
    if output_format == "json":
        print_json(found.to_json())
    elif output_format == "prometheus":
        from hmas.healthcheck.prometheus import exposition

        click.echo(exposition(found, project=site.worktree))
    else:
        click.echo(_coloured(printout(found, budget=budget or thresholds(site).budget)))
    sys.exit(found.exit_status)


def _coloured(text: str) -> str:
    for word, colour in (("error", "red"), ("warning", "yellow")):
        text = text.replace(f"\n{word} ", f"\n{click.style(word, fg=colour)} ")
    return text
