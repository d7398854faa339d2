"""The commands that move a trade along."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from hmas.engines.hermes.cli import wording
from hmas.engines.hermes.cli.options import FILE, ID, working
from hmas.engines.hermes.settings import HIGHEST_VOLATILITY, LOWEST_VOLATILITY
from hmas.harness.cli.output import format_options, print_json, say
from hmas.harness.errors import Exit, InputError
from hmas.harness.text import plural

if TYPE_CHECKING:
    from hmas.engines.hermes.proposals import Filed
    from hmas.engines.hermes.workplace import Hermes


def _volatility(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not LOWEST_VOLATILITY <= value <= HIGHEST_VOLATILITY:
        raise click.BadParameter("give an annual fraction, such as 0.18.")
    return value


@click.command(epilog="Example: hmas hermes run SPX --prices spx.csv --news inbox/")
@click.argument("underlying", required=False)
@click.option("--prices", type=FILE, metavar="FILE", help="The underlying's daily closes, or those of a like index.")
@click.option("--column", metavar="NAME", help="Which column of the prices to read.")
@click.option(
    "--market", type=FILE, metavar="FILE", help="Many assets' prices, for a regime with breadth and correlation."
)
@click.option("--news", multiple=True, metavar="FILE|FOLDER|URL", help="Ingest this first. Repeatable.")
@click.option(
    "--volatility", type=float, callback=_volatility, metavar="0.18", help="Your own forecast, for the expected value."
)
@click.option("--restart", is_flag=True, help="Withdraw the proposal of a run that has stopped, and begin anew.")
@click.option("--replay", is_flag=True, help="Run as of the time of old quotes.")
@click.option(
    "--ideator", metavar="SEAT|AGENT", help="Who picks the playbooks. By default the seat `ideator`, or rules."
)
@click.option(
    "--drafter", metavar="SEAT|AGENT", help="Who writes a rationale. By default the seat `drafter`, or nobody."
)
@click.option("--model/--no-model", default=True, help="Whether any model may be called.")
@format_options()
def run(*, output_format: str, **options: Any) -> None:
    """Take the ten stages on the desk's chain of UNDERLYING. It stops at approval, and resumes when run again.

    Exits 0 with a proposal or a fill, 1 if every idea was refused, and 3 if data is missing or execution cannot go on.
    """
    from hmas.engines.hermes.loop.running import RunOptions, run_loop
    from hmas.engines.hermes.proposals import filed

    with working() as hermes:
        report = run_loop(hermes, RunOptions(**options))
        waiting = filed(hermes.store, report.proposal) if report.proposal and report.stage == "approval" else None
    if output_format == "json":
        print_json(wording.run_document(report))
    else:
        resumed = ", resumed with its first options (--restart begins anew)" * report.resumed
        say(f"Run {report.run} on {report.underlying}{resumed}")
        wording.print_run(report)
        if waiting:
            say("")
            wording.print_proposal(waiting)
    click.get_current_context().exit(report.exit_status)


@click.command(epilog="Example: hmas hermes close 3")
@click.argument("id", type=ID)
@format_options()
def close(*, id: int, output_format: str) -> None:
    """Propose to close the position of proposal ID at the newest quotes. That too needs an approval."""
    from hmas.engines.hermes.adjusting import propose_close

    with working() as hermes:
        _print_proposals(hermes, [propose_close(hermes, id)], output_format)


@click.command(epilog="Example: hmas hermes allocate --json")
@format_options()
def allocate(*, output_format: str) -> None:
    """Propose the orders that bring each strategy of the research loop to its released weight."""
    from hmas.engines.hermes.adjusting import propose_allocations

    with working() as hermes:
        _print_proposals(hermes, propose_allocations(hermes), output_format)


@click.command(epilog="Example: hmas hermes execute 3")
@click.argument("id", type=ID, required=False)
@format_options()
def execute(*, id: int | None, output_format: str) -> None:
    """Place the order of proposal ID, or of each that is approved. Exits 1 if one gets no fill."""
    from hmas.engines.hermes.execution.executor import execute
    from hmas.engines.hermes.proposals import filed
    from hmas.engines.hermes.status import DUE, standings

    with working() as hermes:
        due = [id] if id else [each.id for each in reversed(standings(hermes)) if each.status in DUE]
        try:
            done = [execute(hermes, filed(hermes.store, each)) for each in due]
        finally:
            _write_up(hermes)
    if output_format == "json":
        print_json({"orders": [asdict(each) for each in done]})
    else:
        lines = [f"Proposal {each.proposal}: {each.status}{f' ({each.reason})' * bool(each.reason)}" for each in done]
        say(*lines or ["No approved proposal is waiting."])
    click.get_current_context().exit(
        Exit.FAILED if any(each.status in ("refused", "rejected") for each in done) else Exit.HOLDS
    )


@click.command(epilog="Example: hmas hermes settle 3 --price 4512.58")
@click.argument("id", type=ID)
@click.option("--price", type=click.FloatRange(0, 1e12), help="By default, the spot of a chain from that evening.")
@format_options()
def settle(*, id: int, price: float | None, output_format: str) -> None:
    """Settle the expired position of proposal ID, at the underlying's settlement price."""
    from hmas.engines.hermes.execution.settling import settle
    from hmas.engines.hermes.journal import entries

    if price is not None and math.isnan(price):
        raise InputError("--price must be a number.")
    with working() as hermes:
        words = settle(hermes, id, price, hermes.now)
        _write_up(hermes)
        (entry,) = (each for each in entries(hermes.store).values() if each.proposal == id)
    if output_format == "json":
        print_json(asdict(entry))
    else:
        say(f"{words} If the price is wrong, settle it again.")
        wording.print_journal([entry])


@click.command(epilog="Example: hmas hermes reconcile")
@format_options()
def reconcile(*, output_format: str) -> None:
    """Bring the ledger to the venue's record. A difference halts trading, and exits 3."""
    from hmas.engines.hermes.execution.executor import reconcile_now

    with working() as hermes:
        try:
            count = reconcile_now(hermes)
        finally:
            _write_up(hermes)
    if output_format == "json":
        print_json({"reports": count})
    else:
        say(f"The ledger agrees with the venue's {plural(count, 'report')}.")


def _write_up(hermes: "Hermes") -> None:
    from hmas.engines.hermes.feedback import record_outcomes
    from hmas.engines.hermes.journal import write_journal

    write_journal(hermes)
    record_outcomes(hermes)


def _print_proposals(hermes: "Hermes", proposals: "list[Filed]", output_format: str) -> None:
    from hmas.engines.hermes.status import standing_of

    if output_format == "json":
        print_json({"proposals": [asdict(standing_of(hermes, each)) for each in proposals]})
        return
    for proposal in proposals:
        wording.print_proposal(proposal)
        say(f"Next: `hmas hermes approve {proposal.id}`, and `hmas hermes execute`.", "")
    if not proposals:
        say("There is nothing to trade. `hmas research allocate` shows each strategy's weight.")
