"""Execution: its switch, its paper venue, its tables and its breaker."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_venues(register: Any) -> None:
    register("paper", "hmas.engines.hermes.execution.paper:PaperVenue", help="Fills against saved quotes.")


@hookimpl
def register_config_sections(register: Any) -> None:
    register(
        "execution",
        "hmas.engines.hermes.execution.settings:ExecutionSettings",
        help="Whether orders are placed, and where.",
    )


@hookimpl
def register_health_facts(register: Any) -> None:
    register("breaker", "hmas.engines.hermes.execution.facts:source", help="A circuit breaker that has halted trading.")


@hookimpl
def register_migrations(register: Any) -> None:
    register(
        "execution", "hmas.engines.hermes.execution.schema:MIGRATIONS", help="Orders, the breaker and the paper venue."
    )
