"""`hmas runbook`."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hmas.batteries.cli.options import no_sandbox_option
from hmas.crucible.cli.steps import print_step, print_verdict
from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import format_options, print_json, quote, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import InputError
from hmas.harness.gates import EXIT_STATUS, GateStatus
from hmas.harness.redaction import Redactor
from hmas.harness.text import plural

if TYPE_CHECKING:
    from hmas.crucible.runbooks.rehearsal import Rehearsal


@click.group(epilog="Example: hmas runbook check maintenance")
def runbook() -> None:
    """List, make, check and run procedures whose steps have fixed checks."""


@runbook.command("list", epilog="Example: hmas runbook list --json")
@format_options()
def list_runbooks(*, output_format: str) -> None:
    """List the runbooks in .hmas/runbooks, and those that HMAS ships."""
    from hmas.crucible.runbooks.shelf import runbook_files

    listed = [_listed(name, file) for name, file in runbook_files(Path.cwd()).items()]
    if output_format == "json":
        print_json({"runbooks": listed})
        return
    rows = ([each["name"], each["steps"], "HMAS" if each["shipped"] else "project", each["title"]] for each in listed)
    print_columns(("Runbook", "Steps", "From", "Title"), rows, right={1})
    for problem in filter(None, (each["problem"] for each in listed)):
        warn(problem)


@runbook.command(epilog="Example: hmas runbook show maintenance")
@click.argument("name", metavar="RUNBOOK")
@format_options()
def show(*, name: str, output_format: str) -> None:
    """Print a runbook. With --json, print its steps as they were read."""
    from hmas.crucible.runbooks.reading import text_of
    from hmas.crucible.runbooks.shelf import find_runbook

    found = find_runbook(name)
    if output_format == "json":
        print_json(asdict(found) | {"file": str(found.file)})
    else:
        quote(text_of(found.file), margin="")


@runbook.command(epilog="Example: hmas runbook new release")
@click.argument("name")
@format_options()
def new(*, name: str, output_format: str) -> None:
    """Write .hmas/runbooks/NAME.md, with two steps as examples."""
    from hmas.crucible.runbooks.shelf import new_runbook

    file = new_runbook(name, Path.cwd())
    if output_format == "json":
        print_json({"runbook": file.stem, "file": str(file)})
    else:
        click.echo(f"Wrote {click.format_filename(file)}")
        click.echo(f"Replace the examples with your own steps, then run: hmas runbook check {shlex.quote(name)}")


@runbook.command(epilog="Example: hmas runbook check silent-component")
@click.argument("name", metavar="RUNBOOK")
@no_sandbox_option
@format_options()
def check(*, name: str, no_sandbox: bool, output_format: str) -> None:
    """Show that each step's check fails before its reference command, and passes after it.

    RUNBOOK is a name or a file. It is followed in a scratch project. Exits 1 if a step does not do so, and 3 if one has
    no reference command.
    """
    from hmas.crucible.runbooks.rehearsal import check_runbook
    from hmas.crucible.runbooks.shelf import find_runbook

    with progress_line() as progress:
        checked = check_runbook(find_runbook(name), sandbox=not no_sandbox, progress=progress)
    _report(checked, output_format, "proven", shows_commands=False)


@runbook.command(epilog="Example: hmas runbook run maintenance --here")
@click.argument("name", metavar="RUNBOOK")
@click.option("--here", is_flag=True, help="For real: in this project, with no sandbox and no set-ups.")
@no_sandbox_option
@format_options()
def run(*, name: str, here: bool, no_sandbox: bool, output_format: str) -> None:
    """Run the reference commands and their checks, with no model, up to the first step that fails.

    Without --here, they run in a scratch project.
    """
    from hmas.crucible.runbooks.rehearsal import run_runbook
    from hmas.crucible.runbooks.shelf import find_runbook

    with progress_line() as progress:
        done = run_runbook(find_runbook(name), here=here, sandbox=not no_sandbox, progress=progress)
    _report(done, output_format, "done in this project" if here else "done in a scratch project", shows_commands=True)


def _listed(name: str, file: Path) -> dict[str, Any]:
    from hmas.crucible.runbooks.reading import read_runbook
    from hmas.crucible.runbooks.shelf import SHIPPED

    known = {"name": name, "file": str(file), "shipped": file.parent == SHIPPED}
    try:
        read = read_runbook(file)
    except InputError as error:
        return known | {"title": None, "steps": None, "problem": str(error)}
    return known | {"title": read.title, "steps": len(read.steps), "problem": None}


def _report(rehearsal: "Rehearsal", output_format: str, how: str, *, shows_commands: bool) -> None:
    document = Redactor(Path.cwd()).document(asdict(rehearsal))
    if output_format == "json":
        print_json(document)
        sys.exit(EXIT_STATUS[rehearsal.verdict])
    passed = sum(step.status is GateStatus.PASS for step in rehearsal.steps)
    print_verdict(rehearsal.verdict, f"{rehearsal.runbook}: {passed} of {plural(len(rehearsal.steps), 'step')} {how}")
    for step in document["steps"]:
        details = [] if step["status"] == GateStatus.PASS else [step["found"]]
        if step["command"] and (shows_commands or details):
            details = [f"$ {step['command']}", step["result"].removeprefix("Exit status 0.").strip(), *details]
        print_step(step["status"], step["number"], step["title"], [*details, *step["evidence"]])
    sys.exit(EXIT_STATUS[rehearsal.verdict])
