"""`hmas init`."""

from pathlib import Path

import click

from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.config import PROJECT_FILE, parse_config
from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import working_tree
from hmas.harness.suites.discovery import find_suites
from hmas.harness.suites.template import first_configuration
from hmas.harness.text import MEGABYTE, read_text


@click.command(epilog="Example: hmas init")
@format_options()
def init(*, output_format: str) -> None:
    """Write an hmas.toml that lists the suites found here. One that exists is checked, and left as it is."""
    repository = Repository.find(Path.cwd())
    if repository is None:
        raise InputError(f"{Path.cwd()} is not in a git repository. Run `git init` first.")
    file = repository.root / PROJECT_FILE
    is_new = not file.exists()
    sections = {} if is_new else parse_config({str(file): read_text(file, what="configuration", limit=MEGABYTE)})
    suites = find_suites(working_tree(repository), settings=sections.get("suites"))
    if is_new:
        file.write_text(first_configuration(suites))
    if output_format == "json":
        found = [{"name": suite.name, "command": suite.command, "folder": suite.folder} for suite in suites]
        print_json({"file": str(file), "created": is_new, "suites": found})
        return
    click.echo(f"Wrote {file}" if is_new else f"{file} is already there, and is valid.")
    for suite in suites:
        click.echo(printable(f"  {suite.name}: {suite.command}"))
    click.echo("Next: hmas verify REPORT" if suites else f"No test suite was found. Name one in {PROJECT_FILE}.")
