"""`hmas watch`."""

import contextlib
import json
import time
from dataclasses import asdict
from pathlib import Path

import click

from hmas.harness.cli.output import format_options, personal_config, print_json, printable, warn
from hmas.harness.errors import Exit, HmasError
from hmas.harness.text import plural
from hmas.healthcheck.alerts.watcher import BusyError, Round, Watcher
from hmas.healthcheck.examination import Health


@click.command(epilog="Example: hmas watch --once --notify ntfys://my-private-topic")
@click.option("--once", is_flag=True, help="Run one round, as a timer does. Exits 3 if a delivery failed.")
@click.option("--refresh", is_flag=True, help="Refresh everything in each round, invariants too, and not only probes.")
@click.option("--notify", metavar="URL", multiple=True, help="An Apprise URL to tell, besides those configured.")
@click.option("--retire", is_flag=True, help="Record that this worktree is no longer watched, and do nothing else.")
@format_options()
def watch(*, once: bool, refresh: bool, notify: tuple[str, ...], retire: bool, output_format: str) -> Exit:
    """Send an alert when a health fact appears and when it clears, and deliver each notice.

    The receivers are those of `urls` under [alerts], of HMAS_ALERT_URLS and of --notify. To run it on a schedule, see
    `hmas init --timer`.
    """
    watcher = Watcher(Path.cwd(), notify=notify, refresh=refresh, config=personal_config())
    if retire:
        if once or refresh or notify:
            raise click.UsageError("--retire runs no round. Give it alone.")
        watcher.retire()
        click.echo(json.dumps({"retired": True}) if output_format == "json" else "No watcher is expected here now.")
        return Exit.HOLDS
    if once:
        return _one_round(watcher, output_format, once=True)
    # The root command turns SIGTERM into SystemExit. For a loop, being stopped is the normal end.
    with contextlib.suppress(KeyboardInterrupt, SystemExit):
        while True:
            started = time.monotonic()
            status = _one_round(watcher, output_format, once=False)
            if status is Exit.BAD_INPUT and not watcher.has_started:
                return status
            time.sleep(max(started + watcher.settings.every.total_seconds() - time.monotonic(), 0))
    return Exit.HOLDS


def _one_round(watcher: Watcher, output_format: str, *, once: bool) -> Exit:
    try:
        done = watcher.round()
    except BusyError as error:
        warn(str(error))
        return Exit.UNDECIDED
    except Exception as error:
        click.echo(f"Error: {watcher.report(error)}", err=True)
        return error.exit_status if isinstance(error, HmasError) else Exit.UNDECIDED
    for outcome in done.deliveries:
        if outcome.error:
            warn(printable(f"Delivery to {outcome.receiver} failed, and is tried again next round: {outcome.error}."))
    if output_format == "json":
        facts = Health(done.at, done.facts, ()).to_json()["facts"]
        document = {"at": done.at, "facts": facts, "deliveries": list(map(asdict, done.deliveries))}
        print_json(document) if once else click.echo(json.dumps(document))
    else:
        click.echo(_summary(done))
    return Exit.UNDECIDED if any(outcome.error for outcome in done.deliveries) else Exit.HOLDS


def _summary(done: Round) -> str:
    sent = [
        f"Sent {plural(outcome.alerts, 'alert')} and {plural(outcome.notices, 'notice')} to {outcome.receiver}."
        for outcome in done.deliveries
        if outcome.messages
    ]
    return printable(" ".join([f"{done.at}: {plural(len(done.facts), 'fact')}.", *(sent or ["Nothing was sent."])]))
