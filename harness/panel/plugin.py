"""What the panel adds to HMAS."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_commands(register: Any) -> None:
    register("review", "hmas.harness.cli.review:review", help="Decide what the panel left for a person.")


@hookimpl
def register_config_sections(register: Any) -> None:
    register("panel", "hmas.harness.panel.settings:PanelSettings", help="Who reviews, and which paths change state.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("panel", "hmas.harness.panel.schema:MIGRATIONS", help="Reviews left for a person, and their rulings.")


@hookimpl
def register_approvals(register: Any) -> None:
    help = "A change to state-changing paths."
    register("state-change", "hmas.harness.panel.state_changes:approvals_wanted", help=help)


@hookimpl
def register_health_facts(register: Any) -> None:
    register("reviews", "hmas.harness.panel.facts:source", help="Reviews that have waited over a day.")
