"""`hmas finding`."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

import click

from hmas.harness.cli.output import format_options, print_json, printable, warn
from hmas.harness.gates import EXIT_STATUS, GateStatus
from hmas.harness.text import plural
from hmas.invariants import editing
from hmas.invariants.cli.session import open_project, running
from hmas.invariants.findings import lifecycle
from hmas.invariants.findings.drafting import draft_from
from hmas.invariants.findings.model import read_findings
from hmas.invariants.findings.standing import Standing, State
from hmas.invariants.layout import INVARIANTS, file_of
from hmas.invariants.proof.refuted_work import keep_judged
from hmas.invariants.reports.text import INDENT, labelled

_COLOURS = {State.REGRESSED: "red", State.OPEN: "yellow", State.DRAFT: "cyan", State.CLOSED: "green"}

_no_run_option = click.option("--no-run", is_flag=True, help="Go by the invariants' last recorded results.")


@click.group(epilog='Example: hmas finding open F1 --title "The mean is floored"')
def finding() -> None:
    """Track a fault until a proven invariant guards against it. To withdraw a finding, delete its file."""


@finding.command("open", epilog='Example: hmas finding open F1 --title "The mean is floored" --accept "make test"')
@click.argument("id", required=False)
@click.option("--title", metavar="TEXT", help="What is wrong, in one line.")
@click.option("--details", metavar="TEXT", help="Anything more.")
@click.option("--accept", metavar="CMD", help="A command that must succeed before it can be closed.")
@click.option("--model-free", is_flag=True, help="Only an invariant that needs no model can close it.")
@click.option("--from", "receipt", metavar="RECEIPT", help="A refuted verification: its number, head or JSON file.")
@format_options()
def open_finding(
    *,
    id: str | None,
    title: str | None,
    details: str | None,
    accept: str | None,
    model_free: bool,
    receipt: str | None,
    output_format: str,
) -> None:
    """Write the finding .hmas/findings/ID.toml. With --from, write its invariant too, and keep the faulty code."""
    if receipt is None and (id is None or title is None):
        raise click.UsageError("Give an ID and --title, or start from a refuted verification with --from.")
    project = open_project()
    draft = None if receipt is None else draft_from(project, receipt)
    number = draft.receipt.id if draft else None
    opened = lifecycle.open_finding(
        project,
        id if id is not None else f"receipt-{number}",
        title=title or (draft.title if draft else ""),
        accept=accept,
        model_free=model_free,
        details=details or (draft.details if draft else None),
        source=f"verification {number}" if draft else None,
        verification=number,
    )
    drafted = None
    with running(project) as runner:
        doubt = keep_judged(runner.history, project, draft.receipt) if draft else None
        if draft and draft.invariant and file_of(INVARIANTS, opened.id) not in project.tree:
            drafted = editing.add(runner, opened.id, draft.invariant | {"reason": opened.title, "finding": opened.id})
    if doubt:
        warn(f"{doubt} `hmas invariant prove` may need --bad REV or --bad-patch FILE.")
    if output_format == "json":
        print_json(_as_json(Standing(opened, State.OPEN)) | {"drafted": drafted and drafted.file})
        return
    click.echo(f"Wrote {opened.file}")
    if drafted:
        click.echo(printable(f"Wrote {drafted.file}: {drafted.kind}, {_values(drafted.check.keys())}"))
        click.echo(f"Next: mend the fault, then hmas invariant prove {opened.id}")
    else:
        click.echo(f"{'No invariant follows from it. ' * bool(draft)}Next, add a check that fails on the fault:")
        click.echo(f"  hmas invariant add {opened.id} --command CMD    # or --pytest, --forbid and others: see --help")
        click.echo(f"To withdraw the finding, delete {opened.file}.")


@finding.command("list", epilog="Example: hmas finding list --json")
@_no_run_option
@format_options()
def list_findings(*, no_run: bool, output_format: str) -> None:
    """List the findings, worst first. A closed one whose invariant is red has regressed."""
    project = open_project()
    with running(project) as runner:
        standings = lifecycle.standings(runner, read_findings(project.tree).values(), run=not no_run)
    if output_format == "json":
        print_json({"findings": list(map(_as_json, standings))})
    else:
        click.echo("\n".join(map(_line, standings)) or "There are no findings. `hmas finding open` makes one.")


@finding.command(epilog="Example: hmas finding show F1")
@click.argument("id")
@_no_run_option
@format_options()
def show(*, id: str, no_run: bool, output_format: str) -> None:
    """Print a finding, and how it stands."""
    project = open_project()
    with running(project) as runner:
        (standing,) = lifecycle.standings(runner, [lifecycle.finding_named(project, id)], run=not no_run)
    found = _as_json(standing)
    if output_format == "json":
        print_json(found)
        return
    click.echo(_line(standing))
    for key in ("file", "opened", "source", "accept", "invariant"):
        if found[key]:
            click.echo(labelled(key, found[key]))
    for line in (found["details"] or "").splitlines():
        click.echo(INDENT + printable(line))


@finding.command("accept", epilog="Example: hmas finding accept no-text-timeout-5d1c09ab")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@format_options()
def accept_drafts(*, ids: tuple[str, ...], output_format: str) -> None:
    """Make open findings of drafts that `hmas audit` wrote. To turn one down, delete its file."""
    accepted = [Standing(each, State.OPEN) for each in lifecycle.accept_drafts(open_project(), ids)]
    if output_format == "json":
        print_json({"findings": list(map(_as_json, accepted))})
    else:
        click.echo("\n".join(map(_line, accepted)))


@finding.command(epilog="Example: hmas finding close F1 --invariant mean-is-exact")
@click.argument("id")
@click.option("--invariant", metavar="ID", help="The invariant that guards it. By default, the one that answers it.")
@format_options()
def close(*, id: str, invariant: str | None, output_format: str) -> None:
    """Close a finding. Exits 1 unless the invariant is proven and green, and the finding's own command succeeds."""
    with running(open_project(), fresh=True) as runner:
        result = lifecycle.close_finding(runner, id, invariant)
    is_closed = result.status is GateStatus.PASS
    found = runner.project.redactor.document(
        {"found": result.reason, "evidence": result.evidence, "command": result.command}
    )
    if output_format == "json":
        print_json({"id": id, "closed": is_closed, **found})
    else:
        click.echo(printable(f"{'Closed' if is_closed else 'Not closed:'} {id}: {found['found']}"))
        for line in (*found["evidence"], *[f"$ {found['command']}"] * bool(result.command)):
            click.echo("  " + printable(line))
    sys.exit(EXIT_STATUS[result.status])


@finding.command("import", epilog="Example: hmas finding import review.md")
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@format_options()
def import_findings(*, file: Path, output_format: str) -> None:
    """Open a finding for each result in a SARIF FILE, or each unchecked task in a Markdown one. It can be repeated."""
    opened, known = lifecycle.import_findings(open_project(), file)
    if output_format == "json":
        print_json({"opened": opened, "known": known})
    else:
        click.echo("\n  ".join([f"Opened {plural(len(opened), 'finding')}; {len(known)} known already.", *opened]))


def _as_json(standing: Standing) -> dict[str, Any]:
    return dataclasses.asdict(standing.listed())


def _line(standing: Standing) -> str:
    text = f"{standing.finding.id}: {standing.finding.title}" + (f"  ({standing.found})" if standing.found else "")
    return labelled(standing.state, text, colour=_COLOURS[standing.state])


def _values(keys: dict[str, Any]) -> str:
    return ", ".join(" ".join(value) if isinstance(value, tuple) else str(value) for value in keys.values())
