"""`[panel]` in the configuration."""

from dataclasses import dataclass
from typing import ClassVar

from hmas.harness.globs import check_globs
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
        if self.state_changing:
            check_globs(self.state_changing, key="state_changing")
        if self.max_characters < _FEWEST_CHARACTERS:
            raise ValueError(f"max_characters must be at least {_FEWEST_CHARACTERS}")
