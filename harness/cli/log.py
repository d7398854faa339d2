"""`hmas log`."""

import dataclasses

import click

from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.cli.rendering import COLOURS
from hmas.harness.ladder import history
from hmas.harness.ladder.verification import Verdict
from hmas.harness.store.location import store_here


@click.command(epilog="Example: hmas log --verdict refuted -n 5")
@click.option("-n", "--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, help="How many to list.")
@click.option("--verdict", type=click.Choice([verdict.value for verdict in Verdict]), help="Only these.")
@format_options()
def log(*, limit: int, verdict: str | None, output_format: str) -> None:
    """List past verifications, newest first."""
    entries = history.recent(store_here(), limit=limit, verdict=verdict)
    if output_format == "json":
        print_json({"verifications": [dataclasses.asdict(entry) for entry in entries]})
        return
    if not entries:
        click.echo("No verifications are recorded here. `hmas verify REPORT` makes one.")
    for entry in entries:
        when = entry.at[:16].replace("T", " ")
        outcome = click.style(f"{entry.verdict:10}", fg=COLOURS.get(entry.verdict))
        summary = "(details removed)" if entry.summary is None else entry.summary[:70]
        author = f"  [{entry.author}]" if entry.author else ""
        click.echo(f"{entry.id:>4}  {when}Z  {outcome}  {printable(summary + author)}")
