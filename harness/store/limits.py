"""The store's settings, for a writer that has no configuration at hand."""

from pathlib import Path

from hmas.harness.config import config_on_disk
from hmas.harness.errors import HmasError
from hmas.harness.store.config import NO_CAP, StoreConfig


def limits_on_disk(root: Path) -> StoreConfig:
    try:
        return config_on_disk(root).section("store", StoreConfig())
    except HmasError:
        return NO_CAP
