"""The public API of the invariants. Each name is imported when it is first used; the rest is private."""

from typing import TYPE_CHECKING

from hmas.harness.exports import lazily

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

__getattr__ = lazily(__name__, _HOMES)
