"""`hmas errors`."""

from collections.abc import Iterator
from typing import Any

import click

from hmas.harness.cli.output import format_options, print_json, printable
from hmas.harness.durations import parse_duration
from hmas.harness.monitoring.facts import Checkup
from hmas.harness.text import plural, shortened
from hmas.healthcheck.error_stream import error_groups
from hmas.healthcheck.examination import without_rules

_LINES_OF_DETAIL = 12


@click.command(epilog="Example: hmas errors nightly-export --since 1d")
@click.argument("component", required=False)
@click.option("--since", type=parse_duration, metavar="AGE", help="Only errors newer than this: 12h, 7d.")
@click.option("-n", "--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, help="How many causes.")
@format_options()
def errors(*, component: str | None, output_format: str, **options: Any) -> None:
    """List the recorded errors by cause, the most frequent first. For one COMPONENT, with the end of its output."""
    # A broken configuration may be the very error.
    with without_rules() as checkup:
        stream = error_groups(checkup, component=component, **options)
        if output_format == "json":
            print_json(stream)
        elif component and not stream["total"] and not checkup.latest("errors", component=component):
            known = component in checkup.distinct("beats", "name")
            click.echo(printable("No errors." if known else f"Nothing at all is recorded under {component!r}."))
        else:
            click.echo("\n".join(map(printable, _lines(checkup, stream, with_details=component is not None))))


def _lines(checkup: Checkup, stream: dict[str, Any], *, with_details: bool) -> Iterator[str]:
    yield (
        f"{plural(stream['total'], 'error')} of {plural(stream['causes'], 'cause')}."
        if stream["total"]
        else "No errors."
    )
    for group in stream["errors"]:
        first = f", first {checkup.ago(group['first_at'])}" * (group["count"] > 1)
        yield f"{group['count']:>6}  {group['component']}: {shortened(group['message'], 200)}"
        yield f"        last {checkup.ago(group['last_at'])}{first}"
        if with_details:
            yield from (
                f"        | {line[:200]}" for line in group["details"].rstrip().splitlines()[-_LINES_OF_DETAIL:]
            )
    if (rest := stream["causes"] - len(stream["errors"])) > 0:
        yield f"And {plural(rest, 'more cause')}; --limit shows them."
