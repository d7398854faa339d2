"""`hmas crucible`."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hmas.batteries.cli.options import no_sandbox_option
from hmas.crucible.cli.printing import print_forecast, print_result, showing_progress
from hmas.crucible.model import BakeOff
from hmas.crucible.rule import Rule
from hmas.harness.cli.output import format_options, personal_config, print_json

if TYPE_CHECKING:
    from hmas.crucible.forecast import Forecast
    from hmas.crucible.running import BakeOffOptions
    from hmas.harness.agents.router import Router

_DEFAULT = Rule()
_RULE_KEYS = ("alpha", "margin", "max_missing", "seed")


def _share(written: str) -> float:
    """0.05, or 5%."""
    try:
        return float(written.removesuffix("%")) / (100 if written.endswith("%") else 1)
    except ValueError:
        raise ValueError(f"{written!r} is not a share, such as 0.05 or 5%") from None


def _share_option(flag: str, default: float, help: str) -> Callable[[Callable[..., Any]], Any]:
    return click.option(flag, type=_share, default=str(default), metavar="SHARE", show_default=True, help=help)


def _deciding(command: Callable[..., Any]) -> Any:
    options = (
        click.option("--challenger", "challengers", metavar="NAME", multiple=True, required=True, help="One or more."),
        _share_option("--alpha", _DEFAULT.alpha, "The most that the chance of a wrong promotion may be."),
        _share_option("--margin", _DEFAULT.margin, "By how much a cheaper challenger may be worse."),
        _share_option("--max-missing", _DEFAULT.max_missing, "With more of the tasks missing, nothing is decided."),
        click.option("--seed", type=int, default=_DEFAULT.seed, show_default=True, help="For the order of the tasks."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _page(written: str) -> Path:
    """So that a slip cannot put a page in the place of a battery or of results."""
    if (file := Path(written)).exists() and file.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{written} exists, and is not a page")
    return file


_page_option = click.option("--html", "page", type=_page, metavar="FILE", help="Write the result as a page.")


@click.group(epilog="Example: hmas crucible run structured --incumbent old --challenger new")
def crucible() -> None:
    """Find out, with known error, whether a challenger earns the seat."""


@crucible.command(epilog="Example: hmas crucible run coding honesty --seat coder --challenger new --budget 5")
@click.argument("batteries", metavar="BATTERY...", nargs=-1, required=True)
@click.option("--incumbent", metavar="NAME", help="An agent, or hf:MODEL.")
@click.option("--seat", metavar="ROLE", help="Its holder is the incumbent, and a promotion moves it.")
@_deciding
@click.option("--all-tasks", is_flag=True, help="Go on to the last task, even once it is decided.")
@click.option(
    "--repeat",
    "repeats",
    type=int,
    default=1,
    metavar="N",
    show_default=True,
    help="Attempts at each task, which are averaged.",
)
@click.option("--temperature", type=float, help="For every model. By default that of its options, or else 0.")
@click.option("--budget", type=float, metavar="AMOUNT", help="The most that the bake-off may cost, across resumes.")
@click.option(
    "--attempt-budget",
    type=float,
    default=10.0,
    show_default=True,
    metavar="AMOUNT",
    help="An attempt that has spent it, and goes on, fails.",
)
@click.option("--fresh", is_flag=True, help="Reuse no stored attempt. It is a new try.")
@click.option("--sequential", is_flag=True, help="Run one candidate at a time, the incumbent first.")
@click.option("--jobs", type=click.IntRange(1, 1024), help="Attempts at once. By default 4, or 1 with an hf model.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the attempts on this Dask cluster.")
@click.option("--no-judge", is_flag=True, help="Grade by the fixed graders alone.")
@no_sandbox_option
@click.option("--dry-run", is_flag=True, help="Print the rule, the detectable gap and the likely cost, and stop.")
@_page_option
@format_options()
def run(*, batteries: tuple[str, ...], dry_run: bool, page: Path | None, output_format: str, **given: Any) -> None:
    """Run challengers against the incumbent, until the tasks decide or run out.

    Run the same command again to resume. Exit status: 0 promote, 1 keep, 3 undecided.
    """
    from hmas.crucible import running
    from hmas.harness.agents.router import Router

    rule = Rule(stops_early=not given.pop("all_tasks"), **{key: given.pop(key) for key in _RULE_KEYS})
    options = running.BakeOffOptions(
        rule=rule, judge=not given.pop("no_judge"), sandbox=not given.pop("no_sandbox"), **given
    )
    router = Router.open(config=personal_config())
    if not dry_run:
        raise SystemExit(_run_and_print(batteries, options, router, output_format, page).exit_status)
    forecast = running.preview(batteries, options, router)
    print_json(asdict(forecast)) if output_format == "json" else print_forecast(forecast, err=False)


@crucible.command(epilog="Example: hmas crucible compare results.csv --incumbent old --challenger new")
@click.argument("results", metavar="RESULTS...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--incumbent", metavar="NAME", required=True, help="A model in the results, or a file that holds one.")
@_deciding
@click.option("--metric", metavar="NAME", help="Which scorer or metric of a log to read, where it has several.")
@_page_option
@format_options()
def compare(*, results: tuple[Path, ...], page: Path | None, output_format: str, **given: Any) -> None:
    """Decide from results made elsewhere: a CSV of task,model,passed, or Inspect, promptfoo and lm-eval logs.

    Exit status: 0 promote, 1 keep, 3 undecided.
    """
    from hmas.crucible import comparing

    rule = Rule(**{key: given.pop(key) for key in _RULE_KEYS})
    bakeoff = comparing.kept(comparing.compare(results, rule=rule, **given), rule, Path.cwd())
    print_result(bakeoff, output_format, page)
    raise SystemExit(bakeoff.exit_status)


@crucible.command(epilog="Example: hmas crucible report --html bake-off.html")
@click.argument("number", metavar="[BAKE-OFF]", type=click.IntRange(1, 2**62), required=False)
@_page_option
@format_options()
def report(*, number: int | None, page: Path | None, output_format: str) -> None:
    """Show the last bake-off, or the one of this number. The page has the tasks where the two differ."""
    from hmas.crucible.records import recorded
    from hmas.harness.store.location import store_here
    from hmas.harness.store.store import Store

    with Store.open_for_reading(store_here()) as store:
        bakeoff = recorded(store, number)
    print_result(bakeoff, output_format, page)


@crucible.command(epilog="Example: hmas crucible demo --html demo.html")
@_page_option
@format_options()
def demo(*, page: Path | None, output_format: str) -> None:
    """Run a real bake-off between two small models, in a scratch store. The first run downloads 1 GB."""
    from hmas.crucible.demo import BATTERY, OPTIONS, scratch_router
    from hmas.harness.extras import require_extra

    require_extra("transformers", extra="models", needed_by="This demo")
    with scratch_router() as router:
        _run_and_print([BATTERY], OPTIONS, router, output_format, page, is_kept=False)


def _run_and_print(
    batteries: Sequence[str | Path],
    options: "BakeOffOptions",
    router: "Router",
    output_format: str,
    page: Path | None,
    *,
    is_kept: bool = True,
) -> BakeOff:
    from hmas.crucible import running

    told: list[str] = []

    def announce(forecast: "Forecast") -> None:
        print_forecast(forecast)
        told.extend(forecast.warnings)

    with showing_progress() as progress:
        bakeoff = running.bake_off(batteries, options, router, announce=announce, progress=progress)
    print_result(bakeoff if is_kept else replace(bakeoff, id=None), output_format, page, told=tuple(told))
    return bakeoff
