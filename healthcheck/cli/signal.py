"""`hmas signal`."""

import re

import click

from hmas.harness.cli.output import format_options, print_json
from hmas.harness.monitoring.monitor import Monitor


# A negative number looks like an option.
@click.command(epilog="Example: hmas signal regime risk-off", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
@format_options()
def signal(*, name: str, value: str, output_format: str) -> None:
    """Record the VALUE of the signal NAME: a number or a word. It prints nothing."""
    if re.match(r"--[a-z]", value):
        raise click.NoSuchOption(value)
    with Monitor.open() as monitor:
        monitor.signal(name, value)
    if output_format == "json":
        print_json({"name": name})
