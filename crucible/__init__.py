"""The public API of the crucible. Each name is imported when it is first used; the rest is private."""

from typing import TYPE_CHECKING

from hmas.harness.exports import lazily

if TYPE_CHECKING:
    from hmas.crucible.comparing import compare
    from hmas.crucible.drills.drilling import DrillOptions, drill
    from hmas.crucible.drills.model import Drill
    from hmas.crucible.model import BakeOff, Comparison, Decision
    from hmas.crucible.rule import Rule
    from hmas.crucible.runbooks.rehearsal import check_runbook, run_runbook
    from hmas.crucible.runbooks.shelf import find_runbook
    from hmas.crucible.running import BakeOffOptions, bake_off

__all__ = [
    "BakeOff",
    "BakeOffOptions",
    "Comparison",
    "Decision",
    "Drill",
    "DrillOptions",
    "Rule",
    "bake_off",
    "check_runbook",
    "compare",
    "drill",
    "find_runbook",
    "run_runbook",
]

_HOMES = {
    "comparing": ("compare",),
    "drills.drilling": ("DrillOptions", "drill"),
    "drills.model": ("Drill",),
    "model": ("BakeOff", "Comparison", "Decision"),
    "rule": ("Rule",),
    "runbooks.rehearsal": ("check_runbook", "run_runbook"),
    "runbooks.shelf": ("find_runbook",),
    "running": ("BakeOffOptions", "bake_off"),
}

__getattr__ = lazily(__name__, _HOMES)
