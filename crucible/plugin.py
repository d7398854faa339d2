"""The crucible's command, tables and heartbeat."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_commands(register: Any) -> None:
    register("crucible", "hmas.crucible.cli.crucible:crucible", help="Find out whether a challenger earns the seat.")


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.crucible", "hmas.crucible.heartbeat:COMPONENT", help="Bake-offs.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("crucible", "hmas.crucible.schema:MIGRATIONS", help="Bake-offs, their attempts and their decisions.")
