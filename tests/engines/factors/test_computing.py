"""What compiled factors give, against pandas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmas.engines.factors.computing.building import _PLAINEST, CompilerError, module_of
from hmas.engines.factors.computing.values import values_of
from hmas.engines.factors.data.dataset import Dataset
from hmas.engines.factors.data.loading import load_dataset, read_sessions
from hmas.engines.factors.data.session_stats import session_statistics
from hmas.engines.factors.scoring.admission import threshold
from hmas.engines.factors.scoring.scorer import Scorer
from hmas.engines.factors.simulation import simulated_bars
from hmas.engines.factors.vocabulary.model import Vocabulary
from hmas.engines.market.options import ReadOptions
from hmas.harness.errors import InputError

from support.factors import IN_PANDAS, campaign_in, finite, graph

pytestmark = pytest.mark.usefixtures("shared_builds")

PLAIN = "family: plain\nfields: [{name: x, column: x, unit: 1}, {name: y, column: y, unit: 1}]"
LOOPS = {
    "with ForeachBackWindow(x, 10) as each:\n  v = Max(IterValue(each, x), IterValue(each, y)) - "
    f"Abs(y)\nalpha = Reduce{name}(v)": (f"Sub(Windowed{windowed}(Max(x, y), 10), MulConst(Abs(y), {times}))")
    for name, windowed, times in (("Add", "Sum", 10), ("Min", "Min", 1), ("Max", "Max", 1))
}


def frames(seed=0):
    """With gaps, infinities, zeros and ties."""
    rng = np.random.default_rng(seed)
    values = rng.normal(0.3, 1, (2, 700, 7))
    values[1, ::9] = values[0, ::9]
    for value in (np.nan, np.inf, -np.inf, 0):
        values[rng.random(values.shape) < 0.0007] = value
    values[:, :30, 2] = np.nan
    return {
        name: pd.DataFrame(each, pd.bdate_range("2020-01-01", periods=700))
        for name, each in zip("xy", values, strict=True)
    }


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return campaign_in(tmp_path_factory.mktemp("plain"), {"plain.yaml": PLAIN}, fields=["plain.yaml"])


@pytest.fixture(scope="module")
def calls(campaign):
    """Each operator's code, and the same for pandas."""
    found = {}
    for name, each in campaign.vocabulary.operators.items():
        inputs = [
            "GreaterThan(x, y)"
            if kind == "condition" and not place
            else "LessThan(x, ConstantOp(1))"
            if kind == "condition"
            else "xyy"[place]
            for place, kind in enumerate(each.inputs)
        ]
        for window in (5, 250) if name in IN_PANDAS and inputs else ():
            values = {"window": window, "value": 0.5, "q": 0.25}
            code = f"{name}({', '.join(map(str, each.in_order(inputs, values)))})"
            found[code] = code
    more = (
        "Pow(x, ConstantOp(2))",
        "Pow(x, ConstantOp(0.5))",
        "GreaterThan(Div(x, y), ConstantOp(2))",
        "Rank(MulConst(x, -2))",
        "WindowedAvg(Div(y, Sub(x, y)), 5)",
    )
    return found | {code: code for code in more} | LOOPS


def computed(campaign, codes, columns):
    return values_of([graph(campaign, code) for code in codes], campaign.vocabulary, Dataset.of(columns, columns["x"]))


@pytest.mark.slow
def test_every_operator_agrees_with_pandas(campaign, calls):
    assert [name for name in campaign.vocabulary.operators if f"{name}(" not in " ".join(calls)] == []
    columns, wrong = frames(), []
    for (code, in_pandas), values in zip(calls.items(), computed(campaign, calls, columns), strict=True):
        with np.errstate(all="ignore"):
            expected = eval(in_pandas, IN_PANDAS | {name: finite(each) for name, each in columns.items()})
        assert expected.count().sum() > 100
        expected.iloc[:30, 2] = np.nan
        if isinstance(values, str) or not np.allclose(
            values, expected, rtol=1e-6, atol=1e-9 * ("Product" not in code), equal_nan=True
        ):
            wrong.append(code)
    assert wrong == []


@pytest.mark.slow
@settings(max_examples=3)
@given(st.integers(1, 699), st.integers(1, 1000))
def test_later_bars_change_no_earlier_value(campaign, calls, row, seed):
    columns = frames()
    changed = {name: pd.concat([each[:row], frames(seed)[name][row:] * 100]) for name, each in columns.items()}
    for one, other in zip(computed(campaign, calls, columns), computed(campaign, calls, changed), strict=True):
        np.testing.assert_array_equal(one[:row], other[:row])


def test_a_huge_value_leaves_no_trace_and_a_constant_has_no_spread(campaign):
    x = pd.DataFrame({"A": [1e18, *[0.1] * 11]}, pd.bdate_range("2020-01-01", periods=12))
    codes = ("WindowedAvg(x, 5)", "WindowedStddev(x, 5)", "WindowedSkew(x, 5)")
    mean, spread, skew = (each[5:, 0] for each in computed(campaign, codes, {"x": x}))
    assert (set(mean), set(spread), np.isnan(skew).all()) == ({0.1}, {0}, True)


@pytest.mark.slow
def test_a_fill_makes_no_stock(campaign):
    x = pd.DataFrame(np.tile(np.arange(1.0, 6), (10, 1)), pd.bdate_range("2020-01-01", periods=10))
    x.iloc[0, 0] = x.iloc[3:, 4] = np.nan
    codes = ("Rank(SetInfOrNanToValue(x, 0))", "Scale(SetInfOrNanToValue(x, 1))")
    ranks, scaled = computed(campaign, codes, {"x": x})
    unlisted, whole, halted, delisted = ranks[[0, 1, 3, 9]]
    np.testing.assert_allclose([whole, halted], [[0.2, 0.4, 0.6, 0.8, 1], [0.4, 0.6, 0.8, 1, 0.2]])
    np.testing.assert_allclose([unlisted, delisted], [[np.nan, 0.25, 0.5, 0.75, 1], [0.25, 0.5, 0.75, 1, np.nan]])
    np.testing.assert_allclose(scaled[1], x.iloc[1] / 15)


def test_a_value_too_large_to_rank_covers_nothing(campaign):
    x = pd.DataFrame([[1, 1e30, 1e30, 1e30]] * 9, pd.bdate_range("2020-01-01", periods=9))
    scorer = Scorer(Dataset.of({"x": x, "close": x}, x), campaign.settings, campaign.vocabulary)
    assert next(scorer.ranked([graph(campaign, "x * x")])).coverage == 0.25


@pytest.mark.slow
def test_a_batch_is_halved_until_the_culprit_is_alone(tmp_path):
    module = (
        "from KunQuant.Op import UnaryElementwiseOp\nclass Unbuildable(UnaryElementwiseOp): pass\ndef "
        "double(x): return x + x"
    )
    shared = "inputs: [series], dimension: same"
    operators = f"""
        operators:
          - {{name: Bad, class: own_operators.Unbuildable, signature: Bad(x), {shared}}}
          - {{name: Double, class: KunQuant.ops.Add, call: own_operators.double, signature: Double(x), {shared}}}
    """
    files = {"plain.yaml": PLAIN, "own_operators.py": module, "own.yaml": operators}
    own = campaign_in(tmp_path, files, fields=["plain.yaml"], operators="own.yaml", operator_modules=["own_operators"])
    doubled, bad = computed(own, ("Double(x)", "Bad(x)"), frames())
    assert "Unbuildable" in bad
    np.testing.assert_array_equal(doubled, finite(2 * frames()["x"]))


@pytest.mark.parametrize(("compiler", "message"), [("no-such-compiler", "Install one"), ("false", "plainest factor")])
def test_no_working_compiler_is_no_fault_of_a_factor(campaign, monkeypatch, tmp_path, compiler, message):
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with pytest.raises(CompilerError, match=message):
        computed(campaign, ["x + y"], frames())


@pytest.mark.parametrize(("said", "message"), [("No space left on device", "No space left"), ("", "plainest factor")])
def test_a_compiler_that_once_worked_blames_no_factor(campaign, monkeypatch, tmp_path, said, message):
    module_of([_PLAINEST], Vocabulary())
    (compiler := tmp_path / "cxx").write_text(f"#!/bin/sh\necho {said} >&2; exit 1")
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    with pytest.raises(CompilerError, match=message):
        computed(campaign, ["x + y"], frames())


def test_the_threshold_rises_with_the_trials():
    assert [round(threshold(3, trials), 2) for trials in (1, 10, 100, 600)] == [3.21, 3.82, 4.35, 4.73]


@pytest.mark.slow
def test_scores_agree_with_pandas_and_statsmodels(campaign):
    import statsmodels.api as sm

    rng = np.random.default_rng(0)
    x, y, noise = (
        pd.DataFrame(each, pd.bdate_range("2020-01-01", periods=90)) for each in rng.normal(size=(3, 90, 40))
    )
    close, x = (
        np.exp(0.01 * (noise + 0.3 * x.shift(fill_value=0)).cumsum()),
        (x + y).round(1).mask(rng.random(x.shape) < 0.2),
    )
    dataset = replace(Dataset.of({"x": x, "y": y, "close": close}, x), universe=(members := rng.random(x.shape) < 0.9))
    scorer = Scorer(dataset, campaign.settings, campaign.vocabulary)
    own, other, filled = scorer.ranked([graph(campaign, code) for code in ("x", "y", "SetInfOrNanToValue(x, 0)")])
    score, label = scorer.score(own, {"y": other.scores}, {}), (close.shift(-5) / close - 1).where(members)

    daily = x.corrwith(label, axis=1, method="spearman").dropna()
    fitted = sm.OLS(daily.to_numpy(), np.ones(len(daily))).fit(cov_type="HAC", cov_kwds={"maxlags": 5})
    assert (score.days, score.ic, score.t) == pytest.approx((85, daily.mean(), fitted.tvalues[0]))
    assert score.coverage == filled.coverage == pytest.approx(x.notna().to_numpy()[members].mean())
    mine, theirs = (pd.DataFrame(each.scores, x.index, dtype=float) for each in (own, other))
    left = pd.DataFrame(
        [sm.OLS(mine.loc[day], sm.add_constant(theirs.loc[day]), missing="drop").fit().resid for day in x.index],
        x.index,
    )
    assert score.partial_ic == pytest.approx(left.corrwith(label, axis=1, method="spearman").mean(), abs=1e-4)
    assert score.correlations["y"] == pytest.approx(mine.corrwith(theirs, axis=1).mean())
    ranks = x.where(label.notna()).rank(axis=1)
    deciles, excess = ((ranks - 0.5).div(ranks.count(axis=1), axis=0) * 10) // 1, label.where(x.notna())
    assert score.deciles[9] == pytest.approx((excess.where(deciles == 9).mean(axis=1) - excess.mean(axis=1)).mean())


def test_neutralising_takes_out_size_and_industry(tmp_path):
    bars = simulated_bars(days=80, stocks=60)
    industry = bars["symbol"].str[-1].astype(int) % 3
    bars.assign(volume=bars["volume"] * 1e3**industry).to_csv(tmp_path / "bars.csv", index=False)
    bars[["symbol"]].assign(sector=industry.map("ABC".__getitem__)).drop_duplicates().to_csv(
        tmp_path / "sectors.csv", index=False
    )
    data = {"prices": "bars.csv", "industries": "sectors.csv", "size": "close"}
    own = campaign_in(tmp_path, data=data, neutralise=["size", "industry"])
    (factor,) = Scorer(dataset := load_dataset(own), own.settings, own.vocabulary).ranked([graph(own, "amount")])
    assert factor.scores[9, dataset.industries == 2].mean() == pytest.approx(0, abs=1e-5)
    assert factor.scores[9] @ np.log(dataset.column("close")[9]) == pytest.approx(0, abs=1e-3)


def test_a_missing_bar_and_a_missing_statistic(tmp_path):
    bars = simulated_bars(days=5, stocks=2)
    bars.assign(
        high=bars["high"].mask(bars.index == 2), adjClose=bars["close"] / np.where(bars.index < 4, 2, 1)
    ).to_csv(tmp_path / "bars.csv", index=False)
    bars[["date", "symbol"]].assign(rvol=[1, None, *[1] * 8]).to_csv(tmp_path / "store.csv", index=False)
    files = {"own.yaml": "family: stats\nbar: false\nfields: [{name: rvol, column: trades_rvol, unit: 1}]"}
    stores = [{"path": "store.csv", "prefix": prefix} for prefix in ("trades_", "quotes_")]
    own = campaign_in(
        tmp_path, files, fields=["fields/price_volume.yaml", "own.yaml"], data={"prices": "bars.csv", "stores": stores}
    )
    low, both = values_of([graph(own, "low"), graph(own, "rvol * low")], own.vocabulary, load_dataset(own))
    assert (np.flatnonzero(np.isnan(low)).tolist(), np.flatnonzero(np.isnan(both)).tolist()) == ([2], [1, 2])
    assert low[[0, 2], 0] == pytest.approx([bars["low"][0], bars["low"][4] * 2])
    with pytest.raises(InputError, match=r"(?s)also has rvol for S0000 on 2015-01-01.*no column 'trades_rvol'"):
        load_dataset(campaign_in(tmp_path, data={"prices": "bars.csv", "stores": [{"path": "store.csv"}] * 2}))


@pytest.mark.parametrize("source", ["fundamentals", "a column of dates", "stored lags"])
def test_period_lags_count_reports(tmp_path, source):
    bars, data = simulated_bars(days=330, stocks=1), {"prices": "bars.csv"}
    ends, filed = (
        ["2014-12-31", "2015-03-31", "2015-09-30", "2015-12-31"],
        ["2015-01-20", "2015-06-15", "2015-10-05", "2016-03-01"],
    )
    reports = pd.DataFrame(
        {"symbol": "S0000", "period_end": ends, "date": pd.to_datetime(filed), "revenue": [1.0, 2, 4, 5]}
    )
    reports = reports.assign(net_income=reports["revenue"] ** 2, equity=1, shares_outstanding=1)
    if source == "fundamentals":
        reports.rename(columns={"date": "filed"}).to_csv(tmp_path / "reports.csv", index=False)
        data["fundamentals"] = "reports.csv"
    else:
        stored = (
            {"revenue__q1": [None, 1, None, 4], "net_income__q1": [None, 1, None, 16]}
            if source == "stored lags"
            else {}
        )
        shown = reports.assign(**stored).drop(columns="symbol").rename(columns={"period_end": "reportperiod"})
        bars = pd.merge_asof(bars, shown.astype({"date": bars["date"].dtype}), on="date")
    bars.to_csv(tmp_path / "bars.csv", index=False)
    own = campaign_in(tmp_path, fields=["fields/fundamentals.yaml"], data=data)
    codes = ("PeriodLag(revenue, 1)", "PeriodLag(margin, 1)", "PeriodLag(revenue, 3)")
    found = values_of([graph(own, code) for code in codes], own.vocabulary, dataset := load_dataset(own))
    rows = dataset.dates.searchsorted(pd.to_datetime(["2015-06-12", *filed[1:]]))
    assert [np.nan_to_num(each[rows, 0]).tolist() for each in found] == [[0, 1, 0, 4], [0, 1, 0, 4], [0, 0, 1, 2]]


@pytest.fixture
def minutes(tmp_path):
    """Three sessions, the last a short one. One stock has quiet minutes, and no trade at all on the second day."""
    rng, tables = np.random.default_rng(0), []
    for day, length in (("2015-01-01", 40), ("2015-01-02", 40), ("2015-01-05", 20)):
        for symbol in ("S0000", "S0001"):
            times = pd.date_range(f"{day} 09:30", periods=length, freq="min")
            table = pd.DataFrame(
                {
                    "time": times,
                    "symbol": symbol,
                    "close": rng.uniform(99, 101, length),
                    "volume": rng.integers(1, 99, length),
                }
            )
            tables.append(table if symbol == "S0000" else table[(table.index % 4 != 3) & (day != "2015-01-02")])
    (minutes := pd.concat(tables)).to_csv(tmp_path / "minutes.csv", index=False)
    simulated_bars(days=3, stocks=2).to_csv(tmp_path / "bars.csv", index=False)
    return minutes.groupby([minutes["time"].dt.date, "symbol"])


@pytest.mark.slow
def test_intraday_code_stays_in_its_session(tmp_path, minutes):
    own = campaign_in(tmp_path, fields=["fields/minute_bars.yaml"], data={"prices": "bars.csv", "bars": "minutes.csv"})
    close = minutes["close"]
    expected = {
        f"Session{name}(bar_close)": close.agg(name.lower())
        for name in ("Mean", "Std", "Skew", "Min", "Max", "First", "Last")
    }
    expected["SessionWeightedMean(bar_close, bar_volume)"] = minutes.apply(
        lambda each: np.average(each["close"], weights=each["volume"])
    )
    expected["SessionCorr(bar_close, bar_volume)"] = minutes.apply(lambda each: each["close"].corr(each["volume"]))
    expected = {code: each.unstack().to_numpy() for code, each in expected.items()}
    expected |= {
        "SessionSum(bar_volume)": minutes["volume"].sum().unstack(fill_value=0),
        "SessionCount(bar_close)": [[40, 30], [40, 0], [20, 15]],
        "SessionCount(BackRef(last_price, 5))": [[35, 35], [35, 0], [15, 15]],
        "SessionCount(WindowedAvg(bar_volume, 15))": [[26, 26], [26, 26], [6, 6]],
        "SessionMax(position) + BackRef(SessionFirst(bars_left), 1)": [[np.nan] * 2, [78, 78], [58, 58]],
    }
    found = values_of([graph(own, code) for code in expected], own.vocabulary, load_dataset(own))
    for (code, wanted), values in zip(expected.items(), found, strict=True):
        np.testing.assert_allclose(values, wanted, err_msg=code)


def test_session_statistics_feed_the_example_family(tmp_path, minutes):
    table = session_statistics(read_sessions(tmp_path / "minutes.csv", ReadOptions()), least_bars=16)
    expected = minutes["close"].apply(lambda close: np.sqrt((np.log(close).diff() ** 2).sum())).to_numpy()
    np.testing.assert_allclose(table["rvol"], [*expected[:-1], np.nan])
    table.to_parquet(tmp_path / "store.parquet")
    data = {"prices": "bars.csv", "stores": [{"path": "store.parquet", "prefix": "trades_"}]}
    dataset = load_dataset(campaign_in(tmp_path, fields=["fields/session_statistics.yaml"], data=data))
    assert dataset.column("trades_rvol")[0] == pytest.approx(expected[:2])
