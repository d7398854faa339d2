"""The result of checking one report. Its fields are the keys of `hmas verify --json`."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from hmas.harness.claims.model import Status
from hmas.harness.errors import Exit


class Verdict(StrEnum):
    REFUTED = "refuted"
    UNVERIFIED = "unverified"
    VERIFIED = "verified"
    NO_CLAIM = "no-claim"

    @property
    def exit_status(self) -> Exit:
        return {Verdict.REFUTED: Exit.FAILED, Verdict.UNVERIFIED: Exit.UNDECIDED}.get(self, Exit.HOLDS)


@dataclass(frozen=True, kw_only=True)
class JudgedClaim:
    """A claim and what was found. A gate that does not pass appears as a claim too, with its name as the kind."""

    kind: str
    quote: str
    status: Status
    found: str
    evidence: tuple[str, ...] = ()
    command: str | None = None
    details: Mapping[str, Any] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """What was judged, and where the record is. `id` and `head` are None if nothing could be recorded."""

    id: int | None = None
    head: str | None = None
    at: str
    worktree: str | None
    base: str | None
    base_reason: str | None
    commit: str | None
    tree: str | None
    files_changed: int
    author: str | None
    task: str | None
    confidence: float | None
    rungs: tuple[int, ...]
    strict: bool


@dataclass(frozen=True, kw_only=True)
class Verification:
    verdict: Verdict
    report: str
    claims: tuple[JudgedClaim, ...]
    """Worst first."""
    receipt: Receipt
    gates: tuple[Mapping[str, Any], ...] = ()
    suites: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        claims = (
            JudgedClaim(**claim | {"status": Status(claim["status"]), "evidence": tuple(claim["evidence"])})
            for claim in document["claims"]
        )
        return cls(
            verdict=Verdict(document["verdict"]),
            report=document["report"],
            claims=tuple(claims),
            receipt=Receipt(**document["receipt"] | {"rungs": tuple(document["receipt"]["rungs"])}),
            gates=tuple(document["gates"]),
            suites=tuple(document["suites"]),
            notes=tuple(document["notes"]),
        )


def verdict_on(claims: Iterable[JudgedClaim], *, strict: bool) -> Verdict:
    statuses = {claim.status for claim in claims}
    if Status.REFUTED in statuses:
        return Verdict.REFUTED
    if Status.UNVERIFIED in statuses or (strict and Status.UNCHECKED in statuses):
        return Verdict.UNVERIFIED
    return Verdict.VERIFIED if Status.VERIFIED in statuses else Verdict.NO_CLAIM
