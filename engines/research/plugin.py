"""The research loop's commands, settings, tables and health facts."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_engines(register: Any) -> None:
    register("research", "hmas.engines.research.cli.research:engine", help="Backtest strategies, and search for them.")


@hookimpl
def register_config_sections(register: Any) -> None:
    register("research", "hmas.engines.research.settings:ResearchSettings", help="Data, costs, mandates and sizing.")


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.research", "hmas.harness.monitoring.components:ON_DEMAND", help="Searches for strategies.")
    register("hmas.forward", "hmas.harness.monitoring.components:ON_DEMAND", help="Forward tests.")


@hookimpl
def register_health_facts(register: Any) -> None:
    register("research", "hmas.engines.research.facts:source", help="Forward tests that stand still, and the regime.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("research", "hmas.engines.research.schema:MIGRATIONS", help="Searches, the registry and forward tests.")


@hookimpl
def register_pages(register: Any) -> None:
    register("strategies", "hmas.engines.research.dashboard:page", help="Strategies")
