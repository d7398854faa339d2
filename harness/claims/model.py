"""Claims, the kinds that they come in, and rulings on them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

if TYPE_CHECKING:
    from hmas.harness.claims.evidence import Evidence
    from hmas.harness.report.statements import Statement

Details = TypeVar("Details")


class Status(StrEnum):
    """Worst first."""

    REFUTED = "refuted"
    UNVERIFIED = "unverified"
    UNCHECKED = "unchecked"
    VERIFIED = "verified"

    @property
    def is_bad(self) -> bool:
        """It keeps a report from being accepted."""
        return self in {Status.REFUTED, Status.UNVERIFIED}


@dataclass(frozen=True)
class Ruling:
    """What was found. `evidence` is lines for a person to read; `command` reproduces the finding."""

    status: Status
    found: str
    evidence: tuple[str, ...] = ()
    command: str | None = None

    @classmethod
    def verified(cls, found: str, *, evidence: Iterable[str] = (), command: str | None = None) -> Self:
        return cls(Status.VERIFIED, found, tuple(evidence), command)

    @classmethod
    def refuted(cls, found: str, *, evidence: Iterable[str] = (), command: str | None = None) -> Self:
        return cls(Status.REFUTED, found, tuple(evidence), command)

    @classmethod
    def unverified(cls, found: str, *, evidence: Iterable[str] = (), command: str | None = None) -> Self:
        """A fixed check should settle the claim, and its evidence is missing."""
        return cls(Status.UNVERIFIED, found, tuple(evidence), command)

    @classmethod
    def unchecked(cls, found: str) -> Self:
        """No fixed check applies."""
        return cls(Status.UNCHECKED, found)


def worst(rulings: Iterable[Ruling]) -> Ruling:
    """The ruling on a claim whose parts must all hold."""
    return min(rulings, key=lambda ruling: list(Status).index(ruling.status))


@dataclass(frozen=True)
class ClaimKind(Generic[Details]):
    """One sort of claim. `details` is a frozen dataclass, whose fields are also the kind's keys in a claims file."""

    details: type[Details]
    read: Callable[["Statement"], Iterable[Details]]
    """Given each asserted statement of a report."""
    check: Callable[[Details, "Evidence"], Ruling]
    cue: str = field(default="", kw_only=True)
    """A short pattern. To save time, `read` is given only pasted output and the statements whose shape has it."""


@dataclass(frozen=True)
class Claim:
    kind: str
    quote: str
    details: Any

    @property
    def paths(self) -> list[str]:
        """The files that its details name, as the report spelled them."""
        single = (getattr(self.details, key, None) for key in ("path", "to"))
        return [*filter(None, single), *getattr(self.details, "paths", ())]


def files_said_to_change(claims: Iterable[Claim]) -> list[str]:
    kinds = {"file_created", "file_changed", "file_deleted", "file_renamed", "symbol_added", "tests_added"}
    return list(dict.fromkeys(path for claim in claims if claim.kind in kinds for path in claim.paths))
