"""What the probes add to HMAS."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_config_sections(register: Any) -> None:
    register("probes", "hmas.healthcheck.probes.settings:Probes", help="What the project depends on.")


@hookimpl
def register_health_facts(register: Any) -> None:
    register("probes", "hmas.healthcheck.probes.facts:source", help="Dependencies that are down, or were not probed.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("probes", "hmas.healthcheck.probes.schema:MIGRATIONS", help="What the probes found.")
