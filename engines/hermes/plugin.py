"""Hermes up to a person's approval, and after the fills. Execution is a plugin of its own."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_GATES = {
    "trade-size": ("size", "The most that one trade may lose."),
    "trade-concentration": ("concentration", "The most at risk in one underlying, and in all."),
    "monthly-loss": ("monthly_loss", "No new trade in a month that has lost its limit."),
    "trade-duration": ("duration", "The days to expiry."),
    "trade-book": ("book", "The book is as the proposal takes it to be."),
    "fresh-quotes": ("quotes", "The market is still the one that was attested."),
    "released-capital": ("released", "A strategy gets no more than a person has released."),
}


@hookimpl
def register_engines(register: Any) -> None:
    register("hermes", "hmas.engines.hermes.cli.hermes:engine", help="From the news to an approved paper trade.")


@hookimpl
def register_gates(register: Any) -> None:
    for name, (attribute, words) in _GATES.items():
        register(name, f"hmas.engines.hermes.risk.gates:{attribute}", help=words, subject="proposal")


@hookimpl
def register_config_sections(register: Any) -> None:
    register("hermes", "hmas.engines.hermes.settings:TradingPlan", help="The trading plan.")


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.hermes", "hmas.harness.monitoring.components:ON_DEMAND", help="The loop from news to a trade.")


@hookimpl
def register_health_facts(register: Any) -> None:
    register("hermes", "hmas.engines.hermes.facts:source", help="What was approved, and has no fills.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("hermes", "hmas.engines.hermes.schema:MIGRATIONS", help="Runs, proposals, decisions and the journal.")


@hookimpl
def register_pages(register: Any) -> None:
    register("trades", "hmas.engines.hermes.dashboard:page", help="Trades")
