"""The commands that take a person's signature. None has a flag that answers for the person."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.engines.hermes.cli import wording
from hmas.engines.hermes.cli.options import FILE, ID, reading, working
from hmas.harness.cli.columns import minute
from hmas.harness.cli.output import format_options, print_json, printable, say, warn
from hmas.harness.errors import Exit, InputError
from hmas.harness.trust import refuse_in_a_tool_call

if TYPE_CHECKING:
    from hmas.engines.hermes.workplace import Hermes
    from hmas.harness.approval.approvals import Approval
    from hmas.harness.approval.signers import Signer

_key_option = click.option("--key", type=FILE, metavar="FILE", help="By default, a listed key in ~/.ssh.")


@click.command(epilog="Example: hmas hermes approve 3 --key ~/.ssh/id_ed25519_sk")
@click.argument("id", type=ID)
@_key_option
@format_options()
def approve(*, id: int, key: Path | None, output_format: str) -> None:
    """Sign proposal ID. The approval is good for one order, until the proposal expires."""
    from hmas.engines.hermes.approval import approve, check_approvable
    from hmas.engines.hermes.proposals import filed

    with working() as hermes:
        signer = _signer(hermes, key)
        check_approvable(hermes, proposal := filed(hermes.store, id))
    _confirm(wording.proposal_text(proposal), f"Approve as {signer.name}?")
    following = "run" if proposal.proposal.kind == "open" else "execute"
    done = f"Approved proposal {id}. `hmas hermes {following}` places its order."
    _sign(lambda hermes: approve(hermes, proposal, signer), signer, done, output_format)


@click.command(epilog='Example: hmas hermes reject 3 --reason "No short puts before the election"')
@click.argument("id", type=ID)
@click.option("--reason", required=True, metavar="TEXT", help="The ideator reads it.")
@_key_option
@format_options()
def reject(*, id: int, reason: str, key: Path | None, output_format: str) -> None:
    """Refuse proposal ID, or take back an unused approval. Its playbook is left out for 30 days."""
    from hmas.engines.hermes.approval import reject
    from hmas.engines.hermes.proposals import filed

    with reading() as hermes:
        signer, proposal = _signer(hermes, key), filed(hermes.store, id)
    _sign(lambda hermes: reject(hermes, proposal, reason, signer), signer, f"Rejected proposal {id}.", output_format)


@click.command(epilog="Example: hmas hermes breaker status --json")
@format_options()
def status(*, output_format: str) -> None:
    """Say whether trading is halted, and why. Exits 1 if it is."""
    from hmas.engines.hermes.execution.breaker import halt_seen_from_outside

    with reading() as hermes:
        halt = halt_seen_from_outside(hermes)
    if output_format == "json":
        print_json({"halted": halt is not None, "since": halt and halt.since, "reason": halt and halt.reason})
    elif halt:
        say(f"Halted since {minute(halt.since)}: {halt.reason.rstrip('.')}.")
        say("`hmas hermes reconcile` brings the ledger up to date. Then a person runs `hmas hermes breaker reset`.")
    else:
        say("Trading is not halted.")
    click.get_current_context().exit(Exit.FAILED if halt else Exit.HOLDS)


@click.command(epilog="Example: hmas hermes breaker reset --key ~/.ssh/id_ed25519_sk")
@_key_option
@format_options()
def reset(*, key: Path | None, output_format: str) -> None:
    """Let trading go on after a halt, with your signature."""
    from hmas.engines.hermes.execution.breaker import halt_seen_from_outside, reset

    with reading() as hermes:
        if not (halt := halt_seen_from_outside(hermes)):
            raise InputError("Trading is not halted, so there is nothing to reset.")
        signer = _signer(hermes, key)
    _confirm([f"Halted since {minute(halt.since)}: {halt.reason}"], f"Reset as {signer.name}?")
    _sign(lambda hermes: reset(hermes, halt, signer), signer, "The breaker is reset.", output_format)


@click.group(commands=[status, reset], epilog="Example: hmas hermes breaker status")
def breaker() -> None:
    """The circuit breaker, which halts trading on any error at the venue."""


def _signer(hermes: "Hermes", key: Path | None) -> "Signer":
    from hmas.harness.approval.signers import find_signer

    refuse_in_a_tool_call("This")
    if not hermes.signers:
        raise InputError(
            "This needs a signature, and no signer is listed. Put your public key under [signers] in the hmas.toml "
            "of a git repository, and commit that to its main branch."
        )
    return find_signer(hermes.signers, key)


def _confirm(lines: Sequence[str], question: str) -> None:
    click.echo("\n".join(map(printable, lines)), err=True)
    click.confirm(question, abort=True, err=True)


def _sign(act: Callable[["Hermes"], "Approval"], signer: "Signer", done: str, output_format: str) -> None:
    from hmas.harness.approval.keys import needs_a_person

    with working() as hermes:
        approval = act(hermes)
    if not needs_a_person(signer.key, approval.signature):
        warn(f"{signer.key} needs neither a passphrase nor a touch, so any program that can read it can sign.")
    if output_format == "json":
        print_json(vars(approval))
    else:
        say(done)
