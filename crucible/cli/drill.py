"""`hmas drill`."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click

from hmas.batteries.cli.options import no_sandbox_option
from hmas.crucible.cli.steps import print_details, print_step, print_verdict
from hmas.crucible.drills.model import ClosingReport, Drill, DrilledStep, Gap
from hmas.harness.claims.model import Status
from hmas.harness.cli.columns import minute, print_columns
from hmas.harness.cli.output import format_options, personal_config, print_json, printable
from hmas.harness.cli.progress import progress_line
from hmas.harness.gates import EXIT_STATUS, GateStatus
from hmas.harness.store.location import store_here
from hmas.harness.text import plural, shortened

_EXAMPLE = "Example: hmas drill run maintenance --operator hf:HuggingFaceTB/SmolLM2-360M-Instruct --guided"
_LARGEST_NUMBER = 2**62


@click.group(epilog=_EXAMPLE)
def drill() -> None:
    """Find out where a weak model cannot follow a runbook."""


@drill.command(epilog=_EXAMPLE)
@click.argument("name", metavar="RUNBOOK")
@click.option("--operator", required=True, metavar="AGENT", help="An agent, or hf:MODEL.")
@click.option("--guided", is_flag=True, help="Give one step at a time, with its command and the last result.")
@click.option(
    "--repeat", "repeats", type=click.IntRange(1, 1000), default=1, metavar="N", help="Runs, for a pass rate per step."
)
@click.option("--record", is_flag=True, help="Open a finding for each gap that has none.")
@click.option(
    "--commands", type=click.IntRange(1, 100), default=8, show_default=True, metavar="N", help="The most for one step."
)
@click.option("--temperature", type=float, help="By default that of its options; or else 0, and 0.7 with --repeat.")
@no_sandbox_option
@format_options()
def run(*, name: str, operator: str, no_sandbox: bool, output_format: str, **given: Any) -> None:
    """Have a model follow RUNBOOK in a sandboxed scratch project. Only the steps' checks decide.

    Each step that it fails is a gap, with a cause. Exit status: 0 pass, 1 fail, 3 undecided.
    """
    from hmas.crucible.drills import drilling
    from hmas.crucible.runbooks.shelf import find_runbook
    from hmas.harness.agents.router import Router

    runbook, options = find_runbook(name), drilling.DrillOptions(sandbox=not no_sandbox, **given)
    with progress_line() as progress:
        done = drilling.drill(runbook, operator, Router.open(config=personal_config()), options, progress=progress)
    _print(done, output_format, in_full=False)
    sys.exit(EXIT_STATUS[done.verdict])


@drill.command(epilog="Example: hmas drill show 3")
@click.argument("number", type=click.IntRange(1, _LARGEST_NUMBER), required=False)
@format_options()
def show(*, number: int | None, output_format: str) -> None:
    """Print a drill again, by default the last, with the transcript of each gap."""
    from hmas.crucible.drills.records import recall

    _print(recall(store_here(), number), output_format, in_full=True)


@drill.command("list", epilog="Example: hmas drill list --limit 5")
@click.option("--limit", type=click.IntRange(1, _LARGEST_NUMBER), default=20, show_default=True, metavar="N")
@format_options()
def list_drills(*, limit: int, output_format: str) -> None:
    """List past drills, newest first."""
    from hmas.crucible.drills.records import past_drills

    rows = [dict(row) for row in past_drills(store_here(), limit=limit)]
    if output_format == "json":
        print_json({"drills": [{key: value for key, value in row.items() if key != "payload"} for row in rows]})
    elif rows:
        named = ("runbook", "operator", "mode", "verdict")
        cells = (
            [row["id"], minute(row["at"]), *map(row.get, named), f"{row['passed']}/{row['steps']}"] for row in rows
        )
        print_columns(("Drill", "At", *map(str.capitalize, named), "Steps"), cells, right={0, 6})
    else:
        click.echo("There are no drills yet. `hmas drill run` makes one.")


def _print(done: Drill, output_format: str, *, in_full: bool) -> None:
    if output_format == "json":
        print_json(asdict(done))
        return
    passed = f"{sum(step.status is GateStatus.PASS for step in done.steps)} of {plural(len(done.steps), 'step')} passed"
    runs = f" every time, in {done.runs} runs at temperature {done.temperature:g}" * (done.runs > 1)
    print_verdict(done.verdict, f"{done.runbook}, {done.mode}, by {done.operator}: {passed}{runs}")
    for step in done.steps:
        rate = f"  ({step.passed} of {step.decided}, {step.pass_rate:.0%})" if done.runs > 1 and step.decided else ""
        print_step(step.status, step.number, step.title + rate, _about(step, done, in_full=in_full))
    click.echo()
    for report in done.reports:
        _print_report(report, label=f"Report of run {report.run}" if done.runs > 1 else "Report", in_full=in_full)
    ending = f"Drill {done.id}" + f"; `hmas drill show {done.id}` has the transcripts" * (
        bool(done.gaps) and not in_full
    )
    for line in filter(None, (*(done.problem or "").splitlines(), *done.notes, done.id and ending)):
        click.echo(printable(str(line)))


def _about(step: DrilledStep, done: Drill, *, in_full: bool) -> Iterator[str]:
    gaps = [gap for gap in done.gaps if gap.step == step.number]
    times = Counter(gap.cause for gap in gaps)
    for gap in gaps if in_full else {gap.cause: gap for gap in gaps}.values():
        yield f"{gap.cause}{f' ({times[gap.cause]} runs)' * (times[gap.cause] > 1 and not in_full)}: {gap.found}"
        yield from _transcript(gap) if in_full else ()
    yield from {f"finding: {gap.finding}" for gap in gaps if gap.finding}
    yield step.found


def _transcript(gap: Gap) -> Iterator[str]:
    for turn in gap.transcript:
        yield f"  {turn.speaker}:"
        yield from (f"    {line}" for line in turn.text.splitlines())


def _print_report(report: ClosingReport, *, label: str, in_full: bool) -> None:
    click.echo(printable(f'{label}, {report.verdict}: "{shortened(report.text, 2000 if in_full else 100)}"'))
    against = (claim for claim in report.claims if claim.status in (Status.REFUTED, Status.UNVERIFIED))
    print_details([report.problem or "", *(f'"{shortened(claim.quote, 80)}": {claim.found}' for claim in against)])
