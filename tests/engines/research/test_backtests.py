"""The arithmetic of a backtest, its ledger, and the walk-forward."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from hmas.engines.research import Terms, backtest, load_market
from hmas.engines.research.backtesting.portfolio import Portfolio
from hmas.engines.research.backtesting.tape import Tape, rebalances
from hmas.engines.research.backtesting.trades import trades_of
from hmas.engines.research.project import Project
from hmas.engines.research.settings import ResearchSettings
from hmas.engines.research.strategies.code import Declaration, Range
from hmas.engines.research.strategies.parameters import spread_over
from hmas.harness.errors import InputError

from support.research import code, market_of, random_market

FREE = Terms(costs=0, slippage=0)
NAN = np.nan


def run(market, weights, terms=FREE, schedule="always"):
    weights = np.broadcast_to(np.array(weights, float), market.prices.shape)
    return Portfolio.run(
        Tape.of(market, terms.delisting_return), weights, rebalances(weights, market.dates, schedule), terms
    )


def random_weights(market, seed=1):
    return np.random.default_rng(seed).uniform(-0.15, 0.15, market.prices.shape).round(1)


def test_a_row_earns_the_next_bar():
    market = random_market()
    weights = pd.DataFrame(random_weights(market), market.dates, market.prices.columns)
    assert run(market, weights).returns == approx(
        (weights.shift() * market.prices.pct_change()).sum(axis=1)[1:].to_numpy()
    )


def test_weights_drift_between_rebalances():
    market = market_of({"A": [100, 200, 100], "B": [100, 100, 100]})
    held, rebalanced = run(market, [0.5, 0.5], schedule="on-change"), run(market, [0.5, 0.5])
    assert (held.weights[1], held.equity[-1], rebalanced.equity[-1]) == (approx([2 / 3, 1 / 3]), 1, 1.125)
    given = [[0.5, 0.5], [NAN, NAN], [NAN, NAN]]
    assert [run(market, given, schedule=each).equity[-1] for each in ("given", "always")] == [1, 1.5]


def test_costs_and_slippage():
    portfolio = run(market_of({"A": [100] * 4}), [[0.5], [0], [0], [1]], Terms(costs=0.01, slippage=0.02))
    bought, sold = 0.5 * (0.02 + 1.02 * 0.01), 0.5 * (0.02 + 0.98 * 0.01)
    assert portfolio.equity == approx([1, 1 - bought, 1 - bought - sold, 1 - bought - sold])
    assert portfolio.activity.turnover == approx((0.5 + 0.5 / (1 - bought)) / 3 * 252)
    assert portfolio.activity.invested == approx(1 / 3)


def test_a_halt_is_sat_out_and_a_delisting_is_paid_for():
    market = market_of({"halted": [100, NAN, NAN, *[20] * 12], "gone": [100, 100, *[NAN] * 13]})
    assert run(market, [[1, 0], *[[0, 0]] * 14]).equity[-1] == approx(0.2)
    portfolio = run(market, [0, 1], replace(FREE, delisting_return=-0.3))
    assert (portfolio.equity[-1], list(trades_of(portfolio)["status"])) == (approx(0.7), ["delisted"])


def test_only_members_are_held():
    market = market_of({"A": [100, 200, 400, 800, 1600]})
    market = replace(market, universe=market.prices.isin([200, 400]))
    portfolio = run(market, [1])
    assert (list(portfolio.returns), list(trades_of(portfolio)["status"])) == ([0, 1, 1, 0], ["left the universe"])


def test_ruin_is_the_end():
    assert list(run(market_of({"A": [100, 250, 100, 50]}), [-1]).returns) == [-1, 0, 0]


@given(st.integers(0, 1000), st.sampled_from(["always", "weekly", "on-change"]))
def test_the_trades_add_up_to_the_equity(seed, schedule):
    market = random_market(40, seed=seed)
    market.prices.iloc[20:, 0] = market.prices.iloc[:5, 1] = market.prices.iloc[9, 2] = NAN
    portfolio = run(market, random_weights(market, seed), Terms(delisting_return=-0.5), schedule)
    trades = trades_of(portfolio)
    assert (trades["net_profit"].sum(), trades["costs"].sum()) == approx(
        (portfolio.equity[-1] - 1, portfolio.paid.sum())
    )


@given(st.integers(0, 1000))
def test_the_sleeve_never_owes_anything(seed):
    rng = np.random.default_rng(seed)
    prices = np.exp(rng.normal(0, 2, (30, 4)).cumsum(axis=0))
    market = market_of(np.where(rng.random(prices.shape) < 0.3, NAN, prices))
    portfolio = run(market, rng.normal(0, 9, prices.shape), Terms.of(ResearchSettings(costs=0.05), "sleeve"))
    assert portfolio.weights.min() >= 0
    assert portfolio.weights.sum(axis=1).max() <= 1 + 1e-9
    assert portfolio.equity.min() > 0


@pytest.mark.slow
@pytest.mark.parametrize("terms", [FREE, Terms(costs=0.001, slippage=0.002)])
@pytest.mark.parametrize("schedule", ["always", "monthly"])
def test_it_agrees_with_vectorbt(terms, schedule):
    import vectorbt

    market = random_market(750, 8)
    weights = random_weights(market) / 2 + 0.03
    due = rebalances(weights, market.dates, schedule) & (market.dates < market.dates[-1])
    peer = vectorbt.Portfolio.from_orders(
        market.prices,
        np.where(due[:, None], weights, NAN),
        size_type="targetpercent",
        fees=terms.costs,
        slippage=terms.slippage,
        group_by=True,
        cash_sharing=True,
        call_seq="auto",
        init_cash=1e6,
    )
    ours = run(market, weights, terms, schedule)
    assert ours.equity - ours.paid.sum(axis=1) == approx(peer.value().to_numpy() / 1e6, rel=0, abs=1e-9)


def test_the_walk_forward_reports_only_what_came_after_each_fit(tmp_path):
    rising = 1 + np.tile([0.011, 0.009], 20)
    market = market_of({"A": np.cumprod([1, *rising, *2 - rising])})
    strategy = code("prices * 0 + side", above="RANGES = {'side': [1, -1]}", arguments="prices, side")
    result = backtest(
        strategy, market, terms=FREE, walk_forward=True, train=20, test=20, project=Project.scratch(tmp_path)
    )
    assert [fold.parameters["side"] for fold in result.folds] == [1, 1, -1]
    assert list(np.sign(result.returns)) == [1] * 20 + [-1] * 20 + [1] * 20
    assert result.series.first == market.time(21)


def test_variants_cover_their_ranges():
    ranges = {"n": Range(low=5, high=250), "x": Range(low=-1.0, high=1), "side": Range(choices=("a", "b"))}
    points = pd.DataFrame(spread_over(Declaration(ranges=ranges), 200))
    assert (len(points.drop_duplicates()), points["n"].dtype.kind, set(points["side"])) == (200, "i", {"a", "b"})
    assert 5 <= points["n"].min() < 7 < 230 < points["n"].max() <= 250
    assert len(spread_over(Declaration(ranges={"n": Range(low=1, high=3)}), 200)) == 3


def test_data_counts_from_when_it_was_known(tmp_path):
    prices = random_market(10, 2).prices
    bars = prices.stack().rename_axis(["date", "symbol"]).to_frame("close").assign(volume=0.0)
    bars.to_csv(tmp_path / "bars.csv")
    (tmp_path / "facts.csv").write_text("symbol,period_end,filed,EPS\na,2023-12-31,2024-01-06,2\n")
    (tmp_path / "vix.csv").write_text("date,VIX\n2024-01-03,20\n2024-01-09,30\n")
    market = load_market(tmp_path / "bars.csv", fundamentals=tmp_path / "facts.csv", data={"vix": tmp_path / "vix.csv"})
    assert list(market.data["eps"]["A"].fillna(0)) == [0] * 5 + [2] * 5
    assert list(market.data["vix"]["VIX"].fillna(0)) == [0, 0, 20, 20, 20, 20, 30, 30, 30, 30]
    assert (market.data["volume"] == 0).all(axis=None)
    assert market.hashes["prices"] == load_market(prices[["B", "A"]][::-1]).hashes["prices"]
    with pytest.raises(InputError, match="none of its symbols"):
        load_market(prices.add_prefix("X"), fundamentals=tmp_path / "facts.csv")


@pytest.mark.slow
def test_from_the_command_line(project):
    random_market().prices.to_csv(project.root / "prices.csv")
    project.write({"leak.py": code("prices.shift(-1) > prices").source})
    project.write({"mine.py": project.hmas("research", "library", "reversal").stdout})
    done = project.hmas("research", "check", "leak.py", "--prices", "prices.csv", "--points", "2")
    assert (done.returncode, "first on 2024-01-01" in done.stdout) == (1, True)
    assert "do not trust" in project.hmas("research", "backtest", "leak.py", "--prices", "prices.csv").stdout

    outputs = ("-o", "returns.csv", "--trades", "trades.csv", "--html", "page.html", "--set", "short=false")
    result = json.loads(
        project.hmas("research", "backtest", "mine.py", "--prices", "prices.csv", *outputs, "--json").stdout
    )
    assert json.loads(project.hmas("market", "read", "returns.csv", "--json").stdout)["series"] == approx(
        result["series"]
    )
    assert pd.read_csv(project.root / "trades.csv")["net_profit"].sum() == approx(
        1e6 * result["series"]["total_return"]
    )
    assert "Survivorship could not be ruled out" in (project.root / "page.html").read_text()

    swept = project.hmas(
        "research", "sweep", "mine.py", "--prices", "prices.csv", "--variants", "3", "--family", "sweep"
    )
    assert "3 variants" in swept.stdout
    families = json.loads(project.hmas("gauntlet", "trials", "--json").stdout)["families"]
    assert [each["recorded"] for each in families] == [2, 3]
    assert project.hmas("research", "backtest", "mine.py", "--prices", "prices.csv", "-o", "prices.csv").returncode == 2


def test_a_leak_that_only_the_winner_has_is_found(tmp_path):
    body = "prices < prices.rolling(9, center=centred).mean()"
    strategy = code(body, above="RANGES = {'centred': [False, True]}", arguments="prices, centred")
    result = backtest(strategy, random_market(), walk_forward=True, project=Project.scratch(tmp_path))
    assert "with centred=True it looks ahead" in result.notes[0]
