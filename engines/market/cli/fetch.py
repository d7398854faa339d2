"""`hmas market fetch` and `hmas market sources`."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hmas.engines.market.cli.feeds import DAY, feed_options, provenance, written
from hmas.engines.market.cli.options import reading_options
from hmas.engines.market.options import ReadOptions
from hmas.harness.cli.columns import minute, print_columns
from hmas.harness.cli.output import format_options, personal_config, print_json
from hmas.harness.cli.progress import progress_line
from hmas.harness.plugins import registered

if TYPE_CHECKING:
    import pandas as pd

    from hmas.engines.market.sources.feed import Feed


@click.command(epilog="Example: hmas market fetch SPY TLT --source yfinance --start 2010-01-01 -o prices.csv")
@click.argument("symbols", metavar="SYMBOL...", nargs=-1, required=True)
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="A .csv, .csv.gz or .parquet.")
@click.option("--start", type=DAY, metavar="DAY", help="The first day to keep.")
@click.option("--end", type=DAY, metavar="DAY", help="The last day to keep.")
@reading_options
@feed_options(required=True)
@format_options()
def fetch(
    symbols: tuple[str, ...],
    output: Path | None,
    start: datetime | None,
    end: datetime | None,
    feed: "Feed",
    reading: ReadOptions,
    output_format: str,
) -> None:
    """Get daily prices or economic series from one source, through the cache.

    If any symbol fails, nothing is written. Exits 3 if the provider is unreachable or refuses for now.
    """
    from hmas.engines.market.saving import check_destination, save_table

    if output:
        check_destination(output)
    with progress_line() as show:
        table = feed.prices(symbols, start=start, end=end, announce=show)
    if output:
        save_table(_for_a_file(table), output)
    dates = dict(iter(table.groupby("symbol")["date"]))
    fetched = [each | _extent(dates[each["symbol"]]) for each in provenance(feed)]
    if output_format == "json":
        print_json({"output": output and str(output), "fetched": fetched})
        return
    rows = [
        (*map(each.get, ("symbol", "rows", "first", "last")), minute(each["fetched_at"]), _origin(each))
        for each in fetched
    ]
    print_columns(("Symbol", "Rows", "First", "Last", "Fetched", "From"), rows, right={1})
    click.echo(f"Wrote {click.format_filename(output)}." if output else "To save them, give -o FILE.")


def _extent(dates: "pd.Series[Any]") -> dict[str, Any]:
    return {"rows": len(dates), "first": written(dates.min()), "last": written(dates.max())}


def _origin(fetched: dict[str, Any]) -> str:
    return f"{fetched['source']}{', cached' if fetched['cached'] else ''}"


def _for_a_file(table: "pd.DataFrame") -> "pd.DataFrame":
    """Series get a column each, under the name that tells a reader what they are."""
    if list(table.columns) == ["date", "symbol", "value"]:
        return table.pivot(index="date", columns="symbol", values="value").reset_index()
    return table


@click.command(epilog="Example: hmas market sources")
@format_options()
def sources(output_format: str) -> None:
    """List the sources, what each serves, and whether it has its key. None is called."""
    from hmas.engines.market.sources.access import access_to
    from hmas.harness.folders import user_folder

    found: list[dict[str, Any]] = []
    for name, entry in registered("market_sources").items():
        access = access_to(name, config=personal_config())
        about = {"name": name, "help": entry.help, "serves": list(access.source.serves), "url": access.url}
        found.append(about | {"key_variable": access.source.key_variable, "problem": access.key_problem})
    if output_format == "json":
        print_json({"sources": found, "cache": str(user_folder("cache") / "market")})
        return
    rows = [(each["name"], ", ".join(each["serves"]), _key(each), each["help"]) for each in found]
    print_columns(("Source", "Serves", "Key", "About"), rows)


def _key(source: dict[str, Any]) -> str | None:
    variable: str | None = source["key_variable"]
    return variable and f"{variable} ({'lacking' if source['problem'] else 'set'})"
