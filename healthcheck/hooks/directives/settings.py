"""`[directives]` in the configuration."""

from dataclasses import dataclass
from typing import ClassVar

from hmas.harness.shapes import Strings


@dataclass(frozen=True, kw_only=True)
class Directives:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    protected_paths: Strings = ()
    forbidden_commands: Strings = ()
