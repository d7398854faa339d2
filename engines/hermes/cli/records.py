"""The commands that only read."""

from dataclasses import asdict

import click

from hmas.engines.hermes.cli import wording
from hmas.engines.hermes.cli.options import ID, reading
from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import format_options, print_json, say


@click.command(epilog="Example: hmas hermes status --limit 5")
@click.option(
    "--limit", "most", type=click.IntRange(1, 10**9), default=20, show_default=True, metavar="N", help="How many."
)
@format_options()
def status(*, most: int, output_format: str) -> None:
    """List the proposals, the newest first, and what came of each."""
    from hmas.engines.hermes.status import standings

    with reading() as hermes:
        found = standings(hermes, most)
    if output_format == "json":
        print_json({"proposals": [asdict(each) for each in found]})
    elif found:
        print_columns(("ID", "Status", "Proposal"), [(each.id, each.status, each.title) for each in found], right={0})
    else:
        say("There is no proposal yet. Run `hmas hermes run`.")


@click.command(epilog="Example: hmas hermes show 3 --json")
@click.argument("id", type=ID)
@format_options()
def show(*, id: int, output_format: str) -> None:
    """Show a proposal and its fills. Its receipt is computed again, and if that differs it exits 1."""
    from hmas.engines.desk.artifacts.shelf import document
    from hmas.engines.hermes.attesting import reproduce
    from hmas.engines.hermes.proposals import filed
    from hmas.engines.hermes.status import standing_of
    from hmas.harness.gates import EXIT_STATUS, GateStatus

    with reading() as hermes:
        standing = standing_of(hermes, proposal := filed(hermes.store, id))
        checked = reproduce(hermes, receipt) if (receipt := proposal.proposal.receipt) else None
    if output_format == "json":
        attestation = checked and {"status": checked.status, "reason": checked.reason}
        print_json(asdict(standing) | {"attestation": attestation, "proposal": document(proposal.proposal)})
    else:
        if not checked or checked.status is not GateStatus.FAIL:
            wording.print_proposal(proposal)
        say(
            *[f"Its receipt: {checked.reason}."] if checked else [],
            f"Status: {standing.status}{f' ({standing.reason})' * bool(standing.reason)}",
        )
        say(*(f"Filled {fill.quantity:+,.10g} {fill.symbol} at {fill.price:,.8g}" for fill in standing.fills), indent=2)
    click.get_current_context().exit(EXIT_STATUS[checked.status if checked else GateStatus.PASS])


@click.command(epilog="Example: hmas hermes journal --json")
@format_options()
def journal(*, output_format: str) -> None:
    """List each trade's entry, exit and profit, with the ledger's fills that they come from."""
    from hmas.engines.hermes.journal import entries

    with reading() as hermes:
        found = list(entries(hermes.store).values())
    if output_format == "json":
        print_json({"trades": [asdict(each) for each in found]})
    elif found:
        wording.print_journal(found)
    else:
        say("No trade has been filled yet.")


@click.command(epilog="Example: hmas hermes feedback")
@format_options()
def feedback(*, output_format: str) -> None:
    """Compare each playbook's outcomes with what was attested: a bad playbook, bad luck, or too early to say."""
    from hmas.engines.hermes.feedback import assessments

    with reading() as hermes:
        found = assessments(hermes.store)
    if output_format == "json":
        print_json({"playbooks": [asdict(each) for each in found]})
    elif found:
        wording.print_feedback(found)
    else:
        say("It is too early: no trade has closed.")
