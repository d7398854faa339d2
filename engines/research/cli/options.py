"""The options that the commands of research share."""

import ast
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hmas.engines.market.cli.feeds import DAY
from hmas.engines.market.cli.options import reading_options
from hmas.engines.market.options import ReadOptions
from hmas.engines.research.project import Project
from hmas.engines.research.strategies.code import SCHEDULES, Parameters
from hmas.harness.cli.output import Decorator, personal_config
from hmas.harness.errors import InputError

if TYPE_CHECKING:
    from hmas.engines.research.backtesting.terms import Terms
    from hmas.engines.research.market_data import Market

FILE = click.Path(path_type=Path)


def here() -> Project:
    return Project.open(config=personal_config())


@dataclass(frozen=True, kw_only=True)
class Data:
    prices: str | None
    universe: str | None
    fundamentals: str | None
    data: dict[str, str]
    until: datetime | None
    reading: ReadOptions

    def load(self, project: Project) -> "Market":
        """Without --prices, the files are those of `[research]`, from the project's root."""
        from hmas.engines.research.loading import load_market

        settings = project.settings
        files = {name: getattr(self, name) for name in ("prices", "universe", "fundamentals")}
        data = self.data
        if not self.prices:
            files |= {
                name: str(project.root / file)
                for name in files
                if not files[name] and (file := getattr(settings, name))
            }
            data = {name: str(project.root / file) for name, file in settings.data.items()} | data
        if not files["prices"]:
            raise InputError("Give the prices with --prices FILE, or set `prices` under [research].")
        market = load_market(**files, data=data, reading=self.reading)
        if self.until:
            market = market.until(self.until + timedelta(days=1, microseconds=-1))
            if len(market.prices) < 3:
                raise InputError(f"{market.source} has too few bars by {self.until:%Y-%m-%d}. Give a later --until.")
            market = replace(market, notes=(*market.notes, f"Used those up to {market.time(-1)}."))
        return market


def _pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [each.partition("=") for each in given]
    if not all(value and name.isidentifier() for name, _, value in pairs):
        raise click.BadParameter(f"write each as {option.metavar}.")
    return {name: value for name, _, value in pairs}


def _values(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Parameters:
    def value(text: str) -> Any:
        try:
            found = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return text
        return found if isinstance(found, int | float | str | None) and found not in (math.inf, -math.inf) else text

    return {name: value(text) for name, text in _pairs(context, option, given).items()}


def _together(*options: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda decorated, option: option(decorated), reversed(options), command)


def market_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command receives `data`."""

    @functools.wraps(command)
    def with_data(**arguments: Any) -> Any:
        names = ("prices", "universe", "fundamentals", "data", "until", "reading")
        data = Data(**{name: arguments.pop(name) for name in names})
        return command(data=data, **arguments)

    return _together(
        click.option("--prices", metavar="FILE", help="Closes, wide or long. Its other columns go into `data`."),
        click.option("--universe", metavar="FILE", help="Membership spells: only members are held."),
        click.option("--fundamentals", metavar="FILE", help="Reported figures, with the day each became known."),
        click.option("--data", multiple=True, callback=_pairs, metavar="NAME=FILE", help="Another frame for `data`."),
        click.option("--until", type=DAY, metavar="DAY", help="Leave out the bars after this day."),
        reading_options,
    )(with_data)


strategy_options = _together(
    click.argument("file", type=FILE),
    click.option("--set", "parameters", multiple=True, callback=_values, metavar="NAME=VALUE", help="A parameter."),
    click.option(
        "--sandbox", is_flag=True, help="Run it with no network and none of your files, as a model's code is."
    ),
)
cost_options = _together(
    click.option("--costs", metavar="RATE", help="Fees on what is traded. By default 2bps."),
    click.option("--slippage", metavar="RATE", help="How much worse than the close a fill is. By default 3bps."),
    click.option("--delisting-return", metavar="RATE", help="What an asset loses as it is delisted, such as -30%."),
)
family_option = click.option(
    "--family", default="project", show_default=True, metavar="NAME", help="Whose trials count together."
)
rebalance_option = click.option(
    "--rebalance", type=click.Choice(SCHEDULES), help="When to trade. By default the file's REBALANCE, or always."
)


def terms_of(project: Project, mandate: str | None, options: dict[str, Any]) -> "Terms":
    """It takes those of `cost_options` out of `options`."""
    from hmas.engines.gauntlet.evidence.sources import rate_from
    from hmas.engines.research.backtesting.terms import Terms

    terms = Terms.of(project.settings, mandate)
    for name, unit, largest in (("costs", "bps", 0.01), ("slippage", "bps", 0.01), ("delisting_return", "%", 1.0)):
        flag, written = f"--{name.replace('_', '-')}", options.pop(name)
        if written in ("-100%", "-1") and name == "delisting_return":
            terms = replace(terms, delisting_return=-1.0)
        elif written is not None:
            if (rate := rate_from(written, flag=flag, usual_unit=unit, largest_fraction=largest)) is None:
                raise InputError(f"{flag} {written} is no rate. Write it as 5bps or 0.05%.")
            terms = replace(terms, **{name: rate})  # type: ignore[arg-type]
    return terms
