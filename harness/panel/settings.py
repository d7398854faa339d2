"""`[panel]` in the configuration."""

from dataclasses import dataclass
from typing import ClassVar

from hmas.harness.panel.globs import is_glob
from hmas.harness.shapes import Strings

_FEWEST_CHARACTERS = 1000


@dataclass(frozen=True, kw_only=True)
class PanelSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    state_changing: Strings = ()
    reviewers: Strings | None = None
    """None for the holders of the judge's seat below tier 2."""
    top: Strings | None = None
    """None for the judge's seat's holders of tier 2 that are not reviewers."""
    max_characters: int = 60_000

    def __post_init__(self) -> None:
        for glob in self.state_changing:
            if not is_glob(glob):
                raise ValueError(f"state_changing: {glob!r} is not a pattern as in .gitignore")
        if self.state_changing and all(glob.startswith("!") for glob in self.state_changing):
            raise ValueError("state_changing: give at least one pattern that does not begin with '!'")
        if self.max_characters < _FEWEST_CHARACTERS:
            raise ValueError(f"max_characters must be at least {_FEWEST_CHARACTERS}")
