"""The store's own tables and configuration."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")


@hookimpl
def register_migrations(register: Any) -> None:
    register(
        "store",
        "hmas.harness.store.schema:MIGRATIONS",
        help="The chain, artifacts, verifications, suite runs and backups.",
    )


@hookimpl
def register_config_sections(register: Any) -> None:
    register("store", "hmas.harness.store.config:StoreConfig", help="The size cap on artifacts.")
    register("backups", "hmas.harness.store.backups.settings:BackupSettings", help="Where backups go, and how often.")
