"""The public API of the invariants. Each name is imported when it is first used; the rest is private."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hmas.invariants.checks import Check, Comparison, Observation, Relation, option
    from hmas.invariants.gate import check
    from hmas.invariants.results import CheckReport, Violation
    from hmas.invariants.subject import Subject

__all__ = ["Check", "CheckReport", "Comparison", "Observation", "Relation", "Subject", "Violation", "check", "option"]

_HOMES = {
    "checks": ("Check", "Comparison", "Observation", "Relation", "option"),
    "gate": ("check",),
    "results": ("CheckReport", "Violation"),
    "subject": ("Subject",),
}


# Not by `exports.lazily`: every pytest beside HMAS imports this package, and must load no other.
def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
