"""Hermes' records, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import quote, say

if TYPE_CHECKING:
    from hmas.engines.hermes.feedback import Assessment
    from hmas.engines.hermes.journal import Entry
    from hmas.engines.hermes.loop.running import RunReport
    from hmas.engines.hermes.proposals import Filed


def run_document(report: RunReport) -> dict[str, Any]:
    from hmas.engines.desk.artifacts.shelf import document

    return vars(report) | {"stages": {name: document(step) for name, step in report.stages.items()}}


def print_run(report: RunReport, *, start: int = 0) -> None:
    for number, (name, step) in list(enumerate(report.stages.items(), 1))[start:]:
        say(f"{number:2} {name:9} {step.summary}")
        say(*step.notes, indent=13)
    if report.waiting:
        say(f"{len(report.stages) + 1:2} {report.stage:9} stopped: {report.waiting}")


def proposal_text(filed: Filed) -> list[str]:
    return [f"Proposal {filed.id} ({filed.hash[:12]})", *filed.proposal.lines()]


def print_proposal(filed: Filed) -> None:
    say(*proposal_text(filed))
    if filed.proposal.rationale:
        say(f"{filed.proposal.author} adds:")
        quote(filed.proposal.rationale)


def print_journal(entries: Sequence[Entry]) -> None:
    heading = ("ID", "Playbook", "On", "Lots", "Entered", "IV", "Cost", "Exited", "Days", "Profit", "Fills")
    rows = [
        (
            *(each.proposal, each.playbook, each.underlying, f"{each.lots:g}", _day(each.entered)),
            *(f"{each.volatility_at_entry:.1%}", f"{each.entry_cost:,.2f}", each.exited and _day(each.exited)),
            *(
                None if each.days_held is None else f"{each.days_held:.0f}",
                None if each.profit is None else f"{each.profit:+,.2f}",
            ),
            "; ".join(f"{ids[0]}-{ids[-1]}" for ids in (each.entry_fills, each.exit_fills) if ids),
        )
        for each in entries
    ]
    print_columns(heading, rows, right={0, 3, 5, 6, 8, 9})


def print_feedback(assessments: Sequence[Assessment]) -> None:
    rows = [
        (each.playbook, each.trades, f"{each.profit:+,.2f}", f"{each.expected:+,.2f}", f"{each.verdict}: {each.reason}")
        for each in assessments
    ]
    print_columns(("Playbook", "Trades", "Profit", "Expected", "Verdict"), rows, right={1, 2, 3})


def _day(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone(ZoneInfo('America/New_York')):%Y-%m-%d}"
