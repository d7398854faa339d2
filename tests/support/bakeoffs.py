"""Simulated and scripted bake-offs."""

import json
from types import SimpleNamespace

from hmas.crucible.duel import Duel
from hmas.crucible.model import Decision
from hmas.crucible.rule import Rule

PASSED = SimpleNamespace(score=1.0, outcome="passed")
FAILED = SimpleNamespace(score=0.0, outcome="failed")
HARD_FAIL = SimpleNamespace(score=0.0, outcome="hard_fail")
MISSING = SimpleNamespace(score=None, outcome="missing")


def promotes_an_equal(dice, *, tasks, challengers=1, repeats=1, cluster=1, tries=None):
    """Each model has its own knack for each cluster, which repeats share. So only clusters are independent."""
    rule = Rule()

    def attempts(ease):
        chance = 0.9 if dice.random() < ease else 0.1
        return [[PASSED if dice.random() < chance else FAILED for _ in range(repeats)] for _ in range(cluster)]

    for earlier in range(tries) if tries else [None]:
        level = rule.level(challengers, earlier_tries=earlier)
        duels = [Duel(incumbent="old", challenger="new", rule=rule, level=level) for _ in range(challengers)]
        for _ in range(tasks // cluster):
            if not (open_duels := [duel for duel in duels if not duel.is_settled]):
                break
            incumbents = attempts(ease := dice.random())
            for duel in open_duels:
                for old, new in zip(incumbents, attempts(ease), strict=True):
                    duel.add(old, new)
                duel.end_unit()
        if any(duel.decision()[0] is Decision.PROMOTE for duel in duels):
            return True
    return False


def numbered(count, **keys):
    """A table of tasks, each of which asks for its own number."""
    rows = ({"id": f"t{n}", "input": f"Say {n}", "target": str(n), **keys} for n in range(count))
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def number_in(request):
    return int(request["messages"][-1]["content"].split()[1])
