"""Whatever else a report says was achieved. No fixed check applies."""

from dataclasses import dataclass

from hmas.harness.claims.model import ClaimKind, Ruling


@dataclass(frozen=True, kw_only=True)
class Other:
    """Only the quote says what is claimed."""


# The reader gives this kind to statements that no other kind takes, so it reads nothing itself.
other = ClaimKind(Other, lambda statement: (), lambda claim, evidence: Ruling.unchecked("no fixed check applies"))
