"""`hmas spend`."""

import dataclasses
import os
from datetime import UTC, date, datetime, time
from typing import Any, get_args

import click

from hmas.harness.agents.purse import money
from hmas.harness.agents.router import Router
from hmas.harness.agents.spending import BudgetUse, Grouping, Row, Spending, spending
from hmas.harness.cli.columns import minute, print_columns
from hmas.harness.cli.output import format_options, personal_config, print_json, printable
from hmas.harness.durations import parse_duration
from hmas.harness.store.chain import utc_now
from hmas.harness.text import plural, shortened

_RESERVATIONS_SHOWN = 5
_HEADING = ("calls", "failed", "refused", "tokens in", "tokens out", "cost", "estimated", "above cap")


def _moment(written: str) -> datetime:
    try:
        return utc_now() - parse_duration(written)
    except ValueError:
        pass
    try:
        return datetime.combine(date.fromisoformat(written), time(), UTC)
    except ValueError:
        raise ValueError(f"{written!r} is neither an age, such as 12h or 7d, nor a day, such as 2026-03-01.") from None


@click.command(epilog="Example: hmas spend --by seat --since 7d")
@click.option("--by", type=click.Choice(get_args(Grouping)), default="agent", show_default=True, help="One row each.")
@click.option("--since", type=_moment, metavar="WHEN", help="Only calls since this age or day: 12h, 2026-03-01.")
@click.option("--calls", "last", type=click.IntRange(0, 10**9), default=0, metavar="N", help="List the last N calls.")
@format_options()
def spend(*, output_format: str, **options: Any) -> None:
    """Show what calls to models have cost, against each budget. Days and months are those of UTC."""
    purses = Router.open(config=personal_config()).meter.purses
    found = spending(purses, run=os.environ.get("HMAS_RUN", ""), **options)
    if output_format == "json":
        print_json(dataclasses.asdict(found))
        return
    click.echo(f"Today {money(found.day)}, this month {money(found.month)} (UTC).")
    click.echo("\n".join(map(_budget, found.budgets)) or "No budget is set. [budget] takes day, month and run.")
    _print_reservations(found)
    window = f"since {minute(options['since'].isoformat())}" if options["since"] else "on record"
    if not found.rows:
        click.echo(f"No calls {window}.")
        return
    click.echo(f"\nAll calls {window}: {money(found.total)}")
    print_columns(
        [each.capitalize() for each in (found.by, *_HEADING)],
        map(_cells, found.rows),
        right=range(1, len(_HEADING) + 1),
    )
    if found.calls:
        click.echo()
        heading = ("When", "Agent", "Seat", "Status", "Tokens in", "Tokens out", "Cost", "Seconds", "Problem")
        print_columns(heading, map(_call, found.calls), right=range(4, 8))


def _budget(use: BudgetUse) -> str:
    scope = ", over all projects" * (use.owner == "personal" and use.period != "run")
    budget = f"{use.owner.capitalize()} budget of {money(use.limit)} a {use.period}{scope}"
    if use.spent is None or use.left is None:
        return f"{budget}."
    return f"{budget}: {money(use.spent)} spent, {money(use.left)} left."


def _print_reservations(found: Spending) -> None:
    if not found.reservations:
        return
    held = money(sum(each.amount for each in found.reservations))
    click.echo(f"Counted as spent: {held} in {plural(len(found.reservations), 'open reservation')}.")
    click.echo("Each is a call under way, or one whose process was killed. The latest:")
    for each in found.reservations[-_RESERVATIONS_SHOWN:]:
        click.echo(printable(f"  {minute(each.at)}  {each.agent}  {money(each.amount)}  run {each.run}"))


def _cells(row: Row) -> tuple[object, ...]:
    counts = (f"{count:,}" for count in (row.calls, row.failures, row.refused, row.input_tokens, row.output_tokens))
    return row.name, *counts, money(row.cost), money(row.estimated + row.reserved), row.above_cap


def _call(call: dict[str, Any]) -> tuple[object, ...]:
    facts = (call[key] for key in ("agent", "seat", "status", "input_tokens", "output_tokens"))
    cost = "~" * call["estimated"] + money(call["cost"])
    return minute(call["at"]), *facts, cost, f"{call['seconds']:.1f}", shortened(call["problem"] or "", 100)
