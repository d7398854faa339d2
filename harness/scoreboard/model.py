"""A forecast is a probability that something holds. Its outcome comes later, under the same subject."""

from dataclasses import dataclass
from typing import Literal

from hmas.harness.store.store import Record

PERSON = "person"
RECEIPT = "receipt:"


@dataclass(frozen=True, kw_only=True)
class Forecast:
    role: str
    """`skeptic`, `panel`, `top` or `person`; a plugin may have others."""
    forecaster: str
    model: str | None = None
    task: str | None = None
    p: float | None
    """None if it was asked and gave no usable answer."""

    def record(self, subject: str) -> Record:
        return "forecasts", {"subject": subject, **vars(self)}, {}


@dataclass(frozen=True)
class Outcome:
    subject: str
    result: Literal["held", "failed", "withdrawn"]
    """`withdrawn` takes back what the same source said before."""
    source: str
    """`person`, or the name of the plugin's source that saw it."""
    note: str | None = None

    def record(self) -> Record:
        return "outcomes", vars(self), {}


def receipt_subject(id: int) -> str:
    return f"{RECEIPT}{id}"
