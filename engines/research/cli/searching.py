"""The commands that work on a whole market."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hmas.engines.research.cli.options import FILE, Data, cost_options, family_option, here, market_options, terms_of
from hmas.engines.research.settings import MANDATES
from hmas.engines.research.strategies.code import StrategyCode
from hmas.harness.cli.output import format_options, print_json, say, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import Exit, NewerStoreError, StoreError


@click.command(epilog="Example: hmas research run --prices prices.csv --budget 500 --idea mine.py")
@market_options
@cost_options
@click.option(
    "--budget", type=click.IntRange(1, 100_000), metavar="N", help="Experiments on this data. By default 100."
)
@click.option("--idea", "files", type=FILE, multiple=True, metavar="FILE", help="A strategy of yours, to try and vary.")
@click.option("--library/--no-library", default=True, help="Whether to try the built-in ideas.")
@click.option("--proposer", metavar="NAME", help="The seat or agent that writes ideas. By default the seat `proposer`.")
@click.option("--model/--no-model", default=True, help="Whether to ask that seat's holders.")
@family_option
@click.option("--mandate", type=click.Choice(MANDATES), default="core", show_default=True, help="Whose limits hold.")
@click.option("--seed", type=click.IntRange(0, 2**62), default=0, show_default=True, metavar="N")
@click.option(
    "--jobs", type=click.IntRange(1, 1000), metavar="N", help="How many at once. By default one for each core."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the experiments on this Dask cluster.")
@format_options()
def run(*, data: Data, budget: int | None, files: tuple[Path, ...], output_format: str, **options: Any) -> None:
    """Search a tree of ideas, and register those that clear every gate.

    Every attempt counts as a trial. After a kill, the same command goes on. It exits 0 even if it finds nothing.
    """
    from hmas.engines.research.cli.rendering import print_summary
    from hmas.engines.research.search.loop import Plan, run_search

    if options["proposer"] and not options["model"]:
        raise click.UsageError("Give --proposer or --no-model, not both.")
    project = here()
    terms, ideas = terms_of(project, options["mandate"], options), list(map(StrategyCode.read, files))
    plan = Plan(budget=budget or project.settings.budget, terms=terms, ideas=ideas, **options)
    market = data.load(project)
    with progress_line() as progress:
        summary = run_search(project, market, plan, progress)
    if output_format == "json":
        print_json(asdict(summary) | {"reading": market.notes})
    else:
        print_summary(summary, market.notes)


@click.command(epilog="Example: hmas research forward --prices prices.csv")
@market_options
@format_options()
def forward(*, data: Data, output_format: str) -> None:
    """Trade each registered strategy on paper, on the bars after its registration, and retire those that fail.

    The prices must have the history too. Exits 3 if a strategy could not be marked.
    """
    from hmas.engines.research.cli.rendering import print_steps
    from hmas.engines.research.forward.testing import mark_forward

    project = here()
    with progress_line() as progress:
        steps = mark_forward(project, data.load(project), progress, is_current=not data.until)
    if output_format == "json":
        print_json(
            {
                "strategies": [
                    asdict(step.standing) | {"new_bars": step.new_bars, "problem": step.problem} for step in steps
                ]
            }
        )
    else:
        print_steps(steps)
    sys.exit(Exit.UNDECIDED if any(step.problem for step in steps) else Exit.HOLDS)


@click.command(epilog="Example: hmas research regime --prices prices.csv")
@market_options
@format_options()
def regime(*, data: Data, output_format: str) -> None:
    """Show the regime with its evidence, and record it as the signal that sizes positions. It is no forecast.

    With --until nothing is recorded. Exits 3 if the history is too short to tell.
    """
    from hmas.engines.market.cli.regime import print_regime
    from hmas.engines.research.regime import record_regime, regime_of

    project = here()
    summary = regime_of(market := data.load(project))
    try:
        if not data.until:
            with project.store() as store:
                record_regime(summary, project.monitor(store))
    except NewerStoreError:
        raise
    except StoreError as error:
        warn(f"Nothing was recorded. {error}")
    if output_format == "json":
        print_json(asdict(summary) | {"reading": market.notes})
    else:
        say(*market.notes)
        print_regime(summary)
    sys.exit(Exit.HOLDS if summary.regime else Exit.UNDECIDED)


@click.command(epilog="Example: hmas research compare --prices prices.csv")
@click.argument("files", metavar="[FILE]...", type=FILE, nargs=-1)
@market_options
@cost_options
@format_options()
def compare(*, files: tuple[Path, ...], data: Data, output_format: str, **rates: str | None) -> None:
    """Compare switching on the regime with an always-on blend of the strategies in FILE, or of the built-in ones."""
    from hmas.engines.research.cli.rendering import print_comparison
    from hmas.engines.research.comparing import compare

    project, codes = here(), list(map(StrategyCode.read, files))
    comparison = compare(market := data.load(project), codes, terms_of(project, None, rates), timeout=project.timeout)
    if output_format == "json":
        print_json(asdict(comparison) | {"reading": market.notes})
    else:
        print_comparison(comparison, market.notes)
