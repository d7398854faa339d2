"""`hmas battery`, with `list` and `check`."""

from collections.abc import Sequence

import click

from hmas.batteries.checking import NO_REFERENCE, ONLY_A_JUDGE, check_batteries
from hmas.batteries.cli.importing import import_battery
from hmas.batteries.cli.mine import mine
from hmas.batteries.cli.new import new
from hmas.batteries.cli.options import no_sandbox_option
from hmas.batteries.model import Battery
from hmas.batteries.reading import pack_names, read_batteries
from hmas.harness.cli.columns import print_columns
from hmas.harness.cli.output import format_options, print_json, printable, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.errors import Exit
from hmas.harness.text import plural


@click.group(epilog="Example: hmas battery check my-tasks.jsonl")
def battery() -> None:
    """List, make and check sets of tasks for bake-offs."""


battery.add_command(new)
battery.add_command(import_battery)
battery.add_command(mine)


@battery.command("list", epilog="Example: hmas battery list")
@click.argument("names", metavar="[BATTERY]...", nargs=-1)
@format_options()
def list_batteries(*, names: tuple[str, ...], output_format: str) -> None:
    """List the packs that ship with HMAS, or these batteries."""
    rows = [
        {
            "name": each.name,
            "tasks": len(each.tasks),
            "graders": sorted({grader.name for task in each.tasks for grader in task.graders}),
            "runs_code": any(task.runs_code for task in each.tasks),
            "description": each.description,
            "path": str(each.path),
        }
        for each in _read(names or pack_names())
    ]
    if output_format == "json":
        print_json({"batteries": rows})
        return
    cells = ((row["name"], row["tasks"], "yes" if row["runs_code"] else "no", row["description"]) for row in rows)
    print_columns(("Battery", "Tasks", "Runs code", "Description"), cells, right={1})


@battery.command(epilog="Example: hmas battery check coding my-tasks/")
@click.argument("names", metavar="BATTERY...", nargs=-1, required=True)
@no_sandbox_option
@format_options()
def check(*, names: tuple[str, ...], no_sandbox: bool, output_format: str) -> None:
    """Show that each task's reference solution passes, and that an empty one fails.

    Exit status: 0 all do, 1 some task does not, 3 some cannot be checked, with no reference or only a judge.
    """
    batteries = _read(names)
    tasks = [task for each in batteries for task in each.tasks]
    with progress_line() as show:
        problems = check_batteries(batteries, confined=not no_sandbox, progress=lambda text: show(printable(text)))
    faulty = [task for task in tasks if problems[task.name]]
    if output_format == "json":
        rows = [{"battery": task.battery, "task": task.id, "problem": problems[task.name]} for task in faulty]
        print_json({"tasks": len(tasks), "sound": len(tasks) - len(faulty), "problems": rows})
    else:
        for task in faulty:
            click.echo(printable(f"{task.name}: {problems[task.name]}"))
        sound = f"{len(tasks) - len(faulty)} of {plural(len(tasks), 'task')}"
        click.echo(f"In {sound}, the reference passes and an empty solution fails.")
    if faulty:
        is_unchecked = set(problems.values()) <= {None, NO_REFERENCE, ONLY_A_JUDGE}
        raise SystemExit(Exit.UNDECIDED if is_unchecked else Exit.FAILED)


def _read(names: Sequence[str]) -> list[Battery]:
    batteries = read_batteries(names)
    for each in batteries:
        for warning in each.warnings:
            warn(printable(warning))
    return batteries
