"""`[directives]` in the configuration."""

from dataclasses import dataclass
from typing import ClassVar

from hmas.harness.patterns import lazy
from hmas.harness.shapes import Strings

_QUOTATION = lazy(r"'[^']*'", r'"[^"]*"', r"\\.")
_NOT_IN_A_COMMAND = lazy(r"""^\s*(?:[!#|]|\w+=|$)|['"&;<>()`\n]|\|\s*(?:\||$)""")


@dataclass(frozen=True, kw_only=True)
class Directives:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    protected_paths: Strings = ()
    forbidden_commands: Strings = ()
    defaults: bool = True
    """Whether HMAS's own rules are protected too."""

    def __post_init__(self) -> None:
        # A rule that can match nothing would fail in silence.
        for pattern in self.protected_paths:
            if not pattern.strip("!/ ") or ".." in pattern.split("/"):
                raise ValueError(f"{pattern!r} in protected_paths is no path in the project; write one like 'data/'")
        for pattern in self.forbidden_commands:
            if _NOT_IN_A_COMMAND.search(_QUOTATION.sub("word", pattern)):
                raise ValueError(
                    f"{pattern!r} in forbidden_commands is not one command or pipeline; write one like 'git push -f'"
                )
