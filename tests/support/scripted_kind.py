"""A kind of invariant whose file says what it sees, so that each of the ratchet's decisions can be reached at once."""

from dataclasses import dataclass, field

from hmas.harness.gates import GateStatus
from hmas.invariants.checks import Check, Comparison, Observation, Relation
from hmas.invariants.results import Violation

SIGHTS = {
    "pass": Observation.passed("it passes"),
    "fail": Observation.failed("it fails"),
    "undecided": Observation.undecided("it is undecided"),
    "vacuous": Observation(GateStatus.UNDECIDED, "it is skipped", vacuous=True),
    "incidental": Observation(GateStatus.FAIL, "it cannot import", incidental=True),
}


@dataclass(frozen=True, kw_only=True)
class Scripted(Check):
    """`sees` goes from the word in code.txt, or `WORD/HELPER` with that in its own helper.txt, to one of SIGHTS.

    Anything else there names violations, each as `NAME` or `NAME@PATH`. A word that is not listed passes.
    """

    lists_violations = True

    sees: dict[str, str] = field(default_factory=dict)
    relation: str = "CHANGED"
    helper: str = "helper.txt"

    def observe(self, subject):
        word, helper = (subject.tree.text(name).strip() for name in ("code.txt", self.helper))
        sight = self.sees.get(f"{word}/{helper}") or self.sees.get(word, "pass")
        places = (each.partition("@") for each in sight.split())
        violations = [Violation(name, path or "code.txt", 1, fingerprint=name) for name, _, path in places]
        return SIGHTS.get(sight) or Observation.of(violations, otherwise="")

    def own_files(self, tree):
        return {self.helper} & set(tree)

    def compare(self, old, before, after):
        return Comparison(Relation.AS_TIGHT if self == old else Relation[self.relation], "it differs")
