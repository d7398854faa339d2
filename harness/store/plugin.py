"""The store's own tables and configuration."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_migrations(register: Any) -> None:
    register(
        "store", "hmas.harness.store.schema:MIGRATIONS", help="The chain, artifacts, verifications and suite runs."
    )


@hookimpl
def register_config_sections(register: Any) -> None:
    register("store", "hmas.harness.store.config:StoreConfig", help="The size cap on artifacts.")
