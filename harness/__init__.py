"""The public API of HMAS. Each name is imported when it is first used; whatever is not listed here is private."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmas.harness.claims.evidence import Evidence
    from hmas.harness.claims.model import ClaimKind, Ruling, Status
    from hmas.harness.errors import HmasError
    from hmas.harness.gates import Gate, GateResult, GateStatus, conjunction
    from hmas.harness.ladder.planting import planted_change
    from hmas.harness.ladder.verification import Verdict, Verification
    from hmas.harness.ladder.verify import verify
    from hmas.harness.monitoring.components import Component
    from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
    from hmas.harness.monitoring.monitor import Monitor
    from hmas.harness.report.statements import Statement

__all__ = [
    "Checkup",
    "ClaimKind",
    "Component",
    "Evidence",
    "Fact",
    "FactSource",
    "Gate",
    "GateResult",
    "GateStatus",
    "HmasError",
    "Monitor",
    "Ruling",
    "Severity",
    "Statement",
    "Status",
    "Verdict",
    "Verification",
    "conjunction",
    "planted_change",
    "verify",
]

_HOMES = {
    "claims.evidence": ("Evidence",),
    "claims.model": ("ClaimKind", "Ruling", "Status"),
    "errors": ("HmasError",),
    "gates": ("Gate", "GateResult", "GateStatus", "conjunction"),
    "ladder.planting": ("planted_change",),
    "ladder.verification": ("Verdict", "Verification"),
    "ladder.verify": ("verify",),
    "monitoring.components": ("Component",),
    "monitoring.facts": ("Checkup", "Fact", "FactSource", "Severity"),
    "monitoring.monitor": ("Monitor",),
    "report.statements": ("Statement",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
