"""An invariant, as its file states it."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, date, datetime
from typing import Any, ClassVar

from hmas.harness.durations import Seconds
from hmas.harness.git.tree import Tree
from hmas.invariants.checks import Check
from hmas.invariants.digests import digest
from hmas.invariants.results import ProofState


def today() -> date:
    return datetime.now(UTC).date()


@dataclass(frozen=True, kw_only=True)
class _Table:
    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}


@dataclass(frozen=True, kw_only=True)
class Fault(_Table):
    """How to bring a fault back: a patch to the code or, for a query, statements for a copy of its database."""

    revision: str | None = None
    found: str = ""
    from_agent: bool = False
    """A tool recorded it, so it is played in the sandbox until it is in the base."""
    patch: str | None = None
    sql: str | None = None

    def __post_init__(self) -> None:
        if not (self.patch or self.sql):
            raise ValueError("a fault needs a patch")

    @property
    def digest(self) -> str:
        """Editors and hooks strip white space from the ends of lines."""
        return digest(self.revision, [line.rstrip() for line in (self.patch or self.sql or "").rstrip().splitlines()])


@dataclass(frozen=True, kw_only=True)
class Proof(_Table):
    check: str
    """The digest of the check that was proven."""
    on: date | None = None
    examples: dict[str, tuple[str, ...]] = field(default_factory=dict)
    faults: tuple[Fault, ...]

    def __post_init__(self) -> None:
        if not self.faults:
            raise ValueError("faults is empty")

    def keys(self) -> dict[str, Any]:
        faults = tuple(asdict(fault) | {"from_agent": fault.from_agent or None} for fault in self.faults)
        return asdict(self) | {"examples": self.examples or None, "faults": faults}


@dataclass(frozen=True, kw_only=True)
class Waiver(_Table):
    reason: str
    until: date
    """The last day on which it holds, in UTC."""

    @property
    def is_live(self) -> bool:
        return today() <= self.until


@dataclass(frozen=True, kw_only=True)
class Retirement(_Table):
    reason: str = ""
    on: date | None = None


@dataclass(frozen=True, kw_only=True)
class Terms(_Table):
    """The keys that every kind has."""

    kind: str
    reason: str = ""
    finding: str | None = None
    from_agent: bool = False
    """A tool added it, so it runs in the sandbox until it is in the base."""
    local: bool = False
    cache: bool = True
    timeout: Seconds | None = None
    baseline: dict[str, str | bool] | None = None
    proof: Proof | None = None
    waiver: Waiver | None = None
    retired: Retirement | None = None

    def __post_init__(self) -> None:
        if wrong := [key for key, path in (self.baseline or {}).items() if path is True]:
            raise ValueError(f"baseline.{wrong[0]}: give the violation's path, or false once it is mended")


@dataclass(frozen=True, kw_only=True)
class Invariant(Terms):
    id: str
    file: str
    """Its own file, or that of the first test that declares it."""
    check: Check

    @property
    def faults(self) -> tuple[Fault, ...]:
        return self.proof.faults if self.proof else ()

    @property
    def is_cacheable(self) -> bool:
        """Its result depends on the tree alone."""
        return self.cache and self.check.is_cacheable and not self.local

    def check_digest(self, tree: Tree) -> str:
        return digest(self.kind, self.check.identity(tree))

    def version(self, tree: Tree) -> str:
        """Changes with anything in its file, and with its tests."""
        return digest(self.id, tree[self.file].id, self.check_digest(tree))

    def proof_state(self, tree: Tree) -> ProofState:
        if self.proof is None:
            return ProofState.UNPROVEN
        return ProofState.PROVEN if self.proof.check == self.check_digest(tree) else ProofState.STALE
