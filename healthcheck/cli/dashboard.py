"""`hmas dashboard`."""

import contextlib
import json
from dataclasses import asdict
from pathlib import Path

import click

from hmas.harness.cli.output import format_options, personal_config, print_json, printable, say, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import Exit
from hmas.harness.text import plural


@click.command(epilog="Example: hmas dashboard --export public/")
@click.option("--port", type=click.IntRange(0, 65535), default=8643, show_default=True, help="0 picks a free one.")
@click.option("--export", "folder", type=click.Path(file_okay=False), metavar="DIR", help="Write static pages.")
@click.option(
    "--limit",
    "most",
    type=click.IntRange(1),
    default=2000,
    show_default=True,
    metavar="N",
    help="Pages to export. The menu's always are.",
)
@format_options()
def dashboard(*, port: int, folder: str | None, most: int, output_format: str) -> None:
    """Serve a read-only view of the store on loopback, or write it as static pages.

    An export exits 3 if a page could not be made.
    """
    from hmas.healthcheck.dashboard.exporting import export
    from hmas.healthcheck.dashboard.server import Dashboard
    from hmas.healthcheck.examination import begin, outside_a_repository

    if folder == "":
        raise click.BadParameter("the name is empty.", param_hint="--export")
    config = personal_config()
    site = begin(config=config)
    if note := outside_a_repository(site):
        warn(printable(note))
    if folder is None:
        with Dashboard(lambda: begin(config=config), port) as server, contextlib.suppress(KeyboardInterrupt):
            click.echo(json.dumps({"url": server.url}) if output_format == "json" else f"Serving at {server.url}")
            server.serve_forever()
        return
    with progress_line() as progress:
        done = export(site, Path(folder), most=most, progress=progress)
    for problem in done.problems:
        warn(printable(problem))
    if output_format == "json":
        print_json(asdict(done))
    else:
        say(f"Wrote {plural(done.pages, 'page')}. Open {done.index}")
        say(
            *[f"The limit left {plural(done.left_out, 'link')} as plain text; --limit raises it."] * bool(done.left_out)
        )
    click.get_current_context().exit(Exit.UNDECIDED if done.problems else Exit.HOLDS)
