"""What the alerts add to HMAS."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_commands(register: Any) -> None:
    register("watch", "hmas.healthcheck.cli.watch:watch", help="Send alerts about health, and deliver notices.")


@hookimpl
def register_config_sections(register: Any) -> None:
    register("alerts", "hmas.healthcheck.alerts.settings:AlertSettings", help="Who is told, and how often.")


@hookimpl
def register_health_facts(register: Any) -> None:
    register("alerts", "hmas.healthcheck.alerts.facts:source", help="A silent watcher, and failed deliveries.")


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.watch", "hmas.healthcheck.settings:ON_DEMAND", help="The watcher that sends alerts.")


@hookimpl
def register_setup_steps(register: Any) -> None:
    register("timer", "hmas.healthcheck.alerts.timer:step", help="Print the schedule that runs `hmas watch`.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("alerts", "hmas.healthcheck.alerts.schema:MIGRATIONS", help="The watcher's rounds, alerts and deliveries.")
