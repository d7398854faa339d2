"""`[events]` in the configuration."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import ClassVar
from zoneinfo import ZoneInfo

from hmas.harness.durations import Duration
from hmas.harness.shapes import Strings

HASHED = "hashed"


@dataclass(frozen=True, kw_only=True)
class EventSettings:
    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    assets: dict[str, Strings] = field(default_factory=dict)
    """Those that are watched: each symbol, and the names that it goes by."""
    market: str = "SPX"
    """The asset that news of the whole economy is about."""
    zone: str = "America/New_York"
    lexicon: str | None = None
    embedder: str = HASHED
    same_story: float = 0.6
    """The similarity from which two headlines are taken to tell of one thing."""
    whisper: str = "openai/whisper-base"
    backfill_after: Duration = timedelta(days=3)
    confirmations: int = 3
    signal_window: Duration = timedelta(days=3)
    most_reviews: int = 100
    horizon: int = 1
    fees: float = 0.001

    def __post_init__(self) -> None:
        zone_named(self.zone)
        if self.confirmations < 2:
            raise ValueError("confirmations must be at least 2: one source is no confirmation")
        if not 1 <= self.horizon <= 250 or self.most_reviews < 0:
            raise ValueError("horizon must be 1 to 250 sessions, and most_reviews at least 0")
        if not 0 < self.same_story <= 1:
            raise ValueError("same_story is a cosine above 0, and at most 1")
        if not 0 <= self.fees < 0.1:
            raise ValueError("fees is the cost of a round trip, as a fraction from 0 to 0.1")
        if not all(name.strip() for symbol, names in self.assets.items() for name in (symbol, *names, self.market)):
            raise ValueError("a symbol or a name is empty")


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a zone, such as Europe/London or UTC") from None
