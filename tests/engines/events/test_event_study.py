"""Abnormal returns, the sessions that they belong to, and the size of their test."""

import json
from datetime import time
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from hmas.engines.events import StudyDesign, study_events
from hmas.engines.events.study.files import study_files
from hmas.engines.market.options import ReadOptions
from hmas.harness.errors import InputError

from support.rules import answer, ok

DAYS = pd.bdate_range("2020-01-01", periods=600).drop(pd.Timestamp("2021-07-05"))


def noise(seed=0, assets=None):
    values = np.random.default_rng(seed).normal(0.0005, 0.01, (len(DAYS), assets or 1))
    return (
        pd.DataFrame(values, DAYS, [f"S{place}" for place in range(assets)])
        if assets
        else pd.Series(values[:, 0], DAYS)
    )


@pytest.mark.parametrize(
    ("moment", "session", "moved"),
    [
        ("2021-07-01", "2021-07-01", []),
        ("2021-07-01 15:59", "2021-07-01", []),
        ("2021-07-01 16:00", "2021-07-02", ["after the close"]),
        ("2021-07-02 18:00", "2021-07-06", ["after the close"]),
        ("2021-07-05", "2021-07-06", ["on a day with no session"]),
    ],
)
def test_an_event_belongs_to_the_first_close_that_could_show_it(moment, session, moved):
    found = study_events([moment], noise())
    assert (found.reactions[0].session, list(found.moved)) == (session, moved)
    assert study_events(["2021-07-01"], noise(), design=StudyDesign(close=time(0))).moved == {}


def test_the_estimation_ends_before_the_window_and_leaves_out_other_events():
    returns = noise()
    found = study_events(DAYS[[380, 400]], returns, design=StudyDesign(window=(-1, 1), estimation=50, gap=2))
    before = returns.iloc[347:397].drop(DAYS[379:382])
    assert found.reactions[1].abnormal_return == pytest.approx(returns.iloc[399:402].sum() - 3 * before.mean())
    later = returns.where(returns.index <= DAYS[401], 5.0)
    assert study_events(DAYS[[380, 400]], later, design=StudyDesign(window=(-1, 1), estimation=50, gap=2)).p == found.p


def test_the_market_model_takes_out_beta_also_across_a_halt():
    market = noise(1) + 0.02 * DAYS.isin(DAYS[100::20])
    stock = 1.5 * market + noise(2) / 20
    assert study_events(DAYS[100::20], stock).p < 1e-6 < 0.05 < study_events(DAYS[100::20], stock, market=market).p
    halted = (1 + market).cumprod().drop(DAYS[399]).pct_change()
    assert study_events([DAYS[400]], halted, market=market).mean_abnormal_return == pytest.approx(0, abs=1e-12)


def test_a_planted_effect_is_recovered():
    days = DAYS[100::10]
    found = study_events(days, noise() + 0.01 * DAYS.isin(days))
    assert found.interval[0] < 0.01 < found.interval[1] and found.p < 1e-5
    assert found.mean_abnormal_return == pytest.approx(study_events(days, noise()).mean_abnormal_return + 0.01)
    assert found.path[0] == pytest.approx(found.mean_abnormal_return)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "assets", "window", "stir"),
    [(25, 1, (0, 0), 3), (10, 4, (0, 0), 1), (25, 1, (-3, 3), 1), (1, 3, (0, 1), 1)],
)
def test_placebos_are_seldom_significant_when_stirred_shared_overlapping_or_alone(count, assets, window, stir):
    def is_significant(seed):
        days = DAYS[np.random.default_rng([seed, 1]).choice(np.arange(100, 590), count, replace=False)]
        returns = (
            noise(seed, assets).add(2 * noise(seed + 1000), axis=0).mul(np.where(DAYS.isin(days), stir, 1), axis=0)
        )
        return study_events(days, returns, design=StudyDesign(window=window)).p < 0.05

    assert 1 <= sum(map(is_significant, range(120))) <= 12


def test_what_cannot_be_studied_is_counted():
    times = ["2019-01-01", "2020-01-10", "2021-03-01", "2021-03-01 10:00", "2021-09-10", "2021-03-01"]
    returns = noise(assets=1).drop(pd.bdate_range("2021-09-01", "2021-10-01"))
    found = study_events(times, returns, symbols=["S0"] * 5 + ["GONE"])
    assert (found.events, list(found.left_out.values())) == (1, [1] * 5)
    with pytest.raises(InputError, match="1 outside the prices"):
        study_events(times[:1], returns)
    with pytest.raises(InputError, match="not daily"):
        study_events(times, returns[::21])
    assert study_events(DAYS[100::20], noise() * 0).p is None


@pytest.mark.slow
def test_the_command_reads_zones_symbols_and_a_market_column(project):
    prices = (100 * (1 + noise(assets=3)).cumprod()).rename_axis("date")
    events = "time,ticker,kind\n2021-07-01T19:30:00Z,S0,a\n2021-07-01T20:30:00Z,s1,a\n2021-08-02T12:00:00Z,S0,b\n"
    project.write({"prices.csv": prices.to_csv(), "events.csv": events, "days.csv": "date\n2021-07-01\n"})
    found = answer(
        project,
        "events",
        "study",
        "events.csv",
        "--prices",
        "prices.csv",
        "--market",
        "S2",
        "--where",
        "kind=A",
        "--html",
        "a.html",
    )
    assert ([each["session"] for each in found["reactions"]], found["model"]) == (
        ["2021-07-01", "2021-07-02"],
        "market",
    )
    assert "<polyline" in (project.root / "a.html").read_text()
    unclear = project.hmas("events", "study", "days.csv", "--prices", "prices.csv")
    assert unclear.returncode == 2 and "--column" in unclear.stderr


@pytest.mark.parametrize(
    ("rows", "sessions"),
    [
        ("2021-07-01,AMC,bmo\n2021-08-02,AMC,amc\n", ["2021-07-01", "2021-08-03"]),
        ("2021-07-01 13:30 PDT,AMC,\n2021-08-02 17:00,AMC,\n", ["2021-07-02", "2021-08-03"]),
        ("2021-07-01 17:00,AMC,\n2021-08-02 19:00+02:00,AMC,\n", ["2021-07-02", "2021-08-02"]),
    ],
)
def test_each_row_has_its_own_zone_and_a_ticker_is_no_time_of_day(tmp_path, rows, sessions):
    (100 * (1 + noise()).cumprod()).rename("AMC").to_csv(prices := tmp_path / "prices.csv")
    (events := tmp_path / "events.csv").write_text(f"date,ticker,when\n{rows}")
    choices = {"market": None, "where": (), "date_column": None, "zone": ZoneInfo("America/New_York")}
    found, _ = study_files(events, prices, reading=ReadOptions(), design=StudyDesign(), **choices)
    assert [each.session for each in found.reactions] == sessions


@pytest.mark.slow
def test_the_demo(project):
    shown = json.loads(ok(project, "events", "demo", "--json").stdout)
    assert shown["planted"]["p"] < 0.01 < 0.05 < shown["placebo"]["p"]
