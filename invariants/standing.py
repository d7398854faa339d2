"""The invariants as a gate of `hmas verify`. A project that has none pays for no more than this module."""

from pathlib import Path

from hmas.harness.claims.evidence import Evidence
from hmas.harness.gates import GateResult
from hmas.harness.git.tree import Tree
from hmas.harness.ladder.planting import ADDITION, BROKEN_ADDITION, planted_change
from hmas.invariants.kinds.pytest.markers import declared_tests
from hmas.invariants.layout import INVARIANTS, is_id
from hmas.invariants.vouching import vouching_for_all


class InvariantsGate:
    name = "invariants"

    def applies_to(self, evidence: Evidence) -> bool:
        change = evidence.change
        replaced = Tree({path: change.before[path] for path in change.files if path in change.before})
        is_at_stake = bool(change.files or vouching_for_all(evidence.report))
        return is_at_stake and (_has_invariants(change.after) or _has_invariants(replaced))

    def planted(self, scratch: Path) -> Evidence:
        rule = {f"{INVARIANTS}/sum.toml": 'kind = "forbid"\npattern = "a - b"\nfiles = "*.py"\n'}
        return planted_change(scratch, "Done.", ADDITION | rule, BROKEN_ADDITION)

    def check(self, evidence: Evidence) -> GateResult:
        from hmas.invariants.blame import judge_report

        return judge_report(evidence)


def _has_invariants(tree: Tree) -> bool:
    return any(path.startswith(f"{INVARIANTS}/") for path in tree) or any(map(is_id, declared_tests(tree)))


gate = InvariantsGate()
