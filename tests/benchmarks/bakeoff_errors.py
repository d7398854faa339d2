"""How often the crucible promotes a model that is no better, and how soon it finds one that is.

    python tests/benchmarks/bakeoff_errors.py [RESULTS.csv]

Simulated tasks differ in difficulty, and every bake-off stops as soon as it is decided. Each is tested at the whole of
5%, which is more than a first try gets. With a table of `task,model,passed`, the pairs of models that are 10 to 13
points apart are also replayed in random orders.
"""

import argparse
import itertools
import random
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from hmas.crucible.duel import Duel
from hmas.crucible.evidence import detectable_gap
from hmas.crucible.model import Decision
from hmas.crucible.results.reading import read_results
from hmas.crucible.rule import Rule

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.bakeoffs import FAILED, PASSED, promotes_an_equal

RULE = Rule()
EQUALS = {
    "one challenger": {},
    "five challengers": {"challengers": 5},
    "five repeats": {"repeats": 5},
    "clusters of five": {"cluster": 5},
    "five tries": {"tries": 5},
}


def replayed(pairs, level):
    duel = Duel(incumbent="old", challenger="new", rule=RULE, level=level)
    for used, (old, new) in enumerate(pairs, start=1):  # noqa: B007
        duel.add(old, new)
        duel.end_unit()
        if duel.is_settled:
            break
    return duel.decision()[0], used


def print_replay(file, orders, dice):
    scores = defaultdict(dict)
    for result in read_results([file]).results:
        scores[result.model][result.task] = [result]
    means = {model: statistics.fmean(each.score for (each,) in tasks.values()) for model, tasks in scores.items()}
    apart = [(a, b) for a, b in itertools.permutations(means, 2) if 0.10 <= round(means[b] - means[a], 9) <= 0.13]
    for name, level in (("5%", RULE.level(1)), ("a first try's 4%", RULE.level(1, earlier_tries=0))):
        right, used = defaultdict(list), []
        for worse, better in apart:
            pairs = [(scores[worse][task], scores[better][task]) for task in scores[worse]]
            for _ in range(orders):
                dice.shuffle(pairs)
                decision, count = replayed(pairs, level)
                mirrored, _ = replayed(((new, old) for old, new in pairs), level)
                right[worse, better].append((decision, mirrored) == (Decision.PROMOTE, Decision.KEEP))
                used.append(count)
        shares = [statistics.fmean(each) for each in right.values()]
        print(
            f"{len(apart)} pairs in {orders} orders each, at {name}: right both ways in {statistics.fmean(shares):.2%} "
            f"(the worst pair {min(shares):.1%}); a median of {statistics.median(used):g} tasks"
        )


def print_power(tasks, runs, dice):
    gap = detectable_gap(tasks, 0, level := RULE.level(1, earlier_tries=0))
    differing = max(0.25, gap)
    kinds, weights = ([FAILED], [PASSED]), ((differing + gap) / 2, (differing - gap) / 2, 1 - differing)
    draws = (dice.choices([kinds, kinds[::-1], ([PASSED], [PASSED])], weights, k=tasks) for _ in range(runs))
    found = statistics.fmean(replayed(pairs, level)[0] is Decision.PROMOTE for pairs in draws)
    print(f"{tasks} tasks are said to detect {gap * 100:.1f} points, and do in {found:.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--tasks", type=int, default=500)
    parser.add_argument("--orders", type=int, default=500)
    arguments, dice = parser.parse_args(), random.Random(0)
    if arguments.results:
        print_replay(arguments.results, arguments.orders, dice)
    for tasks in (30, 100, 500):
        print_power(tasks, 2000, dice)
    worst = 0
    for name, how in EQUALS.items():
        wrong = sum(promotes_an_equal(dice, tasks=arguments.tasks, **how) for _ in range(arguments.runs))
        print(f"Equal models, {name}: {wrong} of {arguments.runs:,} promote ({wrong / arguments.runs:.2%})", flush=True)
        worst = max(worst, wrong)
    return worst > 0.05 * arguments.runs


if __name__ == "__main__":
    raise SystemExit(main())
