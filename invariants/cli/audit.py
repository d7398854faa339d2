"""`hmas audit`."""

import dataclasses
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from hmas.harness.agents.purse import money
from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import Exit
from hmas.harness.sizes import parse_size
from hmas.harness.text import listing, plural, shortened
from hmas.invariants.audit import auditing
from hmas.invariants.audit.drafts import Draft
from hmas.invariants.audit.report import AuditReport
from hmas.invariants.cli.session import open_project
from hmas.invariants.layout import FINDINGS, file_of
from hmas.invariants.reports.text import INDENT, labelled

_SMALLEST_BATCH = "1KB"
_MOST_REJECTIONS = 10


def _batch_size(written: str) -> int:
    if (size := parse_size(written)) < parse_size(_SMALLEST_BATCH):
        raise ValueError(f"give at least {_SMALLEST_BATCH}")
    return size


@click.command(epilog="Example: hmas audit src/billing --dry-run")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option("--agent", metavar="NAME", help="The auditor. By default the seat `auditor`, or else `judge`.")
@click.option(
    "--batch-size", type=_batch_size, default="48KB", show_default=True, metavar="SIZE", help="Text in one call."
)
@click.option(
    "--max-size", "limit", type=parse_size, default="1MB", show_default=True, metavar="SIZE", help="Text in all."
)
@click.option("--dry-run", is_flag=True, help="Ask the auditor and print the drafts, but write none.")
@format_options()
def audit(*, path: Path | None, dry_run: bool, output_format: str, **options: Any) -> None:
    """Have a model that did not write the code under PATH report numbers and absences, as draft findings.

    Code recomputes each one, and drops what does not hold. Exits 3 if some of the code got no valid reply.
    """
    project = open_project()
    with progress_line() as progress:
        report = auditing.audit(project, path, dry_run=dry_run, progress=progress, **options)
    if output_format == "json":
        print_json(project.redactor.document(_as_json(report, dry_run)))
    else:
        click.echo("\n".join(map(project.redactor.text, _lines(report, dry_run))))
    sys.exit(Exit.HOLDS if report.complete else Exit.UNDECIDED)


def _as_json(report: AuditReport, dry_run: bool) -> dict[str, Any]:
    def finding(draft: Draft) -> dict[str, Any]:
        values = {key: value for key, value in dataclasses.asdict(draft).items() if key != "files"}
        return values | {"file": None if dry_run else file_of(FINDINGS, draft.id)}

    unread = [{"path": path, "reason": reason} for path, reason in report.unread.items()]
    return dataclasses.asdict(report) | {"findings": list(map(finding, report.findings)), "unread": unread}


def _lines(report: AuditReport, dry_run: bool) -> Iterator[str]:
    for draft in report.findings:
        yield labelled("draft", f"{draft.id}: {draft.title}", colour="cyan")
        anchor = f"{draft.path}:{draft.line}: {shortened(draft.quote, 120)}"
        yield from (INDENT + printable(line) for line in (draft.found, anchor, f"$ {draft.command}"))
    for known in report.known:
        yield labelled("known", f"{known.id} ({known.status}): {known.found}")
    for rejected in report.rejected[:_MOST_REJECTIONS]:
        yield labelled("rejected", f"{rejected.title}  ({rejected.reason})")
    if (more := len(report.rejected) - _MOST_REJECTIONS) > 0:
        yield labelled("rejected", f"{more} more, which --json lists")
    for reason in dict.fromkeys(report.unread.values()):
        yield labelled(
            "not read", f"{listing(path for path, why in report.unread.items() if why == reason)}  ({reason})"
        )
    yield from (labelled("note", note) for note in report.notes)
    yield _summary(report)
    if not report.complete:
        yield "Mend what the notes say and run it again, or try another --agent or a smaller --batch-size."
    if report.findings and dry_run:
        yield "This was a dry run, so no draft was written."
    elif report.findings:
        yield f"The drafts are in {FINDINGS}. Next: hmas finding accept ID, or delete the file."


def _summary(report: AuditReport) -> str:
    cost = f"Cost: {money(report.cost)}."
    undecided = click.style("UNDECIDED", fg="yellow", bold=True)
    if not report.auditors:
        return f"{undecided}  No auditor gave a valid reply, so nothing was audited. {cost}"
    read = f"{len(report.read)} of {plural(len(report.read) + len(report.unread), 'file')}"
    tally = f"{plural(len(report.findings), 'new draft')}, {len(report.known)} known, {len(report.rejected)} rejected"
    summary = printable(f"{listing(report.auditors)} read {read}: {tally}. {cost}")
    return summary if report.complete else f"{undecided}  The audit is incomplete. {summary}"
