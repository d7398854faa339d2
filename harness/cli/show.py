"""`hmas show`."""

import click

from hmas.harness.cli.output import format_options, print_json
from hmas.harness.cli.rendering import print_verification
from hmas.harness.ladder import history
from hmas.harness.store.location import store_here


@click.command(epilog="Example: hmas show 12 --format markdown")
@click.argument("id", type=click.IntRange(1, 2**63 - 1), required=False)
@format_options("markdown")
def show(*, id: int | None, output_format: str) -> None:
    """Print verification ID again, or the latest. With --json, the result of each test is there too."""
    verification, tests = history.recall(store_here(), id)
    if output_format == "json":
        print_json(verification.to_json() | {"tests": tests})
    else:
        print_verification(verification, output_format)
