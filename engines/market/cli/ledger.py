"""`hmas market ledger`."""

from dataclasses import asdict
from datetime import date, timedelta
from typing import TYPE_CHECKING

import click

from hmas.engines.market.cli.options import day_or_time
from hmas.harness.cli.columns import minute, print_columns
from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.durations import parse_duration
from hmas.harness.errors import InputError
from hmas.harness.text import listing

if TYPE_CHECKING:
    from hmas.engines.market.ledger.model import Position, Statement


@click.command(epilog="Example: hmas market ledger core --as-of 2024-12-31 --fills")
@click.argument("name", metavar="[BOOK]", required=False)
@click.option("--as-of", type=day_or_time, metavar="TIME", help="A day, to its end in UTC, or a time. By default now.")
@click.option("--stale-after", type=parse_duration, default="5d", metavar="AGE", help="Of a mark. By default 5d.")
@click.option("--fills", "with_fills", is_flag=True, help="Also list the book's fills and round trips.")
@format_options()
def ledger(name: str | None, as_of: date | None, stale_after: timedelta, with_fills: bool, output_format: str) -> None:
    """Show the paper ledger's books, or one book's positions."""
    from hmas.engines.market.ledger.book import Book, books
    from hmas.harness.store.location import store_here
    from hmas.harness.store.store import Store

    with Store.open_for_reading(store_here()) as store:
        names = books(store)
        if name is not None and name not in names:
            raise InputError(f"There is no book {name!r}. There are: {listing(names, most=12) or 'none'}.")
        statements = [
            Book(store, each).statement(as_of, stale_after=stale_after) for each in ([name] if name else names)
        ]
    if output_format == "json":
        print_json(asdict(statements[0]) if name else {"books": list(map(asdict, statements))})
    elif not statements:
        click.echo("The paper ledger is empty.")
    else:
        _print_totals(statements)
        for statement in statements:
            if name and statement.positions:
                _print_positions(statement)
            if with_fills and statement.fills:
                _print_fills(statement)
            _print_doubts(statement)


def _print_totals(statements: list["Statement"]) -> None:
    totals = ("deposits", "realised", "unrealised", "fees", "equity", "cash")
    rows = [(each.book, *(_money(getattr(each, total)) for total in totals)) for each in statements]
    print_columns(("Book", *map(str.capitalize, totals)), rows, right=range(1, 7))


def _print_positions(statement: "Statement") -> None:
    def row(held: "Position") -> tuple[object, ...]:
        mark = (_exact(held.mark.price), minute(held.mark.time)) if held.mark else (None, None)
        sizes = map(_exact, (held.quantity, held.multiplier, held.average_price))
        return held.symbol, held.tag, *sizes, *mark, _money(held.unrealised)

    click.echo()
    heading = ("Symbol", "Tag", "Quantity", "Multiplier", "Average", "Mark", "Marked", "Unrealised")
    print_columns(heading, map(row, statement.positions), right={2, 3, 4, 5, 7})


def _print_fills(statement: "Statement") -> None:
    click.echo()
    fills = [
        (fill.id, fill.key, minute(fill.time), fill.symbol, _exact(fill.quantity), _exact(fill.price), _money(fill.fee))
        for fill in statement.fills
    ]
    print_columns(("Fill", "Key", "Time", "Symbol", "Quantity", "Price", "Fee"), fills, right={0, 4, 5, 6})
    if statement.round_trips:
        click.echo()
        trips = [
            (
                trip.entry_fill,
                trip.exit_fill,
                trip.symbol,
                _exact(trip.quantity),
                _money(trip.profit),
                _money(trip.fees),
            )
            for trip in statement.round_trips
        ]
        print_columns(("Entry", "Exit", "Symbol", "Quantity", "Profit", "Fees"), trips, right={0, 1, 3, 4, 5})


def _print_doubts(statement: "Statement") -> None:
    for status, doubt in (("missing", "no mark for {}, so its equity is unknown"), ("stale", "a stale mark for {}")):
        if symbols := sorted({held.symbol for held in statement.positions if held.mark_status == status}):
            click.echo(printable(f"Book {statement.book} has {doubt.format(listing(symbols))}."))


def _money(amount: float | None) -> str:
    return "unknown" if amount is None else f"{amount:z,.2f}"


def _exact(number: float) -> str:
    return f"{number:,.10g}"
