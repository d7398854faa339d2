"""The crucible's commands, tables, heartbeats and health facts."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_commands(register: Any) -> None:
    register("crucible", "hmas.crucible.cli.crucible:crucible", help="Find out whether a challenger earns the seat.")
    register("drill", "hmas.crucible.cli.drill:drill", help="Find out where a weak model cannot follow a runbook.")
    register("runbook", "hmas.crucible.cli.runbook:runbook", help="List, make, check and run procedures.")


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.crucible", "hmas.crucible.heartbeat:COMPONENT", help="Bake-offs.")
    register("hmas.drill", "hmas.crucible.heartbeat:COMPONENT", help="Drills.")


@hookimpl
def register_config_sections(register: Any) -> None:
    register("drills", "hmas.crucible.drills.settings:Section", help="Which runbooks must be drilled, and how often.")


@hookimpl
def register_health_facts(register: Any) -> None:
    register("drills", "hmas.crucible.drills.facts:source", help="Drills that are failing or overdue.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("crucible", "hmas.crucible.schema:MIGRATIONS", help="Bake-offs, their attempts and decisions, and drills.")


@hookimpl
def register_pages(register: Any) -> None:
    register("bakeoffs", "hmas.crucible.dashboard:bakeoffs", help="Bake-offs")
    register("drills", "hmas.crucible.dashboard:drills", help="Drills")
