"""What the scoreboard adds to HMAS."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_migrations(register: Any) -> None:
    register("scoreboard", "hmas.harness.scoreboard.schema:MIGRATIONS", help="Forecasts and outcomes.")
