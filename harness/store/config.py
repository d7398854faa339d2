"""The `[store]` section of the configuration."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class StoreConfig:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    max_artifacts_mb: int = 1024

    def __post_init__(self) -> None:
        if self.max_artifacts_mb < 1:
            raise ValueError("max_artifacts_mb must be at least 1")


NO_CAP = StoreConfig(max_artifacts_mb=2**40)
"""For a writer that cannot read the configuration: a guess that is too low would delete artifacts."""
