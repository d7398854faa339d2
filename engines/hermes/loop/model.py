"""What a run is asked, and what each stage leaves for the next. The fields are keys of `--json`."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hmas.engines.events.signals.firing import Signal
from hmas.engines.events.signals.overlay import RegimeVector
from hmas.engines.hermes.attesting import Receipt
from hmas.engines.hermes.playbooks import Playbook
from hmas.engines.hermes.risk.examining import Finding
from hmas.engines.market.regimes.summary import Indicator
from hmas.harness.gates import GateStatus


@dataclass(frozen=True, kw_only=True)
class Brief:
    underlying: str
    chain: str | None
    as_of: datetime
    is_replay: bool
    prices: Path | None = None
    column: str | None = None
    market: Path | None = None
    volatility: float | None = None
    ideator: str | None = None
    drafter: str | None = None


@dataclass(frozen=True, kw_only=True)
class Step:
    summary: str
    notes: tuple[str, ...] = ()
    status: GateStatus = GateStatus.PASS


@dataclass(frozen=True, kw_only=True)
class Intake(Step):
    headlines: dict[int, str]
    """By event."""
    signals: tuple[Signal, ...]
    """Those that fire."""
    vector: RegimeVector


@dataclass(frozen=True, kw_only=True)
class Regime(Step):
    regime: str | None = None
    indicators: tuple[Indicator, ...] = ()
    closes: tuple[float, ...] = ()
    """The underlying's, if the prices are its own."""
    closes_a_year: int = 252


@dataclass(frozen=True, kw_only=True)
class Ideas(Step):
    playbooks: tuple[Playbook, ...]
    author: str


@dataclass(frozen=True, kw_only=True)
class Candidate:
    playbook: str
    receipt: Receipt | None
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class Candidates(Step):
    candidates: tuple[Candidate, ...]


@dataclass(frozen=True, kw_only=True)
class Proposed(Step):
    proposal: int | None = None
    """None once it can go no further."""
