"""`hmas battery mine`."""

import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.batteries.cli.options import no_sandbox_option
from hmas.batteries.confinement import check_confinement
from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.cli.progress import progress_line
from hmas.harness.durations import parse_seconds
from hmas.harness.errors import Exit
from hmas.harness.git.repository import Commit, Repository
from hmas.harness.text import plural

if TYPE_CHECKING:
    from hmas.batteries.mining.miner import Mined


@click.command(epilog="Example: hmas battery mine --limit 50 -o ../our-history")
@click.argument(
    "folder", metavar="[REPOSITORY]", type=click.Path(path_type=Path, exists=True, file_okay=False), default="."
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A new folder. By default, REPOSITORY-history.")
@click.option("--limit", type=click.IntRange(min=1), default=100, show_default=True, help="Stop at this many tasks.")
@click.option("--since", metavar="REV", help="Read only the commits after this one.")
@click.option("--command", help="The shell line that runs the tests. {tests} is the test files that a commit changes.")
@click.option(
    "--environment",
    type=click.Path(path_type=Path),
    help="The virtual environment or node_modules that the tests need. By default, the project's.",
)
@click.option(
    "--timeout",
    type=parse_seconds,
    metavar="DURATION",
    default="2m",
    show_default=True,
    help="The most time for one run of the tests.",
)
@no_sandbox_option
@format_options()
def mine(
    *,
    folder: Path,
    output: Path | None,
    limit: int,
    since: str | None,
    command: str | None,
    environment: Path | None,
    timeout: float,
    no_sandbox: bool,
    output_format: str,
) -> None:
    """Make a task of each commit whose tests fail before it and pass after it, newest first.

    Ctrl-C keeps the tasks found so far. Exit status: 0 some were found, 1 none was.
    """
    from hmas.batteries.mining.miner import Plan, mine_history

    repository = Repository.require(folder)
    check_confinement((), waived=no_sandbox, for_any_task=True)
    battery = output or Path(f"{repository.root.name}-history")
    plan = Plan(
        limit=limit, since=since, command=command, environment=environment, timeout=timeout, confined=not no_sandbox
    )
    with progress_line() as line:

        def show(mined: "Mined", commit: Commit) -> None:
            line(f"{plural(len(mined.tasks), 'task')} from {plural(mined.commits, 'commit')}; trying {commit.id[:8]}")

        result = mine_history(repository, battery, plan, show=show)
    if output_format == "json":
        print_json(_document(result, battery))
    else:
        _print(result, battery)
    if result.interrupted or not result.tasks:
        raise SystemExit(128 + signal.SIGINT if result.interrupted else Exit.FAILED)


def _document(result: "Mined", battery: Path) -> dict[str, object]:
    skipped = [
        {"reason": reason, "commits": count, "example": result.examples.get(reason)}
        for reason, count in result.skipped.most_common()
    ]
    return {
        "battery": str(battery) if result.tasks else None,
        "tasks": [{"id": name, "commit": commit} for name, commit in result.tasks.items()],
        "commits": result.commits,
        "skipped": skipped,
        "interrupted": result.interrupted,
    }


def _print(result: "Mined", battery: Path) -> None:
    opening = "Interrupted. " * result.interrupted
    if result.tasks:
        found = f"{plural(len(result.tasks), 'checked task')} to {shlex.quote(str(battery))}"
        click.echo(f"{opening}Wrote {found}, from {plural(result.commits, 'commit')}.")
    else:
        click.echo(f"{opening}Found no task in {plural(result.commits, 'commit')}, and wrote nothing.")
    for reason, count in result.skipped.most_common():
        example = f" ({result.examples[reason]})" if reason in result.examples else ""
        click.echo(printable(f"{count:6} skipped: {reason}{example}"))
    if result.tests_never_pass:
        click.echo("If the tests need other packages or another command, give --environment or --command.")
