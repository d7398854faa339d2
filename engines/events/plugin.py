"""World events: the commands, sources, settings, tables and health facts."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_engines(register: Any) -> None:
    register("events", "hmas.engines.events.cli.events:engine", help="Read the news, and grade what it predicts.")


@hookimpl
def register_event_sources(register: Any) -> None:
    # Each is asked in turn whether a file is its own, so the least choosy is the last.
    register("audio", "hmas.engines.events.sources.audio:source", help="Speech, through a local Whisper.")
    register("feed", "hmas.engines.events.sources.feed:source", help="RSS and Atom.")
    register("gdelt", "hmas.engines.events.sources.gdelt:source", help="GDELT's events, knowledge graph and articles.")
    register("notes", "hmas.engines.events.sources.notes:source", help="Markdown and plain text.")
    register("index", "hmas.engines.events.sources.index:source", help="Macro and uncertainty indices.")
    register("table", "hmas.engines.events.sources.table:source", help="Headlines in CSV, JSON or JSON Lines.")


@hookimpl
def register_config_sections(register: Any) -> None:
    register("events", "hmas.engines.events.settings:EventSettings", help="Watched assets, signals and their grading.")


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.events", "hmas.harness.monitoring.components:ON_DEMAND", help="Ingests the news.")


@hookimpl
def register_health_facts(register: Any) -> None:
    register("events", "hmas.engines.events.facts:source", help="Predictions that nobody has scored.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("events", "hmas.engines.events.schema:MIGRATIONS", help="The catalogue of events, and its scores.")


@hookimpl
def register_pages(register: Any) -> None:
    register("events", "hmas.engines.events.dashboard:page", help="Events")
