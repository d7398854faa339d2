"""What a reviewer said, and what came of it."""

from dataclasses import dataclass
from typing import Literal

SUPPORTED, REFUTED, UNPROVEN = "supported", "refuted", "unproven"
FIRST, SECOND = "first", "second"
INCONSISTENT = "inconsistent"
"""Not a verdict: in a comparison, the reviewer's choice changed with the order."""
ERROR = "error"
"""Not a verdict: the reviewer could not be reached, or its reply was not valid."""


@dataclass(frozen=True, kw_only=True)
class Opinion:
    role: Literal["skeptic", "panel", "top", "person"]
    reviewer: str
    verdict: str
    model: str | None = None
    build: str | None = None
    p: float | None = None
    """The probability of support, or that the first of two is the better, where the reviewer has one."""
    quote: str | None = None
    source: str | None = None
    """The exhibit that has the quote."""
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Decision:
    verdict: str | None
    """None if it is left for a person."""
    by: Literal["panel", "top", "person"] | None
    reason: str
    opinions: tuple[Opinion, ...] = ()
