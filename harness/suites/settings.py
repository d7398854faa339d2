"""`[suites.NAME]` in the configuration."""

import fnmatch
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from hmas.harness.durations import Seconds

DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True)
class SuiteSettings:
    """With a `command` this defines a suite. Without one it tunes the detected suite of that name."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    command: str | None = None
    folder: str = ""
    junit: str | None = None
    paths: tuple[str, ...] = ()
    setup: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    copy: tuple[str, ...] = ()
    lock: str | bool = False
    timeout: Seconds | None = None
    enabled: bool = True

    def __post_init__(self) -> None:
        for path in (self.folder, self.junit or "", *self.copy):
            if path.startswith("/") or ".." in PurePosixPath(path).parts:
                raise ValueError(f"{path!r} must be a relative path that stays inside the repository")
        if any(not PurePosixPath(path).parts for path in self.copy):
            raise ValueError("copy must name files or folders, not the whole repository")
        if self.command is not None and not self.command.strip():
            raise ValueError("command is empty")
        if self.command is None and (self.folder or self.junit):
            raise ValueError("folder and junit need a command")

    def lock_for(self, suite: str) -> str | None:
        return suite if self.lock is True else self.lock or None

    def watches(self, path: str) -> bool:
        """Whether a change to `path` makes the suite due."""
        return any(
            fnmatch.fnmatchcase(path, spelling)
            for pattern in (pattern.removeprefix("./").rstrip("/") for pattern in self.paths)
            for spelling in (pattern, f"{pattern}/*", pattern.replace("**/", ""))
        )


Section = dict[str, SuiteSettings]
