"""`hmas events ingest`, `confirm` and `score`: the commands that add to the catalogue."""

from dataclasses import asdict
from datetime import date
from typing import TYPE_CHECKING, Any

import click

from hmas.engines.events.cli import wording
from hmas.engines.events.cli.options import as_of_option, here, pricing
from hmas.engines.events.sources.model import IngestOptions
from hmas.harness.cli.output import format_options, print_json, say
from hmas.harness.cli.progress import progress_line
from hmas.harness.durations import parse_duration
from hmas.harness.errors import Exit, InputError

if TYPE_CHECKING:
    from hmas.engines.events.grading.moves import Prices


@click.command(epilog="Example: hmas events ingest headlines.csv notes/ https://example.org/markets.rss")
@click.argument("names", metavar="FILE|FOLDER|URL...", nargs=-1, required=True)
@click.option(
    "--source",
    metavar="NAME",
    help="audio, feed, gdelt, index, notes, table or a plugin's. By default it is recognised.",
)
@click.option(
    "--backfill/--live",
    default=None,
    help="Whether items count from their own time, or from now. By default, by their age.",
)
@click.option("--publisher", metavar="NAME", help="Of items that name none.")
@click.option("--asset", "assets", multiple=True, metavar="SYMBOL", help="Of items that are given none. Repeatable.")
@click.option("--column", metavar="NAME", help="The one with the headlines, or with an index's values.")
@click.option("--date-column", metavar="NAME", help="The one with a table's times.")
@click.option("--dayfirst/--no-dayfirst", default=None, help="Whether 01/02 is in February.")
@click.option("--rising", type=click.Choice(["good", "bad"]), help="What news a rise in an index is.")
@click.option("--lag", type=parse_duration, metavar="TIME", help="From an index's dates to their release, as 45d.")
@click.option(
    "--reader", metavar="SEAT|AGENT", help="Who reads what the lexicon is unsure of. By default, the seat `reader`."
)
@click.option("--model/--no-model", default=True, help="Whether a reader, a reviewer or Whisper may be called.")
@format_options()
def ingest(*, names: tuple[str, ...], output_format: str, **options: Any) -> None:
    """Read feeds, GDELT exports, tables, indices, notes and recordings into the catalogue. Twice adds nothing."""
    from hmas.engines.events.catalogue.ingesting import ingest

    with progress_line() as progress:
        done = ingest(here(), names, IngestOptions(**options), progress)
    if output_format == "json":
        print_json(asdict(done))
    else:
        say(*wording.ingested(done))


@click.command(epilog="Example: hmas events confirm --limit 500")
@click.option("--limit", "most", type=click.IntRange(1), metavar="N", help="How many. By default, `most_reviews`.")
@format_options()
def confirm(*, most: int | None, output_format: str) -> None:
    """Have the top-tier reviewer read waiting impacts against their sources. Exits 3 if it cannot."""
    from hmas.engines.events.catalogue.view import View
    from hmas.engines.events.signals.confirming import confirm
    from hmas.engines.events.signals.overlay import record_vector

    with (
        (project := here()).store() as store,
        project.writing(),
        progress_line() as progress,
    ):
        reviews = confirm(project, store, project.router(), most=most, progress=progress)
        if reviews.confirmed:
            record_vector(View.of(project, store))
    if output_format == "json":
        print_json(asdict(reviews))
    else:
        say(*wording.reviewed(reviews) or ["No impact is waiting for a review."])
    click.get_current_context().exit(Exit.UNDECIDED if reviews.problem else Exit.HOLDS)


@click.command(epilog="Example: hmas events score --prices closes.csv")
@pricing
@as_of_option
@click.option(
    "--give-up", multiple=True, metavar="SYMBOL", help="Close what cannot be scored for this asset. Repeatable."
)
@format_options()
def score(*, prices: "Prices | None", as_of: date | None, give_up: tuple[str, ...], output_format: str) -> None:
    """Put every matured prediction on the scoreboard, and show which types of event have graduated."""
    from hmas.engines.events.grading.scoring import score

    if not prices and not give_up:
        raise InputError("Give the assets' daily prices with --prices. `hmas events types` shows the scores so far.")
    done = score(here(), prices, as_of=as_of, give_up=give_up)
    if output_format == "json":
        print_json(asdict(done))
    else:
        say(*wording.scored(done, prices))
        wording.print_types(done.types)
