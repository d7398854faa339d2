"""`hmas schema`."""

import click

from hmas.harness.claims.typed import claims_schema
from hmas.harness.cli.output import print_json


@click.command(epilog="Example: hmas schema > claims.schema.json")
@click.option("--json", is_flag=True, expose_value=False, help="The output is JSON in any case.")
def schema() -> None:
    """Print the JSON Schema of the file that `hmas verify --claims` reads, with the kinds of every plugin."""
    print_json(claims_schema())
