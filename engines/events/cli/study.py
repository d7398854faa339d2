"""`hmas events study`."""

import re
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import click

from hmas.engines.events.cli.options import FILE, close_option
from hmas.engines.events.settings import zone_named
from hmas.engines.events.study.model import StudyDesign
from hmas.engines.market.cli.options import reading_options
from hmas.engines.market.cli.read import describe
from hmas.harness.cli.output import format_options, print_json, say
from hmas.harness.text import write_whole


def _window(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    if not (bounds := re.fullmatch(r" *([-+]?\d{1,4}) *[:,] *([-+]?\d{1,4}) *", text)):
        raise click.BadParameter("give the first and the last session, as in -1:1.")
    return int(bounds[1]), int(bounds[2])


def _zone(context: click.Context, option: click.Parameter, name: str) -> ZoneInfo:
    try:
        return zone_named(name)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from None


@click.command(epilog="Example: hmas events study earnings.csv --prices panel.csv --market SPY --window -1:1")
@click.argument("events", type=FILE)
@click.option("--prices", type=FILE, required=True, metavar="FILE", help="Daily, of one asset or of many.")
@click.option("--market", metavar="FILE|COLUMN", help="Use a market model, on these prices.")
@click.option(
    "--window", default="0:0", callback=_window, metavar="FIRST:LAST", help="By default, the event's day alone."
)
@click.option("--estimation", default=StudyDesign.estimation, show_default=True, help="Sessions to fit the model on.")
@click.option("--gap", default=StudyDesign.gap, show_default=True, help="Sessions between those and the window.")
@close_option
@click.option("--zone", default="America/New_York", show_default=True, callback=_zone, help="The exchange's.")
@click.option("--where", multiple=True, metavar="COLUMN=VALUE", help="Keep only such events. Repeatable.")
@click.option("--date-column", metavar="NAME", help="Which of the events' columns has their times.")
@click.option("--html", type=FILE, metavar="FILE", help="Plot it.")
@reading_options
@format_options()
def study(
    *,
    events: Path,
    prices: Path,
    window: tuple[int, int],
    estimation: int,
    gap: int,
    close: datetime,
    html: Path | None,
    output_format: str,
    **choices: Any,
) -> None:
    """Measure the abnormal return around EVENTS, a table that needs only a column of dates.

    It exits 0 whether or not there is an effect.
    """
    from hmas.engines.events.study import page, wording
    from hmas.engines.events.study.files import study_files

    design = StudyDesign(window=window, estimation=estimation, gap=gap, close=close.time())
    found, reading = study_files(events, prices, design=design, **choices)
    if html:
        write_whole(html, page.render(found, f"{events.name} on {prices.name}", describe(reading)))
    if output_format == "json":
        print_json(asdict(found) | {"reading": asdict(reading)})
    else:
        say(*describe(reading), "", wording.headline(found), *wording.details(found))
