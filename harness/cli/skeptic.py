"""`hmas skeptic`."""

from pathlib import Path

import click

from hmas.harness.agents.router import Router
from hmas.harness.cli.output import format_options, personal_config, print_json, printable, warn
from hmas.harness.cli.progress import progress_line
from hmas.harness.cli.rendering import COLOURS
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.skeptic.pairs import Line, read_pairs
from hmas.harness.skeptic.skeptic import Skeptic, Support, skeptics_of
from hmas.harness.text import plural, shortened

_EXAMPLES = """\b
Examples:
  hmas skeptic pairs.jsonl --json
  echo '{"document": "12 passed in 3.1s", "claim": "All 21 tests pass."}' | hmas skeptic -
  hmas skeptic pairs.jsonl --agent hf:cross-encoder/nli-deberta-v3-small
"""


@click.command(epilog=_EXAMPLES)
@click.argument("pairs", type=click.Path(path_type=Path, allow_dash=True))
@click.option("--agent", metavar="NAME", help="An agent or hf:MODEL, in place of the skeptic's seat.")
@click.option("--strict", is_flag=True, help="Exit 1 if any claim is doubted.")
@format_options()
def skeptic(*, pairs: Path, agent: str | None, strict: bool, output_format: str) -> None:
    """Ask whether each line's `document` supports its `claim`. PAIRS is a file of JSON lines, or -.

    With nobody in the skeptic's seat it uses google/flan-t5-base, and downloads that (1 GB) the first time.
    """
    lines = read_pairs(pairs)
    router = Router.open(config=personal_config())
    judge = Skeptic(router, router.candidates(agent) if agent else skeptics_of(router))
    with progress_line() as show:
        supports = judge.weigh(
            [(line.claim, [Exhibit("document", line.document)]) for line in lines],
            progress=lambda done: show(f"{done} of {plural(len(lines), 'claim')} weighed"),
        )
    results = [router.redactor.document(_result(*each)) for each in zip(lines, supports, strict=True)]
    doubted = sum(not support.supported for support in supports)
    if output_format == "json":
        print_json({"results": results, "doubted": doubted})
    else:
        for result in results:
            _print(result)
        click.echo(f"\n{plural(len(results), 'claim')}: {doubted} doubted, {len(results) - doubted} supported")
    if router.meter.problem:
        warn(router.meter.problem)
    click.get_current_context().exit(1 if strict and doubted else 0)


def _result(line: Line, support: Support) -> dict[str, object]:
    found = {key: value for key, value in vars(support).items() if key != "source"}
    return {"line": line.number, "id": line.id, "claim": line.claim, "supported": support.supported, **found}


def _print(result: dict[str, object]) -> None:
    label = "supported" if result["supported"] else "doubted"
    claim = shortened(printable(str(result["claim"])), 160)
    click.echo(f"{result['line']:>4}  {click.style(label.ljust(9), fg=COLOURS.get(label))}  {result['p']:.2f}  {claim}")
    for detail in filter(None, (result["reason"], result["passage"])):
        click.secho(f"{'':23}{shortened(printable(str(detail)), 200)}", dim=True)
