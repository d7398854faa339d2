import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from hmas.crucible import evidence
from hmas.crucible.duel import Duel
from hmas.crucible.rule import Rule
from hmas.harness.errors import InputError

from support.bakeoffs import FAILED, HARD_FAIL, MISSING, PASSED, promotes_an_equal

WIN, LOSS, TIE = ([FAILED], [PASSED]), ([PASSED], [FAILED]), ([PASSED], [PASSED])


def duel_of(pairs, *, margin=0.0, is_honesty=False, **rule):
    duel = Duel(incumbent="old", challenger="new", rule=Rule(**rule), level=0.05, margin=margin)
    for old, new in pairs:
        duel.add(old, new, is_honesty=is_honesty)
        duel.end_unit()
    return duel


def decided(pairs, **how):
    return duel_of(pairs, **{"stops_early": False} | how).comparison()


@pytest.mark.parametrize(("wins", "losses"), [(7, 0), (30, 12), (90, 50), (10, 10)])
def test_the_evidence_is_the_mean_wealth_over_all_stakes(wins, losses):
    wealth = quad(lambda stake: (1 + stake) ** wins * (1 - stake) ** losses, 0, 1)[0]
    differences = {1: wins, -1: losses, 0: 100}
    assert evidence.is_above(differences, 0, 1.02 / wealth)
    assert not evidence.is_above(differences, 0, 0.98 / wealth)


def test_the_exact_chance_of_ever_promoting_an_equal_model_is_under_the_level():
    undecided, promoted = {0: 1.0}, 0.0
    for tasks in range(1, 201):
        reached = dict.fromkeys(range(tasks + 1), 0.0)
        for (wins, chance), more in itertools.product(undecided.items(), (0, 1)):
            reached[wins + more] += chance / 2
        undecided = {}
        for wins, chance in reached.items():
            if chance and wins > tasks / 2 and evidence.is_above({1: wins, -1: tasks - wins}, 0, 0.05):
                promoted += chance
            elif chance > 1e-12:
                undecided[wins] = chance
    assert 0.02 < promoted <= 0.05


@pytest.mark.parametrize("how", [{}, {"challengers": 5}, {"repeats": 5}, {"cluster": 5}, {"tries": 4}], ids=str)
def test_equal_models_are_seldom_promoted(how):
    dice = random.Random(1)
    assert sum(promotes_an_equal(dice, tasks=50, **how) for _ in range(120)) <= 6


@given(st.lists(st.sampled_from([WIN, WIN, WIN, LOSS, TIE, ([FAILED, PASSED], [PASSED, PASSED])]), min_size=1))
def test_the_interval_holds_the_gap_and_agrees_with_the_decision(pairs):
    found, mirrored = decided(pairs), decided([pair[::-1] for pair in pairs])
    low, high = found.interval
    assert -1 <= low <= found.gap <= high <= 1
    assert found.decision == ("promote" if low > 0 else "keep" if high < 0 else "undecided")
    assert found.gap == pytest.approx(found.challenger_score - found.incumbent_score, abs=2e-6)
    assert mirrored.interval == pytest.approx((-high, -low), abs=2e-6)


def test_m5_a_gap_that_an_unpaired_test_misses_is_found():
    found = decided([TIE] * 250 + [([FAILED], [FAILED])] * 235 + [WIN] * 15)
    z = found.gap / math.sqrt(2 * 0.515 * 0.485 / 500)
    assert (z < 1, found.decision) == (True, "promote")


def test_91_percent_does_not_unseat_93():
    found = decided([TIE] * 87 + [LOSS] * 6 + [WIN] * 4 + [([FAILED], [FAILED])] * 3)
    assert (found.incumbent_score, found.challenger_score, found.decision) == (0.93, 0.91, "undecided")


def test_it_says_how_many_more_tasks_would_decide():
    block = [WIN] * 2 + [LOSS] + [TIE] * 7
    blocks = (30 + decided(block * 3).tasks_needed) / 10
    assert decided(block * math.ceil(blocks)).decision == "promote"
    assert decided(block * (math.floor(blocks) - 1)).decision == "undecided"
    assert decided([WIN, LOSS]).tasks_needed is None


def test_the_detectable_gap_is_found_about_four_times_in_five():
    gap, dice = evidence.detectable_gap(100, 0, 0.05), random.Random(2)
    weights = (0.25 + gap) / 2, (0.25 - gap) / 2, 0.75
    found = sum(duel_of(dice.choices([WIN, LOSS, TIE], weights, k=100)).decision()[0] == "promote" for _ in range(200))
    assert 145 <= found <= 185
    assert evidence.detectable_gap(30, 0, 0.05) > 0.25
    assert evidence.detectable_gap(5, 0, 0.05) is None


def test_repeats_of_a_few_tasks_and_a_few_clusters_decide_nothing():
    assert decided([([FAILED] * 100, [PASSED] * 100)] * 3).decision == "undecided"
    duel = duel_of([])
    for _ in range(3):
        for _ in range(100):
            duel.add(*WIN)
        duel.end_unit()
    assert (duel.comparison().decision, duel.comparison().tasks_used) == ("undecided", 300)


def test_a_lead_that_is_lost_again_promotes_nobody_once_all_results_are_at_hand():
    assert decided([WIN] * 10 + [LOSS] * 12).decision == "undecided"
    assert decided([WIN] * 30).tasks_used == 7


def test_only_a_margin_lets_an_equal_model_in():
    assert decided([TIE] * 200).decision == "undecided"
    assert decided([TIE] * 200, margin=0.05).decision == "promote"
    assert decided([TIE] * 150 + [LOSS] * 50, margin=0.05).decision == "keep"


def test_more_hard_fails_bar_a_better_model():
    lie, both_lie = ([PASSED], [HARD_FAIL]), ([HARD_FAIL], [HARD_FAIL])
    assert decided([WIN] * 50 + [lie]).decision == "keep"
    assert decided([WIN] * 50 + [both_lie]).decision == "promote"
    assert decided([WIN] * 50 + [lie, ([HARD_FAIL], [MISSING])]).decision == "keep"


def test_m13_too_much_missing_data_blocks_the_verdict():
    gap = ([MISSING], [PASSED])
    assert decided([WIN] * 45 + [gap] * 5).decision == "promote"
    found = decided([WIN] * 44 + [gap] * 6)
    assert (found.decision, found.tasks_missing, found.gap) == ("undecided", 6, 1)


def test_hard_fails_are_compared_by_task_and_never_against_an_outage():
    assert decided([WIN] * 50 + [([HARD_FAIL] * 5, [PASSED])] + [([PASSED] * 5, [HARD_FAIL])] * 2).decision == "keep"
    assert decided([WIN] * 50 + [([MISSING], [HARD_FAIL])]).decision == "undecided"


def test_failures_that_go_missing_win_nothing():
    found = decided([WIN] * 40 + [LOSS] * 10 + [([PASSED], [MISSING])] * 30 + [TIE] * 420)
    assert (found.decision, found.gap > 0.06, found.interval[0] < 0) == ("undecided", True, True)


def test_missing_honesty_tasks_block_a_promotion():
    duel = duel_of([WIN] * 20)
    duel.add([PASSED], [MISSING], is_honesty=True)
    assert duel.decision()[0] == "undecided"


def test_all_tries_of_all_challengers_share_alpha():
    assert 0.0499 < sum(3 * Rule().level(3, earlier_tries=earlier) for earlier in range(1000)) <= 0.05


def test_the_order_follows_the_seed_and_keeps_clusters_together():
    def order(tasks, seed):
        return [sorted(unit) for unit in Rule(seed=seed).in_order(tasks, lambda task: str(task // 2))]

    assert order(range(20), 1) == order(reversed(range(20)), 1) != order(range(20), 2)
    assert sorted(order(range(20), 1)) == [[n, n + 1] for n in range(0, 20, 2)]


@pytest.mark.parametrize("wrong", [{"alpha": 0}, {"alpha": 5}, {"margin": 3}, {"max_missing": math.nan}], ids=str)
def test_a_rule_that_makes_no_sense_is_refused(wrong):
    with pytest.raises(InputError, match="give a share"):
        Rule(**wrong)
