"""The flags of every command that reads market data."""

import functools
import math
from collections.abc import Callable
from dataclasses import fields
from datetime import date, datetime
from typing import Any

import click

from hmas.engines.market.options import Kind, ReadOptions


def day_or_time(written: str) -> date:
    """The type of `--as-of`."""
    text = written.strip()
    try:
        when = date.fromisoformat(text) if len(text) <= len("2024-12-31") else datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{written!r} is not a day or a time, such as 2024-12-31 or 2024-12-31T16:00-05:00") from None
    if not 1900 <= when.year < 9000:
        raise ValueError("give a year from 1900 to 8999")
    return when


def _positive(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise click.BadParameter("give a number above 0.")
    return value


_OPTIONS = (
    click.option("--column", metavar="NAME", help="The column or symbol to read, or both, as in AAPL:close."),
    click.option("--table", "--sheet", metavar="NAME", help="The sheet or stacked table: its number or its title."),
    click.option(
        "--kind",
        type=click.Choice([kind.value for kind in Kind if kind is not Kind.POSITIONS], case_sensitive=False),
        callback=lambda context, option, value: value and Kind(value),
        help="What the values are.",
    ),
    click.option("--percent/--no-percent", default=None, help="Whether 1.5 means 1.5% or 150%."),
    click.option("--dayfirst/--no-dayfirst", " /--monthfirst", default=None, help="Whether 01/02 is in February."),
    click.option("--periods-per-year", type=float, callback=_positive, metavar="N", help="Such as 252 or 12."),
    click.option("--capital", type=float, callback=_positive, metavar="AMOUNT", help="At the start of a trade list."),
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command receives `reading`, a ReadOptions."""

    @functools.wraps(command)
    def with_reading(**arguments: Any) -> Any:
        given = {field.name: arguments.pop(field.name) for field in fields(ReadOptions)}
        return command(reading=ReadOptions(**given), **arguments)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), with_reading)
