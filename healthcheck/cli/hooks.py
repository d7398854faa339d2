"""`hmas hooks`, and the commands that coding agents call."""

import importlib
import json
import os

import click

from hmas.harness.cli.output import personal_config
from hmas.healthcheck.cli.hooks_setup import doctor, install, uninstall
from hmas.healthcheck.hooks.dispatch import client_named, respond
from hmas.healthcheck.hooks.events import Moment
from hmas.healthcheck.time_limits import LONGEST_WAIT

_client_option = click.option("--client", required=True, metavar="NAME", help="claude, codex, gemini or cursor.")


@click.group(commands=[install, uninstall, doctor], epilog="Example: hmas hooks install claude")
def hooks() -> None:
    """Put HMAS inside a coding agent.

    The agent calls start, stop and pre-tool. Each reads its JSON on standard input, prints one object, and exits 0.
    """


@hooks.command(epilog="""Example: echo '{"session_id": "s1"}' | hmas hooks start --client claude""")
@_client_option
def start(*, client: str) -> None:
    """Give the agent the health printout, and remember the tree."""
    _run(client, Moment.START, "start")


@hooks.command(epilog="""Example: echo '{"last_assistant_message": "Done."}' | hmas hooks stop --client claude""")
@_client_option
@click.option(
    "--wait", type=click.FloatRange(0, LONGEST_WAIT, min_open=True), metavar="SECONDS", help="In place of [hooks] wait."
)
def stop(*, client: str, wait: float | None) -> None:
    """Check the agent's last message, and send it back if it is refuted."""
    _run(client, Moment.STOP, "stop", "worker", "judging", wait=wait)


@hooks.command(epilog="Example: hmas hooks pre-tool --client claude < call.json")
@_client_option
def pre_tool(*, client: str) -> None:
    """Refuse a tool call that the directives forbid."""
    _run(client, Moment.TOOL, "pre_tool")


def _run(client: str, moment: Moment, *modules: str, wait: float | None = None) -> None:
    if os.environ.get("HMAS_HOOK_PROBE"):  # From `hmas hooks doctor`, whose call must leave no record.
        client_named(client)
        for module in modules:
            importlib.import_module(f"hmas.healthcheck.hooks.{module}")
        click.echo(json.dumps({"hmas": "ok"}))
    else:
        click.echo(json.dumps(respond(client, moment, config=personal_config(), wait=wait)))
