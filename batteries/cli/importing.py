"""`hmas battery import`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hmas.batteries.importing.inspect_samples import FIELDS, GRADERS
from hmas.batteries.importing.model import Options
from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.redaction import Redactor
from hmas.harness.text import listing, plural

if TYPE_CHECKING:
    from hmas.batteries.importing.sources import Imported

_REASONS_SHOWN = 20


def _fields(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    fields = {field.strip(): name.strip() for field, _, name in (pair.partition("=") for pair in pairs)}
    if not all(field in FIELDS and name for field, name in fields.items()):
        raise click.BadParameter(f"write FIELD=NAME, where FIELD is one of {', '.join(FIELDS)}.")
    return fields


@click.command("import", epilog="Example: hmas battery import HumanEval.jsonl.gz")
@click.argument("source", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path), required=False)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The same as OUT.")
@click.option(
    "--from",
    "source_format",
    type=click.Choice(["humaneval", "inspect", "promptfoo"], case_sensitive=False),
    help="The source's format. By default its content tells.",
)
@click.option(
    "--field",
    "fields",
    metavar="FIELD=NAME",
    multiple=True,
    callback=_fields,
    help=f"Inspect: the source's name for one of {', '.join(FIELDS)}.",
)
@click.option("--grader", type=click.Choice(list(GRADERS)), help="Inspect: how to grade. By default, exact.")
@click.option("--prompt", "prompts", multiple=True, help="promptfoo: a template or its file, in place of `prompts`.")
@format_options()
def import_battery(
    *,
    source: Path,
    out: Path | None,
    output: Path | None,
    source_format: str | None,
    fields: dict[str, str],
    grader: str | None,
    prompts: tuple[str, ...],
    output_format: str,
) -> None:
    """Make a battery from HumanEval, an Inspect data set, or promptfoo's tests.

    OUT is a new folder or .jsonl file, by default named after SOURCE. What would not mean the same here is skipped,
    and named. No code of the source is run.
    """
    from hmas.batteries.importing.sources import import_source

    if out and output:
        raise click.UsageError("Give OUT or --output, not both. The source comes first, and a format after --from.")
    result = import_source(source, out or output, format=source_format, options=Options(fields, grader, prompts))
    if output_format == "json":
        skipped = [{"place": place, "reason": why} for why, places in result.skipped.items() for place in places]
        counts = {"tasks": result.tasks, "without_reference": result.without_reference}
        print_json({"battery": str(result.battery), "format": result.format, **counts, "skipped": skipped})
    else:
        for line in _lines(result):
            click.echo(printable(Redactor().text(line)))


def _lines(result: "Imported") -> list[str]:
    lines = [f"Wrote {plural(result.tasks, 'task')} to {result.battery}, read as {result.format}."]
    for reason, places in list(result.skipped.items())[:_REASONS_SHOWN]:
        lines.append(f"Skipped {len(places)}, since {reason}: {listing(dict.fromkeys(places), most=3)}")
    if rest := sum(map(len, list(result.skipped.values())[_REASONS_SHOWN:])):
        lines.append(f"Skipped {rest} more, which --json lists.")
    if result.graded_exactly:
        lines.append("An answer must equal its target. If your Inspect task has another scorer, choose a --grader.")
    if result.without_reference:
        lines.append(f"The source has no right answer for {result.without_reference}. Add a `reference` to check them.")
    return [*lines, f"Next: hmas battery check {shlex.quote(str(result.battery))}"]
