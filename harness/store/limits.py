"""The store's settings, for a writer that has no configuration at hand."""

import sys
from pathlib import Path

from hmas.harness.config import config_on_disk
from hmas.harness.errors import HmasError
from hmas.harness.store.config import StoreConfig


def limits_on_disk(root: Path) -> StoreConfig:
    """No cap at all where the configuration cannot be read: a guess that is too low would delete artifacts."""
    try:
        return config_on_disk(root).section("store", StoreConfig())
    except HmasError:
        return StoreConfig(max_artifacts_mb=sys.maxsize)
