"""`hmas market read`: what a file holds."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.engines.market.cli.options import reading_options
from hmas.engines.market.options import Kind, ReadOptions
from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.errors import InputError
from hmas.harness.text import listing, plural, write_whole

if TYPE_CHECKING:
    from hmas.engines.market.figures import Figures
    from hmas.engines.market.series import MarketSeries, Reading

_HEADINGS = {Kind.PRICES: "close", Kind.RETURNS: "return", Kind.TRADES: "pnl", Kind.RATES: "yield"}


@click.command(epilog="Example: hmas market read spy.csv --column Close --output clean.csv")
@click.argument("file", type=click.Path(path_type=Path))
@reading_options
@click.option(
    "-o", "--output", "target", type=click.Path(path_type=Path), metavar="FILE", help="Write the clean series here."
)
@format_options()
def read(file: Path, reading: ReadOptions, target: Path | None, output_format: str) -> None:
    """Say what a file of prices, returns or trades holds, and give its figures.

    FILE is CSV, Excel, Parquet or JSON, as it was saved. Where it can be read in two ways, the error names the flag
    that settles it.
    """
    from hmas.engines.market.figures import figures_of
    from hmas.engines.market.reading import read_series

    series = read_series(file, reading)
    figures = figures_of(series)
    if target:
        _write(series, target, file)
    if output_format == "json":
        print_json({"reading": asdict(series.reading), "series": asdict(figures), "capital": series.capital})
    else:
        click.echo("\n".join([*describe(series.reading), "", *_figure_lines(figures)]))


def describe(reading: "Reading") -> list[str]:
    column = f", column {reading.column!r}" if reading.column else ""
    rows = plural(reading.rows, "trade" if reading.kind is Kind.TRADES and not reading.frequency else "row")
    parts = [f"{rows} from {reading.first} to {reading.last}" if reading.first else f"{rows} with no dates"]
    parts += [reading.frequency] if reading.frequency else []
    parts += [f"{round(reading.periods_per_year, 1):,g} a year"] if reading.periods_per_year else []
    lines = [f"Read {reading.source}{column}: {reading.kind} ({reading.unit}).", f"{', '.join(parts)}."]
    if reading.missing:
        lines.append(f"Left out {plural(reading.missing, 'row')} with no value.")
    if reading.gaps:
        gaps = listing((f"{before} to {after}" for before, after in reading.gaps), most=3)
        lines.append(f"{plural(len(reading.gaps), 'gap')}: {gaps}.")
    return [printable(line) for line in (*lines, *reading.notes)]


def _figure_lines(figures: "Figures") -> list[str]:
    shown = {
        "Total return": (figures.total_return, ",.2%"),
        "CAGR": (figures.cagr, ",.2%"),
        "Volatility": (figures.volatility, ",.2%"),
        "Sharpe ratio": (figures.sharpe, ".2f"),
        "Max drawdown": (figures.max_drawdown, ".2%"),
    }
    return [
        f"{name:<13}{'undefined' if value is None else format(value, style if abs(value) < 1e9 else '.3g'):>12}"
        for name, (value, style) in shown.items()
    ]


def _write(series: "MarketSeries", target: Path, source: Path) -> None:
    if target.exists() and target.samefile(source):
        raise InputError(f"{target} is the file that was read. Give --output another name.")
    is_returns = series.reading.kind is Kind.TRADES and series.reading.unit in ("fraction", "percent")
    clean = series.values.rename(_HEADINGS[Kind.RETURNS if is_returns else series.reading.kind]).rename_axis("date")
    write_whole(target, clean.to_csv(index=series.reading.first is not None, lineterminator="\n"))
