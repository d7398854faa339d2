"""`hmas outcome`."""

from pathlib import Path
from typing import Literal

import click

from hmas.harness.cli.output import format_options, print_json
from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.harness.redaction import Redactor
from hmas.harness.scoreboard.model import PERSON, Outcome, receipt_subject
from hmas.harness.scoreboard.recording import LONGEST_NOTE, find_receipt, record_outcome
from hmas.harness.store.location import store_folder
from hmas.harness.store.store import Store


@click.command(epilog='Example: hmas outcome 12 failed --note "The export drops the last row"')
@click.argument("receipt")
@click.argument("result", type=click.Choice(["held", "failed"]))
@click.option("--note", metavar="TEXT", help="What happened.")
@format_options()
def outcome(*, receipt: str, result: Literal["held", "failed"], note: str | None, output_format: str) -> None:
    """Record whether a report turned out to be true. To correct that, record it again.

    RECEIPT is the id that `hmas verify` printed, or the start of its chain head.
    """
    if note and len(note) > LONGEST_NOTE:
        raise InputError(f"--note is over {LONGEST_NOTE:,} characters long. Shorten it.")
    repository = Repository.find(Path.cwd())
    folder = store_folder(repository)
    with Store.open_for_reading(folder) as store:
        id = find_receipt(store, receipt)
    with Store.open(folder) as store:
        redactor = Redactor(repository.root if repository else Path.cwd())
        appended = record_outcome(store, Outcome(receipt_subject(id), result, PERSON, note), redactor)
    if output_format == "json":
        print_json({"receipt": id, "result": result, "at": appended.at, "head": appended.head})
    else:
        click.echo(f"Recorded: the report of receipt {id} {result}.")
