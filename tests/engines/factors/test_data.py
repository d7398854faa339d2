"""What data may tell a factor, and what a run knows its data by."""

import numpy as np
import pandas as pd
import pytest

from hmas.engines.factors.data.loading import load_dataset, read_sessions
from hmas.engines.factors.data.session_stats import session_statistics
from hmas.engines.factors.running.identity import Identities
from hmas.engines.factors.running.records import Run
from hmas.engines.factors.simulation import simulated_bars
from hmas.engines.market.options import ReadOptions
from hmas.engines.market.project import Project
from hmas.harness.errors import InputError

from support.factors import campaign_in, graph

BARS = simulated_bars(days=150, stocks=12)
DAY = BARS.groupby("symbol").cumcount()


def loaded(folder, bars, files=None, data=None, **settings):
    bars.to_parquet(folder / "bars.parquet")
    campaign = campaign_in(folder, files, data={"prices": "bars.parquet", **(data or {})}, **settings)
    return campaign, load_dataset(campaign)


@pytest.fixture
def daily(tmp_path):
    """The closes at 16:00 of a random walk that goes on until 20:00. Its bars are from before a split."""
    days = BARS["date"].unique()[:60]
    times = pd.DatetimeIndex([day + pd.Timedelta(hours=hour) for day in days for hour in range(10, 21)], name="time")
    walk = np.exp(np.random.default_rng(0).normal(0, 0.005, (len(times), 12)).cumsum(axis=0))
    bars = pd.DataFrame(walk, times, BARS["symbol"].unique()).rename_axis(columns="symbol").stack().rename("close")
    (bars := bars.reset_index()).assign(close=bars["close"] * 2, volume=1).to_parquet(tmp_path / "minutes.parquet")
    return BARS[DAY < 60].assign(close=walk[times.hour == 16].ravel())


@pytest.mark.parametrize("through", ["bars", "a store"])
def test_bars_after_the_close_are_refused(tmp_path, daily, through):
    def notes(hours, **settings):
        data = {"bars": "minutes.parquet", "hours": hours}
        if through == "a store":
            sessions = read_sessions(tmp_path / "minutes.parquet", ReadOptions(), hours)
            session_statistics(sessions, least_bars=2).to_parquet(tmp_path / "store.parquet")
            data = {"stores": [{"path": "store.parquet", "prefix": "trades_"}]}
        return " ".join(loaded(tmp_path, daily, data=data, **settings)[1].notes)

    with pytest.raises(InputError, match=r"leak the label.*hours"):
        notes(None)
    assert "not the daily close" in notes("9:30 to 14:00")
    assert "not the daily close" not in notes("09:30-16:00") + notes(None, label={"delay": 1})
    for hours, words in (("21:00-22:00", "Its bars are of 10:00-20:00"), ("16:00-09:30", "no span of hours")):
        with pytest.raises(InputError, match=words):
            notes(hours)


def test_a_later_split_changes_no_earlier_value(tmp_path):
    split = np.where((BARS["symbol"] == "S0003") & (DAY < 100), 0.1, 1)
    bars = BARS.assign(adj_close=BARS["close"] * split, adj_low=BARS["low"] * split, adj_volume=BARS["volume"] / split)
    (_, plain), (_, adjusted) = (loaded(tmp_path, each.drop(index=3)) for each in (BARS, bars))
    for column in ("adj_open", "adj_low", "adj_close", "adj_volume"):
        np.testing.assert_allclose(adjusted.column(column)[:100], plain.column(column)[:100])
    assert adjusted.column("adj_close")[100, 3] == pytest.approx(10 * plain.column("close")[100, 3])


def test_a_new_dividend_strands_no_run_and_counts_no_trial_again(tmp_path):
    adjusted = BARS["close"] * np.where(DAY < 40, 0.98, 1)
    campaign, first = loaded(tmp_path, BARS.assign(adj_close=adjusted.round(4)))
    _, refreshed = loaded(tmp_path, BARS.assign(adj_close=(adjusted * np.where(DAY < 140, 0.9937, 1)).round(4)))
    _, corrected = loaded(tmp_path, BARS.assign(adj_close=adjusted.mask(BARS.index == 99, adjusted * 1.003)))
    with Project.scratch(tmp_path / "store").store() as store:
        run = Run.start(store, campaign, "main", first, proposer="search", prices=None)
        run.require_unchanged(campaign, refreshed)
        with pytest.raises(InputError, match="training data"):
            run.require_unchanged(campaign, corrected)
    assert len({Identities(campaign, each).of(graph(campaign, "vwap")) for each in (first, refreshed)}) == 1


def test_a_trial_is_known_by_what_it_reads(tmp_path):
    def identity(name, source, bars=BARS):
        fields = f"[{{name: x, column: low, unit: 1}}, {{name: {name}, {source}, unit: 1}}]"
        campaign, dataset = loaded(
            tmp_path, bars, {"own.yaml": f"{{family: f, fields: {fields}}}"}, fields=["own.yaml"]
        )
        return Identities(campaign, dataset).of(graph(campaign, name))

    found = [identity("sig", each) for each in ("column: high", "column: open", "formula: x * 2", "formula: x * x")]
    assert len({*found, identity("sig", "column: high", BARS.assign(high=BARS["open"]))}) == 5
    assert identity("renamed", "column: high") == found[0]


def test_an_industry_is_one_however_it_is_spelled(tmp_path):
    def industries(more):
        text = f"symbol,sector\nS0000,Real Estate\ns0001,REAL ESTATE.\nS0002,Oil\n,Oil\nS0003,\n{more}"
        return loaded(tmp_path, BARS, {"sectors.csv": text}, {"industries": "sectors.csv"})[1].industries

    assert list(industries("S0002,oil")[:5]) == [0, 0, 1, -1, -1]
    with pytest.raises(InputError, match="S0002 has more than one industry"):
        industries("S0002,Banks")
