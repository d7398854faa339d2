"""The result of checking one report. Its fields are the keys of `hmas verify --json`."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from hmas.harness.claims.model import Status
from hmas.harness.errors import Exit

RUNGS = {0: "fixed checks", 1: "skeptic", 2: "panel", 3: "scoreboard"}
CONFIDENCE = "confidence"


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
    rung: int = 0
    """The highest that it reached."""
    p: float | None = None
    """The skeptic's probability that the artifacts support it."""
    opinions: tuple[Mapping[str, Any], ...] = ()
    """Of the skeptic, each reviewer and a person, in the order in which they were given."""

    @property
    def has_support(self) -> bool:
        return self.status is Status.UNCHECKED and self.p is not None and self.p >= 0.5

    @property
    def is_neutral(self) -> bool:
        """It counts neither for the report nor, under `strict`, against it."""
        return self.has_support or (self.kind, self.status) == (CONFIDENCE, Status.UNCHECKED)

    @property
    def is_doubted(self) -> bool:
        return self.status is Status.UNCHECKED and self.p is not None and self.p < 0.5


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
    rungs_not_run: tuple[Mapping[str, Any], ...] = ()

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        return cls(
            verdict=Verdict(document["verdict"]),
            report=document["report"],
            claims=tuple(map(_claim_from_json, document["claims"])),
            receipt=Receipt(**document["receipt"] | {"rungs": tuple(document["receipt"]["rungs"])}),
            gates=tuple(document["gates"]),
            suites=tuple(document["suites"]),
            notes=tuple(document["notes"]),
            rungs_not_run=tuple(document.get("rungs_not_run", ())),
        )


def _claim_from_json(claim: dict[str, Any]) -> JudgedClaim:
    restored: dict[str, Any] = {key: tuple(claim.get(key, ())) for key in ("evidence", "opinions")}
    restored["status"] = Status(claim["status"])
    return JudgedClaim(**claim | restored)


def worst_first(claims: Iterable[JudgedClaim]) -> tuple[JudgedClaim, ...]:
    return tuple(sorted(claims, key=lambda claim: (list(Status).index(claim.status), not claim.is_doubted)))


def verdict_on(claims: Iterable[JudgedClaim], *, strict: bool) -> Verdict:
    statuses = {claim.status for claim in claims if not claim.is_neutral}
    if Status.REFUTED in statuses:
        return Verdict.REFUTED
    if Status.UNVERIFIED in statuses or (strict and Status.UNCHECKED in statuses):
        return Verdict.UNVERIFIED
    return Verdict.VERIFIED if Status.VERIFIED in statuses else Verdict.NO_CLAIM
