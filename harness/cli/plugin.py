"""The built-in commands."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_COMMANDS = {
    "demo": "Check a false and a true report in a scratch repository.",
    "init": "Write an hmas.toml that lists the suites found here.",
    "log": "List past verifications.",
    "plugins": "List what the installed plugins provide.",
    "schema": "Print the JSON schema of a claims file.",
    "serve": "Offer the router as an OpenAI-compatible endpoint, and keep models warm.",
    "show": "Print a past verification again.",
    "sign": "Approve, with an SSH key, what a change does to the rules.",
    "skeptic": "Ask a small model whether documents support claims.",
    "store": "Find, check, trim and back up the record.",
    "verify": "Check a report against the change, the tests and the files.",
}


@hookimpl
def register_commands(register: Any) -> None:
    for name, help in _COMMANDS.items():
        register(name, f"hmas.harness.cli.{name}:{name}", help=help)


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.serve", "hmas.harness.serving.journal:COMPONENT", help="The router's endpoint.")
