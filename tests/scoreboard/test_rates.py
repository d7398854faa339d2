import random

import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from hmas.harness.scoreboard.rates import Case, Rate, brier, percent, reliability


@pytest.mark.parametrize(("count", "total"), [(0, 1), (1, 1), (0, 30), (3, 20), (30, 30), (216, 244), (7, 100_000)])
def test_the_interval_is_scipys(count, total):
    rate = Rate.of(index < count for index in range(total))
    assert (rate.low, rate.high) == pytest.approx(tuple(binomtest(count, total).proportion_ci(method="wilson")))
    assert 0 <= rate.low <= rate.rate <= rate.high <= 1


def test_the_brier_score_and_the_bins_are_scikit_learns():
    chance = random.Random(1)
    stated = [chance.random() for _ in range(300)] + [tenth / 10 for tenth in range(11)]
    held = [chance.random() < p**2 for p in stated]
    cases = list(map(Case, stated, held))
    assert brier(cases) == pytest.approx(brier_score_loss(held, stated))
    observed, predicted = calibration_curve(held, stated, n_bins=10)
    assert [each.stated for each in reliability(cases)] == pytest.approx(predicted)
    assert [each.held.rate for each in reliability(cases)] == pytest.approx(observed)


def test_nothing_is_not_zero():
    assert (Rate.of([]), brier([]), reliability([])) == (None, None, ())
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
