"""The public API of the crucible. Each name is imported when it is first used; the rest is private."""

from typing import TYPE_CHECKING

from hmas.harness.exports import lazily

if TYPE_CHECKING:
    from hmas.crucible.comparing import compare
    from hmas.crucible.model import BakeOff, Comparison, Decision
    from hmas.crucible.rule import Rule
    from hmas.crucible.running import Options, run

__all__ = ["BakeOff", "Comparison", "Decision", "Options", "Rule", "compare", "run"]

_HOMES = {
    "comparing": ("compare",),
    "model": ("BakeOff", "Comparison", "Decision"),
    "rule": ("Rule",),
    "running": ("Options", "run"),
}

__getattr__ = lazily(__name__, _HOMES)
