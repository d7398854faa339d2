"""`hmas beat`."""

import click

from hmas.harness.cli.output import format_options, print_json
from hmas.harness.monitoring.monitor import Monitor


@click.command(epilog="Example: ./export.sh && hmas beat nightly-export")
@click.argument("name")
@click.option("--key", metavar="ID", help="Pairs this beat with the one that an expectation waits for.")
@click.option("--fail", "error", metavar="MESSAGE", help="Record a failure instead, and log this error.")
@format_options()
def beat(*, name: str, key: str | None, error: str | None, output_format: str) -> None:
    """Record that NAME is alive, or has happened. It prints nothing, so that cron sends no mail."""
    with Monitor.open() as monitor:
        if error is None:
            monitor.beat(name, key=key)
        else:
            monitor.fail(name, error, key=key)
    if output_format == "json":
        print_json({"name": name, "event": "ok" if error is None else "fail"})
