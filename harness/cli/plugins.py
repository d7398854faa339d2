"""`hmas plugins`."""

import dataclasses

import click

from hmas.harness.cli.output import format_options, print_json
from hmas.harness.plugins import KINDS, registered


@click.command(epilog="Example: hmas plugins --json")
@format_options()
def plugins(*, output_format: str) -> None:
    """List what the installed plugins provide, built-in ones included."""
    if output_format == "json":
        print_json({kind: [dataclasses.asdict(entry) for entry in registered(kind).values()] for kind in KINDS})
        return
    formatter = click.get_current_context().make_formatter()
    for kind in filter(registered, KINDS):
        with formatter.section(kind.replace("_", " ").capitalize()):
            formatter.write_dl([(name, f"{entry.help} [{entry.plugin}]") for name, entry in registered(kind).items()])
    click.echo(formatter.getvalue(), nl=False)
