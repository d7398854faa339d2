"""`[execution]` in the configuration."""

from dataclasses import dataclass
from typing import ClassVar

PAPER = "paper"


@dataclass(frozen=True, kw_only=True)
class ExecutionSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    enabled: bool = False
    venue: str = PAPER
    participation: float = 0.1
    """The share of a contract's volume or open interest that the paper venue fills."""

    def __post_init__(self) -> None:
        if not 0 < self.participation <= 1:
            raise ValueError("participation must be above 0, and at most 1")
