"""The options that the commands of events share."""

import functools
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from hmas.engines.events.project import Project
from hmas.engines.market.cli.options import day_or_time, reading_options
from hmas.engines.market.options import ReadOptions
from hmas.harness.cli.output import personal_config

FILE = click.Path(path_type=Path, dir_okay=False)

Command = Callable[..., Any]


def here() -> Project:
    return Project.open(config=personal_config())


as_of_option = click.option(
    "--as-of", type=day_or_time, metavar="WHEN", help="A time, or the end of a day. By default, now."
)
asset_option = click.option("--asset", metavar="SYMBOL", help="Only this asset.")
close_option = click.option(
    "--close",
    type=click.DateTime(["%H:%M"]),
    default="16:00",
    show_default=True,
    metavar="HH:MM",
    help="From then on, an event belongs to the next session.",
)


def limit_option(default: int) -> Callable[[Command], Command]:
    return click.option(
        "--limit",
        "most",
        type=click.IntRange(1, 10**9),
        default=default,
        show_default=True,
        metavar="N",
        help="How many.",
    )


def viewing(command: Command) -> Command:
    """The command receives `view`."""

    @as_of_option
    @click.option("--as-recorded", is_flag=True, help="Leave out all that reached the store later, archives too.")
    @functools.wraps(command)
    def with_view(*, as_of: date | None, as_recorded: bool, **arguments: Any) -> Any:
        from hmas.engines.events.catalogue.view import View

        with (project := here()).records() as store:
            return command(view=View.of(project, store, as_of, as_recorded=as_recorded), **arguments)

    return with_view


def pricing(command: Command) -> Command:
    """The command receives `prices`, which may be None."""

    @click.option("--prices", type=FILE, metavar="FILE", help="Daily, with a column or rows for each asset.")
    @click.option("--prices-of", metavar="SYMBOL", help="The file is one series, and is this asset's.")
    @close_option
    @reading_options
    @functools.wraps(command)
    def with_prices(
        *, prices: Path | None, prices_of: str | None, close: datetime, reading: ReadOptions, **arguments: Any
    ) -> Any:
        from hmas.engines.events.grading.moves import Prices

        found: Prices | None = None
        if prices:
            found = Prices.read(prices, reading, asset=prices_of, zone=here().zone, close=close.time())
        return command(prices=found, **arguments)

    return with_prices
