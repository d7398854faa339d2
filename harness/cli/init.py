"""`hmas init`."""

import functools
from pathlib import Path
from typing import Any

import click

from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.config import PROJECT_FILE, parse_config
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import working_tree
from hmas.harness.plugins import registered
from hmas.harness.setup_steps import Edit, Printout, SetupStep
from hmas.harness.suites.discovery import find_suites
from hmas.harness.suites.template import first_configuration
from hmas.harness.text import MEGABYTE, read_text, write_whole

_STEPS: list[SetupStep] = [entry.load() for entry in registered("setup_steps").values()]


@click.command(params=[option for step in _STEPS for option in step.options], epilog="Example: hmas init --ci github")
@format_options()
def init(*, output_format: str, **options: Any) -> None:
    """Write an hmas.toml that lists the suites found here. One that exists is checked, and left as it is."""
    repository = Repository.require(Path.cwd())
    file = repository.root / PROJECT_FILE
    is_new = not file.exists()
    sections = {} if is_new else parse_config({str(file): read_text(file, what="configuration", limit=MEGABYTE)})
    suites = find_suites(working_tree(repository), settings=sections.get("suites"))
    planned = [each for step in _STEPS for each in _plan(step, repository, options)]
    edits = [each for each in planned if isinstance(each, Edit)]
    printouts = [each for each in planned if isinstance(each, Printout)]
    if is_new:
        write_whole(file, first_configuration(suites))
    for edit in edits:
        write_whole(repository.root / edit.path, edit.text)
    if output_format == "json":
        found = [{"name": suite.name, "command": suite.command, "folder": suite.folder} for suite in suites]
        written = [{"file": edit.path, "purpose": edit.purpose, "advice": edit.advice} for edit in edits]
        printed = {printout.key: printout.document for printout in printouts}
        print_json({"file": str(file), "created": is_new, "suites": found, "written": written, **printed})
        return
    say = functools.partial(click.echo, err=bool(printouts))
    say(f"Wrote {file}" if is_new else f"{file} is already there, and is valid.")
    for suite in suites:
        say(printable(f"  {suite.name}: {suite.command}"))
    for edit in edits:
        say("\n  ".join([f"Wrote {edit.path}: {edit.purpose}", *edit.advice]))
    for printout in printouts:
        click.echo(printout.text, nl=False)
    if not (suites or printouts):
        say(f"No test suite was found. Name one in {PROJECT_FILE}.")
    if written_now := [PROJECT_FILE] * is_new + [edit.path for edit in edits]:
        rules = [".hmas/"] * any(map(Path.is_file, repository.root.glob(".hmas/*/*")))
        say(printable(f"Next: commit {', '.join(written_now + rules)}, since a change is judged by its base's rules."))


def _plan(step: SetupStep, repository: Repository, options: dict[str, Any]) -> list[Edit | Printout]:
    return list(step.plan(repository, **{option.name: options[option.name] for option in step.options if option.name}))
