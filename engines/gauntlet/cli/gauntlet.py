"""`hmas gauntlet`."""

from dataclasses import asdict

import click

from hmas.engines.gauntlet.bar import Bar
from hmas.engines.gauntlet.cli.demo import demo
from hmas.engines.gauntlet.cli.run import run
from hmas.harness.cli.columns import minute, print_columns
from hmas.harness.cli.output import format_options, personal_config, print_json
from hmas.harness.engines import Engine
from hmas.harness.store.location import store_here
from hmas.harness.store.store import Store

_NUMBER = click.IntRange(1, 2**62)


@click.group(commands=[run], epilog="Example: hmas gauntlet run equity.csv --trials 200")
def gauntlet() -> None:
    """Judge a strategy by fixed statistical tests, all of which it must pass."""


@gauntlet.command(epilog="Example: hmas gauntlet bar >> hmas.toml")
@format_options()
def bar(*, output_format: str) -> None:
    """Print the gates and thresholds in force, with their hash."""
    from hmas.engines.market.project import Project
    from hmas.harness.documents import toml_text

    in_force = Project.open(config=personal_config()).config.section("gauntlet", Bar())
    if output_format == "json":
        print_json({"bar": in_force.digest, "thresholds": in_force.to_json()})
    else:
        values = {key: value for key, value in in_force.to_json().items() if value is not None}
        click.echo(f"# Bar {in_force.digest[:12]}\n{toml_text({'gauntlet': values})}", nl=False)


@gauntlet.command(epilog="Example: hmas gauntlet trials --json")
@format_options()
def trials(*, output_format: str) -> None:
    """Show how many trials each family has had."""
    from hmas.engines.gauntlet.ledger import families

    with _store() as store:
        searches = families(store)
    if output_format == "json":
        print_json({"families": [{"family": name, **asdict(search)} for name, search in searches.items()]})
    elif searches:
        rows = (
            [name, f"{each.assumed:,}", f"{each.recorded:,}", each.variance and f"{each.variance**0.5:.2f}"]
            for name, each in searches.items()
        )
        print_columns(("Family", "Assumed", "Recorded", "Spread of Sharpe"), rows, right={1, 2, 3})
    else:
        click.echo("There are no trials yet. `hmas gauntlet run` makes one.")


@gauntlet.command("list", epilog="Example: hmas gauntlet list --limit 5")
@click.option("--limit", type=_NUMBER, default=20, show_default=True, metavar="N")
@format_options()
def list_runs(*, limit: int, output_format: str) -> None:
    """List past runs, newest first."""
    from hmas.engines.gauntlet.records import past_judgements

    shown = ("id", "at", "name", "family", "trials", "verdict")
    with _store() as store:
        runs = [{key: row[key] for key in shown} for row in past_judgements(store, limit=limit)]
    if output_format == "json":
        print_json({"runs": runs})
    elif runs:
        rows = (list((each | {"at": minute(each["at"])}).values()) for each in runs)
        print_columns(("Run", "At", "Strategy", "Family", "Trials", "Verdict"), rows, right={0, 4})
    else:
        click.echo("There are no runs yet. `hmas gauntlet run` makes one.")


@gauntlet.command(epilog="Example: hmas gauntlet show 3")
@click.argument("number", type=_NUMBER, required=False)
@format_options()
def show(*, number: int | None, output_format: str) -> None:
    """Print a run again, by default the last."""
    from hmas.engines.gauntlet.cli.rendering import print_judgement
    from hmas.engines.gauntlet.records import recall

    with _store() as store:
        print_judgement(recall(store, number), output_format)


def _store() -> Store:
    return Store.open_for_reading(store_here())


engine = Engine(extra="quant", commands=gauntlet, demo=demo)
