"""`hmas hermes`."""

from dataclasses import asdict

import click

from hmas.engines.hermes.cli import wording
from hmas.engines.hermes.cli.records import feedback, journal, show, status
from hmas.engines.hermes.cli.signing import approve, breaker, reject
from hmas.engines.hermes.cli.trading import allocate, close, execute, reconcile, run, settle
from hmas.harness.cli.output import format_options, print_json, say
from hmas.harness.cli.progress import progress_line
from hmas.harness.engines import Engine


@click.group(
    commands=[
        run,
        status,
        show,
        approve,
        reject,
        execute,
        close,
        settle,
        allocate,
        reconcile,
        breaker,
        journal,
        feedback,
    ],
    epilog="Example: hmas hermes run SPX --prices spx.csv",
)
def hermes() -> None:
    """From the news to a paper trade that a person has approved."""


@click.command(epilog="Example: hmas hermes demo")
@format_options()
def demo(*, output_format: str) -> None:
    """Take all ten stages on made-up quotes. It runs offline, and approves with a throwaway key in a scratch store."""
    from hmas.engines.hermes.demo import run_demo

    with progress_line() as progress:
        found = run_demo(progress)
    if output_format == "json":
        closed = {"journal": list(map(asdict, found.journal)), "feedback": list(map(asdict, found.feedback))}
        print_json({"before": wording.run_document(found.before), "after": wording.run_document(found.after), **closed})
        return
    say("Made-up quotes and headlines, on the S&P 500 of September 2018.", "")
    wording.print_run(found.before)
    say("")
    wording.print_proposal(found.proposal)
    say("", "A throwaway key signs it, and the run resumes.", "")
    wording.print_run(found.after, start=len(found.before.stages))
    say("", "At its expiry:", "")
    wording.print_journal(found.journal)
    say("")
    wording.print_feedback(found.feedback)


engine = Engine(extra="quant", commands=hermes, demo=demo)
