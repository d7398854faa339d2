"""Leaks are found by experiment, and honest strategies are left alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hmas.engines.research.library import ideas
from hmas.engines.research.strategies.checking import check_strategy, checked
from hmas.engines.research.strategies.code import Call, Effort, StrategyCode, StrategyError
from hmas.engines.research.strategies.running import WorkerError
from hmas.harness.errors import InputError

from support.research import code, random_market
from support.sandbox import needs_sandbox


def ragged(bars):
    """With a late listing, a gap, a delisting and more frames."""
    market = random_market(bars)
    prices, rng = market.prices, np.random.default_rng(1)
    prices.iloc[:20, 1] = prices.iloc[90, 2] = prices.iloc[-30:, 3] = np.nan
    data = {name: prices * 0 + rng.lognormal(size=prices.shape) for name in ("volume", "carry", "eps", "roe")}
    return replace(market, data=data)


MARKET = ragged(160)
MONTH = "prices.index.to_period('M')"
LEAKS = {
    "negative shift": "prices.shift(-1) > prices",
    "far negative shift": "prices.shift(-40) > prices",
    "negative difference": "np.sign(prices.diff(-1))",
    "roll": "np.sign(np.roll(prices.to_numpy(), -1, axis=0) - prices.to_numpy())",
    "centred window": "prices < prices.rolling(11, center=True).mean()",
    "gradient": "np.sign(np.gradient(prices.to_numpy(), axis=0))",
    "reversed window": "prices < prices[::-1].rolling(5).mean()[::-1]",
    "whole-sample z-score": "(prices.mean() - prices) / prices.std() / 10",
    "whole-sample quantile": "prices < prices.quantile(0.2)",
    "whole-sample rank": "prices.rank(pct=True) < 0.3",
    "whole-sample volatility": "prices * 0 + 0.001 / prices.diff().std()",
    "whole-sample fit": "p = prices.ffill().bfill()\nreturn prices * 0 + np.polyfit(range(len(p)), p, 1)[0]",
    "the last price": "prices < prices.ffill().iloc[-1]",
    "backfill": "p = prices.bfill()\nreturn p / p.shift() - 1",
    "interpolation over one gap": "p = prices.interpolate()\nreturn p / p.shift() - 1",
    "month-end resampling": "prices.resample('ME').last().reindex(prices.index, method='bfill') > prices",
    "labels at the left": "prices.resample('MS').last().reindex(prices.index, method='ffill') > prices",
    "the month's mean": f"prices < prices.groupby({MONTH}).transform('mean')",
    "survivors": "prices.notna() & prices.iloc[-1].notna()",
    "knows of delisting": "prices.notna() & prices.notna().shift(-1, fill_value=True)",
    "dodges one crash": "1.0 - (prices.shift(-1) / prices < 0.96)",
    "only on Fridays": "(prices.shift(-1) > prices).mul(prices.index.dayofweek == 4, axis=0)",
    "sells or holds on": "w = (prices * 0).where(prices.A.shift(-1) < prices.A, axis=0)\nw.iloc[0] = 0.2\nreturn w",
    "very faint": "0.2 + 1e-4 * (prices.shift(-1) / prices - 1).fillna(0)",
    "window by length": "prices > prices.rolling(len(prices) // 8 + 1).mean()",
    "later volume": "data['volume'].shift(-1) > data['volume']",
    "whole-sample fundamentals": "data['eps'] > data['eps'].median()",
    "remembers": "SEEN.append(prices)\nreturn (SEEN[0].shift(-1) > SEEN[0])[: len(prices)]",
}
HONEST = {
    "expanding": "(prices.expanding(20).mean() - prices) / prices.expanding(20).std() / 10",
    "exponential": "np.sign(prices - prices.ewm(span=10).mean())",
    "last month": "prices > prices.resample('ME').last().reindex(prices.index, method='ffill')",
    "month ends": f"m = prices.groupby({MONTH}).tail(1)\nreturn m.rank(axis=1).reindex(prices.index).ffill()",
    "guarded": "prices > prices.rolling(min(30, len(prices))).mean()",
    "needs history": "prices.iloc[40]\nreturn prices > prices.shift(40)",
    "seeded": "np.random.default_rng(0).random(prices.shape)",
    "changes its input": "prices /= prices.shift()\nprint(prices)\nreturn prices > 1",
    "drops rows": "np.sign(prices[['A', 'C']].diff().dropna())",
    "monthly rows": "np.sign(prices.resample('ME').last().diff())",
    "starts late": "(prices > prices.shift(5))[5:]",
}


def check(body, points=20, market=MARKET, above="SEEN = []", **more):
    return check_strategy(code(body, above=above, arguments="prices, data", **more), market, points=points)


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_caught(name):
    call = Call(code(LEAKS[name], above="SEEN = []", arguments="prices, data"), effort=Effort(dating_seconds=0))
    assert checked(call, MARKET, timeout=60)[0].fault == "look-ahead"


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_strategy_passes(name):
    assert check(HONEST[name]).verdict == "pass"


@pytest.mark.parametrize("name", ideas())
def test_the_library_passes_and_trades(name):
    found = check_strategy(ideas()[name].code, ragged(260), points=8)
    assert (found.verdict, len(found.notes)) == ("pass", 1)


def test_the_first_date_is_named():
    late = "(prices.shift(-1) > prices).mul(prices.index >= '2024-02-07', axis=0)"
    assert check(late).date == "2024-02-07"


@pytest.mark.parametrize(
    "body",
    [
        "np.random.rand(*prices.shape)",
        "import random\nreturn prices * 0 + random.random()",
        "import time\nreturn prices * 0 + time.time() % 1",
        "prices * 0 + [list(set(prices)).index(name) for name in prices]",
    ],
)
def test_weights_that_differ_between_runs(body):
    assert check(body, points=2).fault == "varies"


def test_reading_the_file_itself_is_looking_ahead(tmp_path):
    MARKET.prices.to_csv(file := tmp_path / "prices.csv")
    body = f"p = pd.read_csv({str(file)!r}, index_col=0)\nreturn (p.shift(-1) > p).to_numpy()[: len(prices)]"
    assert "for itself" in check(body, market=replace(MARKET, files=(str(file),))).reason


def test_a_strategy_that_fails_on_every_other_future_is_undecided():
    known = MARKET.prices.sum().sum()
    assert check(f"assert abs(prices.sum().sum() - {known}) < 1e-6\nreturn prices * 0", points=4).verdict == "undecided"


@pytest.mark.parametrize(
    ("body", "above", "kind", "message"),
    [
        ("1 / 0", "", StrategyError, "crashed on line 5: ZeroDivisionError"),
        ("prices / 0", "", StrategyError, "A on 2024-01-01 is infinite"),
        ("prices.reset_index(drop=True)", "", StrategyError, "by date"),
        ("None", "", StrategyError, "returned NoneType"),
        ("prices.assign(Z=1)", "", StrategyError, "lack: Z"),
        ("__import__('os')._exit(0)", "", StrategyError, "no answer"),
        ("data['beta']", "", InputError, "--data"),
        ("prices +", "", InputError, "not valid Python"),
        ("prices", "RANGES = {'n': (1, 2)}", InputError, "does not take"),
        ("prices", "REBALANCE = 'hourly'", InputError, "weekly"),
    ],
)
def test_what_is_no_strategy(body, above, kind, message):
    if kind is StrategyError:
        assert ((found := check(body, above=above)).fault, message in found.reason) == ("crash", True)
    else:
        with pytest.raises(kind, match=message):
            check(body, above=above)


def test_a_range_too_wide_to_draw_from():
    with pytest.raises(InputError, match="within ±1e15"):
        check_strategy(code("prices", above="RANGES = {'n': (1, 10**400)}", arguments="prices, n"), MARKET)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_no_fault_of_the_strategy():
    with pytest.raises(WorkerError, match="No space left"):
        check("import os\nos.symlink('/dev/full', '../0.npy')\nreturn prices * 0")


def test_the_time_limit():
    assert "more than 0.2 s" in check_strategy(code("while True: pass\nreturn 1"), MARKET, timeout=0.2).reason


def test_a_file_may_import_its_neighbours(tmp_path):
    (tmp_path / "helpers.py").write_text("def rose(p): return p > p.shift()")
    (tmp_path / "mine.py").write_text("from helpers import rose\ndef weights(prices): return rose(prices)")
    assert check_strategy(StrategyCode.read(tmp_path / "mine.py"), MARKET, points=2).verdict == "pass"


@pytest.mark.slow
@needs_sandbox
def test_confined_code_sees_none_of_our_files(tmp_path):
    (file := tmp_path / "secret").write_text("1")
    assert check("prices > prices.shift()", points=2, is_confined=True).verdict == "pass"
    assert "FileNotFoundError" in check(f"prices * float(open({str(file)!r}).read())", is_confined=True).reason
