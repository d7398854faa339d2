"""The tables that running things write to."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_migrations(register: Any) -> None:
    help = "Beats, signals, errors, notices and the runs of gates."
    register("monitoring", "hmas.harness.monitoring.schema:MIGRATIONS", help=help)
