"""Published values, and the traps that a plain reading of the papers falls into."""

import math

import numpy as np
import pytest
from arch.bootstrap import SPA, optimal_block_length
from arch.data import sp500
from pytest import approx
from scipy import stats

from hmas.engines.gauntlet import Bar
from hmas.engines.gauntlet.gates.forward import degradation
from hmas.engines.gauntlet.statistics import resampling
from hmas.engines.gauntlet.statistics.blocks import block_length
from hmas.engines.gauntlet.statistics.resampling import Null, shift_test, shuffle_test, sign_flip_test
from hmas.engines.gauntlet.statistics.searches import (
    probability_of_overfitting,
    superior_ability,
    winners_out_of_sample,
)
from hmas.engines.gauntlet.statistics.sharpe import Track, expected_maximum, luckiest_sharpe
from hmas.engines.market.figures import max_drawdown

EXAMPLE = Track(2.5 / math.sqrt(250), 1250, -3, 10)
VARIANCE = 0.5 / 250
DRAWS = {"draws": 10_000, "seed": 0}


def six_places(value):
    return approx(value, abs=5e-7)


def deflated(track=EXAMPLE, trials=100, variance=VARIANCE):
    return track.probability_above(luckiest_sharpe(trials, variance))


@pytest.fixture(scope="module")
def market():
    return sp500.load()["Adj Close"].pct_change().dropna().to_numpy()


def test_the_deflated_sharpe_ratio():
    normal = Track(EXAMPLE.sharpe, 1250)
    assert luckiest_sharpe(100, VARIANCE) == six_places(0.113172)
    assert [deflated(trials=count) for count in (100, 46, 47)] == six_places([0.900397, 0.950502, 0.949404])
    assert [deflated(normal, count) for count in (88, 89)] == six_places([0.950491, 0.949839])


def test_the_probabilistic_sharpe_ratio():
    tracks = Track(0.458, 24), Track(0.458, 24, -2.448, 10.164), Track(0.458, 36, -2.448, 10.164)
    assert [track.probability_above() for track in tracks] == six_places([0.981675, 0.913361, 0.953505])
    assert Track.of(np.array([2, -1, 3, -2, 1, 0, 1.5, 2.5]) / 100).probability_above() == six_places(0.879181)


def test_the_minimum_track_record():
    def needed(periods, *moments):
        return Track(2 / math.sqrt(periods), 1, *moments).minimum_length(1 / math.sqrt(periods))

    assert [needed(periods) / periods for periods in (252, 52, 12)] == approx([2.7310, 2.8288, 3.2398], abs=5e-5)
    assert needed(12, -0.72, 5.78) == six_places(59.895099)
    assert Track(0.1, 100).minimum_length(0.1) == math.inf


def test_the_expected_maximum():
    assert (expected_maximum(10), expected_maximum(45) ** 2) == (six_places(1.574598), approx(4.998, abs=5e-4))


@pytest.mark.slow
def test_the_exact_permutation():
    returns, positions = np.array([2, -1, 3, -2, 1, -4, 1.5, -0.5]) / 100, np.array([1.0, 0, 1, 0, 1, 0, 0, 1])
    exact = shuffle_test(positions, returns, draws=math.factorial(8), seed=0)
    assert (exact.observed, exact.p) == six_places((0.562179, 0.057143))
    assert shuffle_test(positions, returns, **DRAWS).p == approx(4 / 70, abs=0.007)


def test_the_sp500(market):
    track = Track.of(market)
    assert (track.length, track.sharpe) == (5030, approx(0.0178109, abs=5e-8))
    assert (track.skewness, track.kurtosis, track.probability_above()) == six_places((-0.020483, 11.336118, 0.896583))
    assert (np.prod(1 + market) - 1, track.sharpe * 252**0.5, max_drawdown(market)) == six_places(
        (1.041243, 0.282739, 0.567754)
    )
    assert block_length(market) == approx(9.0852, abs=5e-5)
    drawdowns = resampling.bootstrap_drawdowns(market, block=10, **DRAWS)
    assert np.quantile(drawdowns, [0.5, 0.95]) == approx([0.473, 0.711], abs=0.012)


def test_the_probability_of_overfitting():
    ranks, _ = winners_out_of_sample(np.random.default_rng(0).standard_normal((4992, 100)) * 0.01)
    assert (len(ranks), probability_of_overfitting(ranks)) == (12_870, 8822 / 12_870)


@pytest.mark.parametrize("memory", [0, 0.3, 0.7])
def test_the_block_length_is_that_of_arch(memory):
    values = dependent(np.random.default_rng(3), 2000, memory)
    assert block_length(values) == approx(max(1, optimal_block_length(values)["stationary"].iloc[0]))


def test_the_search_tests_are_those_of_arch():
    returns = np.random.default_rng(1).standard_normal((500, 20)) - np.repeat([0, 0.3], 10)
    returns /= returns.std(axis=0, ddof=1)
    hansen, white = superior_ability(returns, returns.mean(axis=0).max(), block=5, **DRAWS)
    peer = SPA(np.zeros(500), -returns, block_size=5, reps=3000, studentize=False, seed=0)
    peer.compute()
    assert (hansen.p, white.p) == approx((peer.pvalues["consistent"], peer.pvalues["upper"]), abs=0.03)
    assert white.p > hansen.p + 0.06


def dependent(random, count, memory):
    values = random.standard_normal(count)
    for place in range(1, count):
        values[place] += memory * values[place - 1]
    return values


def test_trap_1_order_changes_no_sharpe_ratio_and_holding_has_no_timing(market):
    held = np.ones(len(market))
    assert [test(held, market, draws=500, seed=0).p for test in (shuffle_test, shift_test)] == [1, 1]
    assert sign_flip_test(market, block=1, **DRAWS).p == approx(1 - 0.896583, abs=0.01)


def test_trap_2_ties_count_and_too_few_draws_are_refused():
    assert Null(0.1 + 0.2, np.array([0.3, 0.0, 0.0])).p == 2 / 4
    assert Null(9, np.zeros(19)).p == 1 / 20
    with pytest.raises(ValueError, match="no p under 1/19"):
        Bar(draws=18)


def test_trap_3_shifts_keep_their_level_where_shuffles_do_not():
    random, passes = np.random.default_rng(0), np.zeros(2)
    for seed in range(300):
        returns, junk = dependent(random, 250, 0.5), np.sign(dependent(random, 250, 0.95))
        passes += [test(junk, returns, draws=199, seed=seed).p <= 0.05 for test in (shift_test, shuffle_test)]
    assert passes[0] / 300 < 0.08 < 0.11 < passes[1] / 300


def test_trap_4_both_the_ratio_and_its_variance_are_for_one_period():
    assert round(deflated(Track(2.5, 1250, -3, 10)), 4) == 1
    assert round(deflated(variance=0.5), 4) == 0


def test_trap_5_kurtosis_is_raw(market):
    assert deflated(Track(EXAMPLE.sharpe, 1250, -3, 7)) == six_places(0.901779)
    assert Track.of(market).kurtosis == approx(stats.kurtosis(market) + 3)


def test_trap_6_one_trial_deflates_nothing():
    assert (expected_maximum(1), expected_maximum(1.1), deflated(trials=1)) == (0, 0, six_places(0.999997))
    assert list(map(expected_maximum, (2, 100, 1000))) == approx([0.5198, 2.5306, 3.2551], abs=5e-5)


def test_trap_8_a_constant_series_has_no_sharpe_ratio():
    assert Track.of(np.full(250, 0.001)) is None
    assert Track.of(np.diff(prices := 1.001 ** np.arange(250)) / prices[:-1]) is None


def test_trap_9_a_worse_forward_is_never_a_gain():
    assert [degradation(*pair) for pair in ((2, 1), (-1, -2), (1, -1), (0, 1))] == [0.5, 1, 2, None]
    with pytest.raises(ValueError, match="wrong sign"):
        resampling.retentions(np.array([-1.0, -2, 1]), share=0.3, **DRAWS)


def test_trap_10_weeks_say_little():
    daily = 1 / math.sqrt(252)
    assert 1 - Track(daily, 31).probability_above() == approx(0.365, abs=5e-4)
    assert math.ceil(Track(daily, 1).minimum_length()) == 685


def test_trap_11_one_lucky_trade_shows_only_in_a_low_quantile():
    kept = resampling.retentions(np.array([-0.001] * 99 + [0.5]), share=0.1, **DRAWS)
    assert np.quantile(kept, [0.5, 0.05]) == approx([1.14, -0.25], abs=0.005)


def test_trap_12_a_drawdown_starts_at_one_ends_at_ruin_and_grows_with_the_horizon(market):
    def drawdowns(returns, **options):
        return resampling.bootstrap_drawdowns(np.array(returns), draws=500, seed=0, **{"block": 1e9} | options)

    assert drawdowns([-0.1, -0.05]) == approx(0.145)
    assert (drawdowns([0.1, -1.5, 0.1]) == 1).all()
    assert drawdowns(market, block=10, horizon=252).mean() < drawdowns(market, block=10).mean() / 2
