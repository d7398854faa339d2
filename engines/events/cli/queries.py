"""The commands that read the catalogue. Each takes `--as-of`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from hmas.engines.events.cli import wording
from hmas.engines.events.cli.options import asset_option, limit_option, pricing, viewing
from hmas.harness.cli.output import format_options, print_json, say
from hmas.harness.errors import InputError

if TYPE_CHECKING:
    from hmas.engines.events.catalogue.view import View
    from hmas.engines.events.grading.moves import Prices


@click.command("list", epilog="Example: hmas events list --asset EURUSD --as-of 2023-03-01")
@asset_option
@limit_option(20)
@viewing
@format_options()
def list_events(*, view: "View", asset: str | None, most: int, output_format: str) -> None:
    """List the events, the newest first, each with its four numbers."""
    found = view.events(asset=asset, most=most)
    if output_format == "json":
        print_json({"events": [asdict(each) for each in found]})
    else:
        wording.print_events(view, found)


@click.command(epilog="Example: hmas events items --limit 5 --json")
@asset_option
@limit_option(20)
@viewing
@format_options()
def items(*, view: "View", asset: str | None, most: int, output_format: str) -> None:
    """List the items as they came: when each happened, was first seen and counts as known."""
    found = view.items(asset=asset, most=most)
    if output_format == "json":
        print_json({"items": [asdict(each) for each in found]})
    else:
        wording.print_items(view, found)


@click.command(epilog="Example: hmas events show 12")
@click.argument("id", type=click.IntRange(1, 2**62))
@viewing
@format_options()
def show(*, view: "View", id: int, output_format: str) -> None:
    """Show one event: its impacts, and the items that report it."""
    if not (found := view.events(id=id)):
        raise InputError(f"No event {id} was known by then. `hmas events list` has their ids.")
    reports = view.items(event=id)
    if output_format == "json":
        print_json(asdict(found[0]) | {"items": [asdict(each) for each in reports]})
    else:
        wording.print_event(found[0])
        wording.print_items(view, reports)


@click.command(epilog='Example: hmas events precedents "Fed raises rates" --asset SPX --as-of 2022-06-15')
@click.argument("event", metavar="ID|HEADLINE")
@asset_option
@limit_option(10)
@pricing
@viewing
@format_options()
def precedents(
    *, view: "View", event: str, asset: str | None, prices: "Prices | None", most: int, output_format: str
) -> None:
    """Show how the asset moved after earlier events like this one: as scored, or by --prices."""
    from hmas.engines.events.catalogue.precedents import precedents

    found = precedents(view, event, asset=asset, prices=prices, most=most)
    if output_format == "json":
        print_json(asdict(found))
    else:
        wording.print_precedents(view, found)


@click.command(epilog="Example: hmas events signals --as-of 2023-03-13T16:00")
@asset_option
@viewing
@format_options()
def signals(*, view: "View", asset: str | None, output_format: str) -> None:
    """Show the signals that fire, and why the others do not."""
    from hmas.engines.events.signals.firing import signals

    found = signals(view, asset=asset)
    if output_format == "json":
        print_json({"signals": [asdict(each) for each in found]})
    else:
        wording.print_signals(found)


@click.command(epilog="Example: hmas events regime --as-of 2020-03-16")
@viewing
@format_options()
def regime(*, view: "View", output_format: str) -> None:
    """Show the regime vector: the market's confirmed surprises of the last weeks, by channel."""
    from hmas.engines.events.signals.overlay import regime_vector

    vector = regime_vector(view)
    if output_format == "json":
        print_json(asdict(vector))
    else:
        say(*wording.vector(vector))


@click.command(epilog="Example: hmas events types --json")
@viewing
@format_options()
def types(*, view: "View", output_format: str) -> None:
    """Show each type of event by its scored predictions, and whether it has graduated."""
    from hmas.engines.events.grading.standings import standings

    found = standings(view)
    if output_format == "json":
        print_json({"types": [asdict(each) for each in found]})
    elif found:
        wording.print_types(found)
    else:
        say("No prediction had been scored by then. Run `hmas events score --prices FILE`.")
