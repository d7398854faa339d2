"""`hmas fleet`."""

from collections.abc import Iterator
from typing import Any

import click

from hmas.harness.cli.output import format_options, personal_config, print_json, printable
from hmas.harness.monitoring.facts import Checkup
from hmas.healthcheck.examination import begin
from hmas.healthcheck.fleet import overview


@click.command(epilog="Example: hmas fleet nightly-export")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("-n", "--limit", type=click.IntRange(0, 10**9), default=10, help="Records to show of each NAME.")
@format_options()
def fleet(*, names: tuple[str, ...], limit: int, output_format: str) -> None:
    """Show when each component, signal and gate was last heard from; for those named, their last records too."""
    with begin(config=personal_config()) as checkup:
        found = overview(checkup, names, records=limit if names else 0)
        if output_format == "json":
            print_json(found)
            return
        # HMAS's own components are there in every project.
        shown = [
            each for each in found["components"] if names or each["last_seen"] or not each["name"].startswith("hmas.")
        ]
        lines = [line for each in shown for line in _component(checkup, each)]
        lines += (line for each in found["signals"] for line in _signal(checkup, each))
        lines += (_gate(checkup, each) for each in found["gates"])
    click.echo("\n".join(map(printable, lines)) or "Nothing is declared or recorded. See `hmas wrap --help`.")


def _component(checkup: Checkup, component: dict[str, Any]) -> Iterator[str]:
    name = component["name"]
    schedule = component["schedule"] or (
        "no schedule" if component["declared"] else f'no [components."{name}"] in hmas.toml'
    )
    if component["last_seen"]:
        yield f"{name} ({schedule}): {component['last_event']} {checkup.ago(component['last_seen'])}"
    else:
        yield f"{name} ({schedule}): never seen. Its job should run under `hmas wrap {name} -- COMMAND`."
    for beat in component["records"]:
        status = f"exit status {beat['exit_status']}" if beat["exit_status"] else None
        details = (beat["key"], status, None if beat["seconds"] is None else f"{beat['seconds']:.1f} s")
        yield f"  {_when(beat)}  {beat['event']:5}  {', '.join(filter(None, details))}".rstrip()


def _signal(checkup: Checkup, signal: dict[str, Any]) -> Iterator[str]:
    name = signal["name"]
    heading = f"{name} (signal{'' if signal['declared'] else ', not declared'})"
    if signal["last_seen"]:
        yield f"{heading}: {signal['value']} {checkup.ago(signal['last_seen'])}, changed {checkup.ago(signal['since'])}"
    else:
        yield f"{heading}: never fed. Its job should run `hmas signal {name} VALUE`."
    yield from (f"  {_when(reading)}  {reading['value']}" for reading in signal["records"])


def _gate(checkup: Checkup, gate: dict[str, Any]) -> str:
    tallies = (
        f"{each['count']} {each['status']}, the last {checkup.ago(each['last_at'])}" for each in gate["decisions"]
    )
    return f"{gate['name']} (gate): {'; '.join(tallies)}"


def _when(record: dict[str, Any]) -> str:
    return f"{record['at'][:19].replace('T', ' ')}Z"
