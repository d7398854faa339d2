"""What the scoreboard adds to HMAS."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_commands(register: Any) -> None:
    register("outcome", "hmas.harness.cli.outcome:outcome", help="Record whether a report turned out to be true.")
    register("scoreboard", "hmas.harness.cli.scoreboard:scoreboard", help="Show how often agents and reviewers err.")


@hookimpl
def register_outcome_sources(register: Any) -> None:
    register("reverts", "hmas.harness.scoreboard.reverts:source", help="A commit that a receipt judged was reverted.")


@hookimpl
def register_health_facts(register: Any) -> None:
    register(
        "outcomes", "hmas.harness.scoreboard.facts:source", help="A refresh records the outcomes that sources see."
    )


@hookimpl
def register_migrations(register: Any) -> None:
    register("scoreboard", "hmas.harness.scoreboard.schema:MIGRATIONS", help="Forecasts and outcomes.")


@hookimpl
def register_pages(register: Any) -> None:
    register("scoreboard", "hmas.harness.scoreboard.dashboard:page", help="Scoreboard")
