"""`hmas battery new`."""

import shlex
from pathlib import Path

import click

from hmas.harness.cli.output import format_options, print_json


@click.command(epilog="Example: hmas battery new support-replies")
@click.argument("folder", metavar="NAME", type=click.Path(path_type=Path))
@format_options()
def new(folder: Path, *, output_format: str) -> None:
    """Start a battery in a new folder, with examples of text tasks and of a repository task."""
    from hmas.batteries.scaffold import new_battery

    files = new_battery(folder)
    if output_format == "json":
        print_json({"battery": str(folder), "files": files})
    else:
        click.echo(f"Wrote {', '.join(files)} in {folder}.")
        click.echo(f"Replace the examples with your own tasks, then run: hmas battery check {shlex.quote(str(folder))}")
