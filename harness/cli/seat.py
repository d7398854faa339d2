"""`hmas seat`."""

import dataclasses

import click

from hmas.harness.agents import seating
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import Seat
from hmas.harness.cli.columns import minute, print_columns
from hmas.harness.cli.output import format_options, personal_config, print_json, printable, warn

_reason_option = click.option("--reason", metavar="TEXT", help="Why, for the record.")


@click.group(epilog="Example: hmas seat set judge local claude --reason 'won the bake-off'")
def seat() -> None:
    """See and change which agents hold each role."""


@seat.command("list", epilog="Example: hmas seat list --history")
@click.option("--history", is_flag=True, help="Also list every recorded change.")
@format_options()
def list_seats(*, history: bool, output_format: str) -> None:
    """List the seats and their holders."""
    router = Router.open(config=personal_config())
    seats, changes = list(router.seats.values()), seating.history(router) if history else []
    _warn_of(router, seats)
    if output_format == "json":
        print_json({"seats": _documents(seats)} | ({"history": _documents(changes)} if history else {}))
        return
    print_columns(("Seat", "Holders", "Since", "Reason"), map(_cells, seats))
    if changes:
        click.echo()
        rows = (
            (minute(each.at), each.seat, each.event, ", ".join(each.holders or ["[seats]"]), each.by, each.reason)
            for each in changes
        )
        print_columns(("When", "Seat", "Event", "Holders", "By", "Reason"), rows)
    elif history:
        click.echo("No change is recorded.")


@seat.command("set", epilog="Example: hmas seat set skeptic hf:google/flan-t5-base --reason 'fewer misses'")
@click.argument("name", metavar="SEAT")
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@_reason_option
@format_options()
def set_holders(*, name: str, agents: tuple[str, ...], reason: str | None, output_format: str) -> None:
    """Give SEAT to these agents, on the record. The cheapest tier is asked first."""
    router = Router.open(config=personal_config())
    _report(router, name, seating.promote(router, name, agents, reason=reason), output_format)


@seat.command(epilog="Example: hmas seat rollback judge --reason 'too many false passes'")
@click.argument("name", metavar="SEAT")
@_reason_option
@format_options()
def rollback(*, name: str, reason: str | None, output_format: str) -> None:
    """Undo the last change of SEAT. Each rollback goes one further back, at last to [seats]."""
    router = Router.open(config=personal_config())
    _report(router, name, seating.restore(router, name, reason=reason), output_format)


def _report(router: Router, name: str, news: str | None, output_format: str) -> None:
    now = router.seats.get(name, Seat(name, ()))
    _warn_of(router, [now])
    if output_format == "json":
        print_json({"seats": _documents([now]), "changed": news is not None})
    else:
        click.echo(printable(news or f"The seat {name} has these holders already, so nothing was recorded."))


def _warn_of(router: Router, seats: list[Seat]) -> None:
    for each in seats:
        for doubt in seating.doubts(router, each):
            warn(printable(doubt))


def _cells(held: Seat) -> tuple[str | None, ...]:
    since = minute(held.since) if held.since else "[seats]" if held.holders else None
    return held.name, ", ".join(held.holders) or None, since, held.reason


def _documents(items: list[Seat] | list[seating.SeatChange]) -> list[dict[str, object]]:
    return [dataclasses.asdict(item) for item in items]
