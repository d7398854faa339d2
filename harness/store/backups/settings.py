"""The `[backups]` section of the configuration."""

from dataclasses import dataclass
from datetime import timedelta
from typing import ClassVar

from hmas.harness.durations import Duration


@dataclass(frozen=True, kw_only=True)
class BackupSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    folder: str | None = None
    every: Duration = timedelta(days=1)
    rehearse_every: Duration = timedelta(days=30)
    keep: int = 14

    def __post_init__(self) -> None:
        if self.keep < 1:
            raise ValueError("keep must be at least 1")
        if self.folder is not None and not (self.folder.strip() and self.folder.isprintable()):
            raise ValueError("folder must be a path; leave it out for the default")
