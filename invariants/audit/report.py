"""What came of an audit."""

from dataclasses import dataclass, field

from hmas.invariants.audit.drafts import Draft


@dataclass(frozen=True)
class Known:
    """An observation that holds, and has a finding already."""

    id: str
    title: str
    status: str
    found: str


@dataclass(frozen=True)
class Rejected:
    title: str
    reason: str
    auditor: str


@dataclass
class AuditReport:
    path: str
    complete: bool = True
    """Every batch got a valid reply."""
    findings: list[Draft] = field(default_factory=list)
    known: list[Known] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)
    """Why, by path. A file that was read only in part is here."""
    auditors: list[str] = field(default_factory=list)
    """Those that gave a valid reply."""
    notes: list[str] = field(default_factory=list)
    cost: float = 0.0
