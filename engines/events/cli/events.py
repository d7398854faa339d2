"""`hmas events`."""

import click

from hmas.engines.events.cli.demo import demo
from hmas.engines.events.cli.queries import items, list_events, precedents, regime, show, signals, types
from hmas.engines.events.cli.recording import confirm, ingest, score
from hmas.engines.events.cli.study import study
from hmas.harness.engines import Engine


@click.group(
    commands=[ingest, confirm, list_events, items, show, precedents, signals, regime, score, types, study],
    epilog="Example: hmas events ingest headlines.csv && hmas events score --prices closes.csv",
)
def events() -> None:
    """Read the news into a point-in-time catalogue, and grade what it predicts."""


engine = Engine(extra="quant", commands=events, demo=demo)
