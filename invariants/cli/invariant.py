"""`hmas invariant`."""

import dataclasses
import json
import re
import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from hmas.harness.approval.signers import signers_in
from hmas.harness.cli.output import format_options, personal_config, print_json, printable
from hmas.harness.gates import EXIT_STATUS, GateResult, GateStatus, conjunction
from hmas.invariants import editing, listing, tightening
from hmas.invariants.cli.add import add
from hmas.invariants.cli.session import open_project, running
from hmas.invariants.project import Project
from hmas.invariants.proof import proving
from hmas.invariants.reports.text import COLOURS, INDENT, labelled


@click.group(commands=[add], epilog="Example: hmas invariant prove no-eval --bad HEAD~1")
def invariant() -> None:
    """Add, prove, tighten and retire permanent checks. `hmas check` runs them."""


@invariant.command("list", epilog="Example: hmas invariant list --json")
@format_options()
def list_invariants(*, output_format: str) -> None:
    """List the invariants, each with its proof and its last result here."""
    summaries = listing.summaries(open_project())
    if output_format == "json":
        print_json({"invariants": summaries})
        return
    if not summaries:
        click.echo("There are no invariants. `hmas invariant add --help` shows how to add one.")
    rows = [(each["id"], each["kind"], each["proof"], _state(each), each["reason"]) for each in summaries]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo(printable("  ".join(map(str.ljust, row, widths)).rstrip()))


@invariant.command(epilog="Example: hmas invariant show no-eval")
@click.argument("id")
@format_options()
def show(*, id: str, output_format: str) -> None:
    """Print an invariant, the faults that prove it, and its latest results here."""
    found = listing.describe(open_project(), id)
    if output_format == "json":
        print_json(found)
        return
    facts = {key: found[key] for key in ("id", "file", "reason", "finding", "kind")} | found["check"]
    facts |= {"baseline": found["baseline"], "proof": found["proof"], "state": _state(found)}
    for key, value in facts.items():
        if value not in (None, ""):
            text = (
                value if isinstance(value, str) else ", ".join(value) if isinstance(value, list) else json.dumps(value)
            )
            click.echo(labelled(key, text))
    for fault in found["faults"]:
        click.echo("\n" + labelled("fault", " ".join(filter(None, ((fault["revision"] or "")[:7], fault["found"])))))
        _print_patch(fault["patch"] or fault["sql"])
    for index, past in enumerate(found["results"]):
        click.echo("\n" * (not index) + labelled(past["status"], past["at"][:19].replace("T", " ") + "Z"))


@invariant.command(epilog="Example: hmas invariant prove no-eval --bad HEAD~1")
@click.argument("id")
@click.option("--bad", metavar="REV", help="A revision that had the fault.")
@click.option(
    "--bad-patch",
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="FILE",
    help="A patch that plants the fault; for a query, SQL that plants rows in a copy.",
)
@click.option("--replace", is_flag=True, help="Forget the faults that are recorded. That loosens the invariant.")
@format_options()
def prove(*, id: str, bad_patch: Path | None, output_format: str, **options: Any) -> None:
    """Show that today's check fails where the fault is and passes here, and keep the fault with it.

    With no option, it is proven against its recorded faults, or else the code that `finding open --from` kept. Exits 1
    if it passes on both sides or fails here, and 3 if it breaks for another reason.
    """
    with running(open_project(inputs=[bad_patch]), fresh=True) as runner:
        attempt = proving.prove(runner, id, bad_patch=bad_patch, **options)
    if output_format == "json":
        print_json(dataclasses.asdict(attempt))
    else:
        verdict = "PROVEN" if attempt.status is GateStatus.PASS else "NOT PROVEN"
        click.echo(click.style(verdict, fg=COLOURS[attempt.status], bold=True) + printable(f"  {id}: {attempt.found}"))
        for label, seen in (("with fault", attempt.with_fault), ("here", attempt.here)):
            if seen:
                click.echo(labelled(label, seen))
        for line in attempt.evidence:
            click.echo(INDENT + printable(line))
        _print_patch(attempt.patch or "")
        for note in attempt.notes:
            click.echo(printable(f"Note: {note}"))
    sys.exit(EXIT_STATUS[attempt.status])


@invariant.command(epilog="Example: hmas invariant tighten coverage")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--base", metavar="REV", help="Where the edits to known violations start; by default, HEAD.")
@format_options()
def tighten(*, ids: tuple[str, ...], base: str | None, output_format: str) -> None:
    """Move limits to where the code is now, bring baselines up to date, and freeze new files. It never loosens."""
    with running(Project.open(base=base, config=personal_config())) as runner:
        done = tightening.tighten(runner, ids)
    if output_format == "json":
        print_json({"invariants": [dataclasses.asdict(each) for each in done]})
    else:
        labels = (
            "tightened" if each.changed else "unchanged" if each.status == "pass" else each.status for each in done
        )
        lines = (labelled(label, f"{each.id}: {each.found}") for label, each in zip(labels, done, strict=True))
        click.echo("\n".join(lines) or "No invariant has a limit, a baseline or frozen files.")
    sys.exit(EXIT_STATUS[conjunction(GateResult(each.status, "") for each in done).status] if done else 0)


@invariant.command(epilog='Example: hmas invariant retire old-api --reason "The endpoint is gone"')
@click.argument("id")
@click.option("--reason", default="", metavar="TEXT", help="Why, for whoever is to approve it.")
@format_options()
def retire(*, id: str, reason: str, output_format: str) -> None:
    """Take an invariant out of force. The gate accepts that only with approval."""
    project = open_project()
    editing.retire(project, id, reason=reason)
    _ask_for_approval(project, id, f"Retired {id}", output_format)


@invariant.command(
    epilog='Example: hmas invariant waive size --reason "Until the new bundler lands" --until 2027-03-01'
)
@click.argument("id")
@click.option("--reason", required=True, metavar="TEXT", help="Why, for whoever is to approve it.")
@click.option("--until", required=True, type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="Its last day, in UTC.")
@format_options()
def waive(*, id: str, reason: str, until: datetime, output_format: str) -> None:
    """Let an invariant fail until a date. The gate accepts that only with approval."""
    project = open_project()
    editing.waive(project, id, reason=reason, until=until.date())
    _ask_for_approval(project, id, f"Waived {id} until {until.date()}", output_format)


def _ask_for_approval(project: Project, id: str, done: str, output_format: str) -> None:
    if output_format == "json":
        print_json(listing.describe(open_project(), id))
    elif signers := signers_in(project.change.before):
        click.echo(printable(f"{done}. `hmas check --base` fails until {' or '.join(signers)} runs: hmas sign {id}"))
    else:
        click.echo(f"{done}. No signers are listed, so `hmas check --base` fails without --allow-loosening.")


def _state(summary: dict[str, Any]) -> str:
    if summary["retired"]:
        return "retired"
    last = summary["last_result"]
    states = ["never run" if not last else last["status"] + ("" if last["current"] else " (on other code)")]
    states += ["local"] * summary["local"] + [f"waived until {summary['waived_until']}"] * bool(summary["waived_until"])
    return ", ".join(states)


def _print_patch(patch: str, *, most: int = 40) -> None:
    # Only the `diff` line names a file that is binary or empty.
    lines = re.sub(r"(?m)^diff --git .*\n(?=(?:(?:index|old|new|deleted) .*\n)*--- )", "", patch).splitlines()
    for line in lines[:most]:
        click.echo(INDENT + click.style(printable(line.expandtabs()), fg={"+": "red", "-": "green"}.get(line[:1])))
    if len(lines) > most:
        click.echo(f"{INDENT}and {len(lines) - most} more lines")
