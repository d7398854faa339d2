"""The commands and tables of factor campaigns."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_engines(register: Any) -> None:
    register("factors", "hmas.engines.factors.cli.factors:engine", help="Let models propose factors to fixed gates.")


@hookimpl
def register_components(register: Any) -> None:
    register("hmas.factors", "hmas.harness.monitoring.components:ON_DEMAND", help="Factor campaigns.")


@hookimpl
def register_migrations(register: Any) -> None:
    register("factors", "hmas.engines.factors.schema:MIGRATIONS", help="Campaigns, their trials and their hold-outs.")


@hookimpl
def register_pages(register: Any) -> None:
    register("campaigns", "hmas.engines.factors.dashboard:page", help="Campaigns")
