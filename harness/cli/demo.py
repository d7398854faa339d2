"""`hmas demo`."""

import click

from hmas.harness.cli.output import format_options, print_json
from hmas.harness.cli.rendering import print_verification
from hmas.harness.errors import Exit
from hmas.harness.ladder.demo import run_demo
from hmas.harness.ladder.verification import Verdict


@click.command(epilog="Example: hmas demo")
@format_options()
def demo(*, output_format: str) -> None:
    """Build a scratch repository with a half-made fix, and check a false and a true report of it."""
    false, true = run_demo()
    if output_format == "json":
        print_json({"false_report": false.to_json(), "true_report": true.to_json()})
    else:
        click.echo("An agent was asked to fix a leap-year rule. Its change mends one test and breaks another.")
        for title, verification in (("A false report", false), ("A true report", true)):
            click.echo(f"\n{click.style(title, bold=True)}, verdict {verification.verdict}:\n> {verification.report}\n")
            print_verification(verification, "text")
        click.echo('\nNow in your own project:  echo "Done, all tests pass" | hmas verify -')
    if (false.verdict, true.verdict) != (Verdict.REFUTED, Verdict.VERIFIED):
        click.get_current_context().exit(Exit.UNDECIDED)
