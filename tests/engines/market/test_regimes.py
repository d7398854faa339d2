import math

import numpy as np
import pandas as pd
import pytest
from arch.data import sp500
from hypothesis import given, settings
from hypothesis import strategies as st

from hmas.engines.market import classify
from hmas.engines.market.regimes.correlation import log_determinant
from hmas.harness.errors import InputError


def market(rows, assets, *, correlation=0.3, seed=0):
    dice = np.random.default_rng(seed)
    common, own = dice.standard_normal((rows, 1)), dice.standard_normal((rows, assets))
    returns = 0.01 * (np.sqrt(correlation) * common + np.sqrt(1 - correlation) * own)
    return pd.DataFrame(returns, index=pd.bdate_range("2010-01-01", periods=rows))


def stressed(returns, periods_per_year=252):
    return classify(returns, periods_per_year=periods_per_year)["regime"].dropna() == "stressed"


@pytest.mark.parametrize(("assets", "root"), [(5, "0.727"), (20, "0.087"), (100, "1.2e-07")])
def test_trap_13_the_root_of_the_determinant_vanishes_and_the_log_for_each_asset_does_not(assets, root):
    each = log_determinant(0.3 + 0.7 * np.eye(assets))
    assert format(math.exp(each * assets / 2), ".3f" if assets < 100 else ".1e") == root
    assert -0.33 < each < -0.12


@pytest.mark.parametrize("assets", [20, 63, 200])
def test_trap_13_a_window_no_longer_than_the_asset_count_still_measures_correlation(assets):
    for correlation in (0, 0.3, 0.8):
        found = classify(market(300, assets, correlation=correlation), periods_per_year=252)["log_determinant"]
        assert found.mean() == pytest.approx(
            log_determinant(correlation + (1 - correlation) * np.eye(20)), rel=0.15, abs=0.02
        )


def test_rising_correlation_lowers_it_past_its_threshold():
    returns = market(700, 30, correlation=np.where(np.arange(700) < 640, 0.2, 0.8)[:, None])
    last = classify(returns, periods_per_year=252).iloc[-1]
    assert last["log_determinant"] < last["log_determinant_threshold"] - 0.5
    assert last["regime"] == "stressed"


@pytest.mark.parametrize(("bars", "periods_per_year"), [("B", 252), ("W", 52), ("ME", 12)])
def test_late_2008_was_stressed_and_2017_calm_and_no_stress_lasted_two_years(bars, periods_per_year):
    returns = sp500.load()["Adj Close"].resample(bars).last().dropna().pct_change()
    found = stressed(returns, periods_per_year)
    assert found["2008-10":"2008-12"].all()
    assert not found["2017"].any()
    assert found.groupby((~found).cumsum()).sum().max() < 2 * periods_per_year


@pytest.mark.parametrize(("assets", "periods_per_year"), [(1, 252), (1, 12), (1, 6552), (12, 252)])
def test_a_market_that_never_saw_stress_is_rarely_called_stressed(assets, periods_per_year):
    rows = {252: 1500, 12: 240, 6552: 15000}[periods_per_year]
    assert np.mean([stressed(market(rows, assets, seed=seed), periods_per_year).mean() for seed in range(8)]) < 0.06


def test_a_lasting_rise_in_volatility_becomes_the_usual():
    found = stressed(market(4000, 1)[0] * np.where(np.arange(4000) < 1500, 1, 3) + 0.002)
    assert found.iloc[1420:1600].mean() > 0.9
    assert found.iloc[2200:].mean() < 0.05


@pytest.mark.slow
@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 179), st.sampled_from([1, 3, 14]), st.sampled_from([12, 52, 252]))
def test_later_rows_change_no_earlier_one(seed, cut, assets, periods_per_year):
    dice = np.random.default_rng(seed)
    returns = market(180, assets, seed=seed).mask(dice.random((180, assets)) < 0.03)
    returns = returns.mask(np.arange(180)[:, None] < dice.integers(-200, 100, assets))
    changed = returns.assign(newcomer=np.nan)
    changed.iloc[cut:] = dice.standard_normal((180 - cut, assets + 1)) * 0.2
    before = classify(returns.iloc[:cut], periods_per_year=periods_per_year)
    for other in (returns, changed):
        pd.testing.assert_frame_equal(classify(other, periods_per_year=periods_per_year).iloc[:cut], before)


def test_gaps_late_starts_copies_and_still_assets_leave_it_finite_in_any_order():
    returns = market(300, 25).assign(copy=lambda frame: frame[0], cash=0.0001)
    returns.iloc[:200, 3] = returns.iloc[250, 4] = returns.iloc[260] = np.nan
    table = classify(returns, periods_per_year=252)
    assert table.iloc[200:].notna().all(axis=None)
    assert table.iloc[260].equals(table.iloc[259])
    assert table.equals(classify(returns.iloc[:, ::-1], periods_per_year=252))


def test_what_cannot_be_labelled_is_missing_and_a_first_loss_is_a_drawdown():
    for returns in ([], [np.nan], [0.001] * 400, [-0.1, -0.05]):
        table = classify(pd.Series(returns, dtype=float), periods_per_year=252)
        assert table["regime"].isna().tolist() == [True] * len(returns)
    assert table["drawdown"].tolist() == pytest.approx([0.1, 0.145])


def test_time_out_of_the_market_does_not_make_the_rest_stress():
    assert stressed(market(2000, 1)[0].where(np.arange(2000) % 500 > 350, 0)).mean() < 0.05


@pytest.mark.parametrize(
    ("returns", "periods_per_year", "cause"),
    [
        (pd.Series([0.1, np.inf]), 12, "infinite"),
        (pd.Series([0.1, 0.2])[::-1], 12, "order"),
        (pd.Series([0.1]), 0, "year"),
    ],
)
def test_bad_input_is_refused(returns, periods_per_year, cause):
    with pytest.raises(InputError, match=cause):
        classify(returns, periods_per_year=periods_per_year)
