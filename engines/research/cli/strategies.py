"""The commands for one strategy file."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hmas.engines.research.cli.options import (
    FILE,
    Data,
    cost_options,
    family_option,
    here,
    market_options,
    rebalance_option,
    strategy_options,
    terms_of,
)
from hmas.engines.research.library import ideas
from hmas.engines.research.settings import MANDATES
from hmas.engines.research.strategies.code import Call, Parameters, StrategyCode
from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import format_options, print_json
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import InputError
from hmas.harness.gates import EXIT_STATUS
from hmas.harness.text import listing

_COUNT = click.IntRange(1, 100_000)
_mandate_option = click.option(
    "--mandate", type=click.Choice(MANDATES), help="Hold it to that mandate's position limits."
)


@click.command(epilog="Example: hmas research check momentum.py --prices prices.csv")
@strategy_options
@market_options
@click.option("--points", type=_COUNT, metavar="N", help="Try exactly so many dates. By default 64, and more for 5 s.")
@format_options()
def check(
    *, file: Path, parameters: Parameters, sandbox: bool, data: Data, points: int | None, output_format: str
) -> None:
    """Find out whether the strategy in FILE looks ahead, by changing the future and running it again.

    Exit status: 0 if it does not; 1 if it does, differs between runs or crashes; 3 if that could not be told.
    """
    from hmas.engines.research.cli.rendering import print_check
    from hmas.engines.research.strategies.checking import check_strategy

    code, project = StrategyCode.read(file, sandbox=sandbox), here()
    with progress_line() as progress:
        progress("Changing the future")
        found = check_strategy(code, data.load(project), parameters=parameters, points=points, timeout=project.timeout)
    if output_format == "json":
        print_json(asdict(found))
    else:
        print_check(code.file_name, found)
    sys.exit(EXIT_STATUS[found.verdict])


@click.command(
    epilog="Example: hmas research backtest momentum.py --prices prices.csv --costs 5bps --trades trades.csv"
)
@strategy_options
@market_options
@cost_options
@rebalance_option
@_mandate_option
@click.option("--walk-forward", is_flag=True, help="Fit the parameters on each window, and report only the next.")
@click.option("--train", type=_COUNT, metavar="BARS", help="The window to fit on. By default two years.")
@click.option("--test", type=_COUNT, metavar="BARS", help="The window after it. By default a quarter as long.")
@click.option("--variants", type=_COUNT, default=50, show_default=True, metavar="N", help="How many to fit among.")
@family_option
@click.option("--trades", type=FILE, metavar="FILE", help="Save the ledger, with a row for each trade.")
@click.option("-o", "--output", type=FILE, metavar="FILE", help="Save the returns, as the gauntlet reads them.")
@click.option("--html", type=FILE, metavar="FILE", help="Write a page too.")
@format_options()
def backtest(*, file: Path, sandbox: bool, data: Data, mandate: str | None, output_format: str, **options: Any) -> None:
    """Trade the strategy in FILE on past prices. A row of weights earns the next bar.

    It counts as a trial, and a quick check warns if it looks ahead.
    """
    from hmas.engines.research.backtesting.backtest import backtest
    from hmas.engines.research.backtesting.outputs import Outputs
    from hmas.engines.research.cli.rendering import print_backtest

    code, project = StrategyCode.read(file, sandbox=sandbox), here()
    terms = terms_of(project, mandate, options)
    outputs, market = Outputs(*(options.pop(name) for name in ("trades", "output", "html"))), data.load(project)
    outputs.check(spare=(*market.files, str(file.resolve())))
    options["walk_forward"] |= bool(options["train"] or options["test"])
    with progress_line() as progress:
        result = backtest(code, market, terms=terms, project=project, progress=progress, **options)
    outputs.write(result, market)
    if output_format == "json":
        print_json(result.to_json() | {"reading": market.notes})
    else:
        print_backtest(result, market)


@click.command(epilog="Example: hmas research sweep momentum.py --prices prices.csv --variants 200 -o trials.csv")
@strategy_options
@market_options
@cost_options
@rebalance_option
@_mandate_option
@click.option("--variants", type=_COUNT, default=100, show_default=True, metavar="N", help="At most so many.")
@family_option
@click.option("-o", "--output", type=FILE, metavar="FILE", help="Save all their returns, for the gauntlet's --trials.")
@format_options()
def sweep(
    *,
    file: Path,
    parameters: Parameters,
    sandbox: bool,
    data: Data,
    output: Path | None,
    output_format: str,
    **options: Any,
) -> None:
    """Backtest variants from all over the RANGES of the strategy in FILE. Each counts as a trial."""
    from hmas.engines.research.backtesting.backtest import sweep
    from hmas.engines.research.backtesting.outputs import Outputs, rows_of_variants, save_variants
    from hmas.engines.research.cli.rendering import print_sweep

    call, project = Call(StrategyCode.read(file, sandbox=sandbox), parameters), here()
    terms, market = terms_of(project, options.pop("mandate"), options), data.load(project)
    Outputs(returns=output).check(spare=market.files)
    with progress_line() as progress:
        found, notes = sweep(
            call, market, count=options.pop("variants"), terms=terms, project=project, progress=progress, **options
        )
    if output:
        save_variants(found, market, output)
    if output_format == "json":
        print_json({"variants": rows_of_variants(found, market), "notes": notes})
    else:
        print_sweep(rows_of_variants(found, market), [*market.notes, *notes])


@click.command(epilog="Example: hmas research library momentum > mine.py")
@click.argument("name", required=False)
@format_options()
def library(*, name: str | None, output_format: str) -> None:
    """List the built-in ideas, or print the file of the one called NAME."""
    known = ideas()
    if name and name not in known:
        raise InputError(f"There is no idea {name!r}. There are: {listing(known, most=20)}.")
    shown = {name: known[name]} if name else known
    if output_format == "json":
        print_json(
            {
                "ideas": [
                    {"name": key, "summary": each.summary, "needs": each.needs, "code": each.code.source}
                    for key, each in shown.items()
                ]
            }
        )
    elif name:
        click.echo(known[name].code.source, nl=False)
    else:
        rows = ((key, each.summary, " or ".join(each.needs[:2])) for key, each in known.items())
        print_columns(("Idea", "", "Needs in `data`"), rows)
