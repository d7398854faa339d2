"""`hmas market regime` and `hmas market demo`."""

from dataclasses import asdict, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.engines.market.cli.feeds import DAY
from hmas.engines.market.cli.options import reading_options
from hmas.engines.market.cli.read import describe
from hmas.engines.market.options import Kind, ReadOptions
from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import format_options, print_json
from hmas.harness.errors import Exit, InputError
from hmas.harness.text import plural

if TYPE_CHECKING:
    import pandas as pd

    from hmas.engines.market.regimes.summary import Summary
    from hmas.engines.market.series import MarketSeries, Panel, Reading

_SPELLS_SHOWN = 5


@click.command(epilog="Example: hmas market regime prices.csv --on 2020-03-16")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--on", type=DAY, metavar="DAY", help="As of this day. By default the file's last.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Save every row's evidence.")
@reading_options
@format_options()
def regime(file: Path, on: datetime | None, output: Path | None, reading: ReadOptions, output_format: str) -> None:
    """Say whether a market is calm or stressed, and why. It is no forecast.

    FILE has the prices or returns of one asset or of many. Exits 3 if its history is too short to tell.
    """
    from hmas.engines.market.reading import read_panel
    from hmas.engines.market.regimes.summary import summarise
    from hmas.engines.market.saving import save_table

    panel = read_panel(file, reading)
    if output and output.exists() and output.samefile(file):
        raise InputError(f"{output} is the file that was read. Give --output another name.")
    table = _classified(panel, on)
    if output:
        save_table(table.rename_axis("date").reset_index(), output)
    summary = summarise(table)
    _show(panel.reading, summary, output_format)
    if summary.regime is None:
        raise SystemExit(Exit.UNDECIDED)


@click.command(epilog="Example: hmas market demo")
@format_options()
def demo(output_format: str) -> None:
    """Read twenty years of the S&P 500 from the arch package, offline, and find its times of stress."""
    from arch.data import sp500

    from hmas.engines.market.reading import read_series
    from hmas.engines.market.regimes.summary import summarise

    series = read_series(Path(sp500.__file__).with_name("sp500.csv.gz"))
    _show(replace(series.reading, source="arch's S&P 500"), summarise(_classified(series, None)), output_format)


def _classified(data: "MarketSeries | Panel", on: datetime | None) -> "pd.DataFrame":
    from hmas.engines.market.regimes import classify

    returns, reading = data.returns, data.reading
    if returns is None or reading.kind is Kind.RATES:
        raise InputError(f"{reading.source}: it holds {reading.kind}. A regime needs prices or returns.")
    if reading.periods_per_year is None and reading.first is None:
        raise InputError(f"{reading.source}: it has no dates. Give --periods-per-year.")
    if returns.empty or reading.periods_per_year is None:
        raise InputError(f"{reading.source}: it has too few returns for a regime. Give a longer history of prices.")
    table = classify(returns, periods_per_year=reading.periods_per_year)
    if on is None:
        return table
    if reading.first is None:
        raise InputError(f"{reading.source}: it has no dates, which --on needs.")
    if (table := table[table.index < on + timedelta(days=1)]).empty:
        raise InputError(f"{reading.source}: it has no return by {on.date()}. It starts on {reading.first}.")
    return table


def _show(reading: "Reading", summary: "Summary", output_format: str) -> None:
    if output_format == "json":
        print_json({**asdict(summary), "reading": asdict(reading)})
        return
    click.echo("\n".join(describe(reading)))
    print_regime(summary)


def print_regime(summary: "Summary") -> None:
    if summary.regime is None:
        click.echo(f"\nNo regime on {summary.on}: there is too little history with movement before it.")
        return
    click.echo(f"\n{summary.regime.capitalize()} on {summary.on}, since {summary.since}.")
    rows = [
        (each.name, _figure(each.name, each.value), _figure(each.name, each.threshold), "past it" * bool(each.stressed))
        for each in summary.indicators
        if each.value is not None
    ]
    print_columns(("Indicator", "Value", "Threshold", ""), rows, right={1, 2})
    stress = sorted((spell for spell in summary.spells if spell.regime == "stressed"), key=lambda spell: -spell.rows)
    share = f"{summary.stressed_share:.1%} of {summary.labelled:,} labelled rows"
    click.echo(f"\nStressed on {share}, in {plural(len(stress), 'spell')}.{' The longest:' * bool(stress)}")
    for spell in stress[:_SPELLS_SHOWN]:
        click.echo(f"  {spell.first} to {spell.last}  {plural(spell.rows, 'row')}")


def _figure(name: str, value: float | None) -> str | None:
    return None if value is None else format(value, ".3f" if name == "log_determinant" else ".1%")
