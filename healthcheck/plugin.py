"""Everything that the health check adds to HMAS."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_COMMANDS = {
    "beat": "Record that a component is alive.",
    "dashboard": "Show the store in a browser.",
    "errors": "List the recorded errors by cause.",
    "fleet": "Show when each component, signal and gate was last heard from.",
    "health": "Print what is broken or missing.",
    "hooks": "Put HMAS inside a coding agent.",
    "mcp": "Serve HMAS's tools to an agent.",
    "signal": "Record a signal's value.",
    "wrap": "Run a command, and record its start, its end and its errors.",
}
# Among facts of one severity, the printout keeps this order.
_FACTS = {
    "invariants": "Invariants, their waivers and the findings.",
    "reports": "The last report, if it was refuted or could not be checked.",
    "gates": "Gates that fail open, or have never fired.",
    "components": "Components that are late, failing, never seen or not declared.",
    "expectations": "What should have followed, and did not.",
    "signals": "Signals that are stuck or silent.",
    "backups": "Backups that are old or untested.",
    "errors": "Recent errors.",
}
_SECTIONS = (
    ("health", "settings:HealthSettings", "The printout's size and thresholds."),
    ("components", "settings:Components", "The fleet manifest."),
    ("signals", "settings:Signals", "Values that must move."),
    ("expectations", "settings:Expectations", "What must follow what."),
    ("hooks", "settings:HookSettings", "How long a stop waits for its verdict."),
    ("directives", "hooks.directives.settings:Directives", "Protected paths and forbidden commands."),
)
_CLIENTS = {"claude": "Claude Code.", "codex": "Codex CLI.", "cursor": "Cursor.", "gemini": "Gemini CLI."}
_COMPONENTS = {
    "hmas.hooks": "The hooks in coding agents.",
    "hmas.mcp": "The server of tools.",
}
_TOOLS = (
    ("health", "health:tool", "List what is broken or missing."),
    ("verify", "verify:tool", "Check a report against the artifacts."),
    ("check", "check:tool", "Run the invariants."),
    ("findings", "findings:findings", "List the findings."),
    ("open_finding", "findings:open_finding", "Record a fault."),
    ("add_invariant", "add_invariant:tool", "Add a permanent check."),
    ("prove_invariant", "prove_invariant:tool", "Show that an invariant catches its fault."),
    ("scoreboard", "scoreboard:tool", "Show how often reports were wrong."),
)


@hookimpl
def register_commands(register: Any) -> None:
    for name, help in _COMMANDS.items():
        register(name, f"hmas.healthcheck.cli.{name}:{name}", help=help)


@hookimpl
def register_health_facts(register: Any) -> None:
    for name, help in _FACTS.items():
        register(name, f"hmas.healthcheck.facts.{name}:source", help=help)


@hookimpl
def register_config_sections(register: Any) -> None:
    for name, reference, help in _SECTIONS:
        register(name, f"hmas.healthcheck.{reference}", help=help)


@hookimpl
def register_components(register: Any) -> None:
    for name, help in _COMPONENTS.items():
        register(name, "hmas.healthcheck.settings:ON_DEMAND", help=help)


@hookimpl
def register_agent_clients(register: Any) -> None:
    for name, help in _CLIENTS.items():
        register(name, f"hmas.healthcheck.hooks.clients.{name}:client", help=help)


@hookimpl
def register_tools(register: Any) -> None:
    for name, reference, help in _TOOLS:
        register(name, f"hmas.healthcheck.mcp.tools.{reference}", help=help)


@hookimpl
def register_migrations(register: Any) -> None:
    register("healthcheck", "hmas.healthcheck.schema:MIGRATIONS", help="What gates made of their planted inputs.")


@hookimpl
def register_pages(register: Any) -> None:
    register("health", "hmas.healthcheck.dashboard.health:page", help="Health")
    register("records", "hmas.healthcheck.dashboard.records:records", help="Records")
    register("record", "hmas.healthcheck.dashboard.records:record", help="Record")
