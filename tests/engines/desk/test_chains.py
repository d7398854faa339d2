"""Chains as vendors write them, and what is worked out from their quotes."""

import json
import math
from datetime import date

import jsonschema
import numpy as np
import pandas as pd
import pytest

from hmas.engines.desk import option_greeks
from hmas.engines.desk.analysis.exposure import crossings
from hmas.engines.desk.artifacts.chains import Ladder
from hmas.harness.errors import InputError

from support.desk import FAR, NEAR, RIGHTS, quotes

FLAGS = {"underlying": "XYZ", "spot": 100, "expiry": NEAR, "as_of": "2024-02-14"}
CBOE_CSV = """
Some Index,Last: 100.25,Change: 1.5
"Date: February 14, 2024 at 3:30 PM EST",Bid: 0,Ask: 0,Size: 0*0,Volume: 0
Expiration Date,Calls,Last Sale,Bid,Ask,IV,Open Interest,Strike,Puts,Last Sale,Bid,Ask,IV,Open Interest
Fri Mar 15 2024,SPX240315C00100000,0,3.0,3.2,0.25,10,100.00,SPX240315P00100000,0,2.5,2.7,0,20
Fri Mar 15 2024,SPXW240315C00100000,0,3.1,3.3,0.25,1,100.00,SPXW240315P00100000,0,2.6,2.8,0.25,2
"""
LAYOUTS = {
    "long": "Strike Price;Put/Call;Bid;Ask\n100;CALL;3,0;3,2\n100;put;2,5;2,7\n",
    "suffix": "Strike,Bid,Ask\r\n100.00C,3,3.2\r\n100.00P,2.5,2.7\r\nDownloaded from a vendor,,\r\n",
    "prefixes": "c_bid,c_ask,strike,p_bid,p_ask\n3,3.2,100,2.5,2.7\n",
    "words": "Strike,Put Bid,Put Ask,Call Bid,Call Ask\n100,$2.50,$2.70,$3.00,$3.20\n",
    "symbols": "contractSymbol,bid,ask\nXYZ   240315C00100000,3,3.2\nO:XYZ240315P00100000,2.5,2.7\n",
    "nested": json.dumps(
        [
            {"details": {"strike_price": 100, "contract_type": kind}, "last_quote": {"bid": bid, "ask": ask}}
            for kind, bid, ask in (("call", 3, 3.2), ("put", 2.5, 2.7))
        ]
    ),
    "titled": "CALLS,,PUTS\n,OI,BID,ASK,STRIKE,BID,ASK,OI,\n,1,3,3.2,100,2.5,2.7,1,\n",
    "thousandths": "symbol,ticker,exdate,cp_flag,strike_price,best_bid,best_offer\nXYZ "
    "240315C100000,XYZ,20240315,C,100000,3,3.2\nXYZ 240315P100000,XYZ,20240315,P,100000,2.5,2.7\n",
    "lists": json.dumps(
        {"calls": [{"strike": 100, "bid": 3, "ask": 3.2}], "puts": [{"strike": 100, "bid": 2.5, "ask": 2.7}]}
    ),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_chain(bench, text):
    bench.load(text, **FLAGS)
    found = [(each.symbol, each.bid, each.ask) for each in bench.desk.chain("xyz").quotes]
    assert found == [("XYZ240315C00100000", 3, 3.2), ("XYZ240315P00100000", 2.5, 2.7)]


def test_roots_are_distinct_and_time_runs_in_hours_across_a_change_of_the_clocks(bench):
    chain = bench.load(CBOE_CSV)
    assert (chain.underlying, chain.spot, chain.contracts, chain.exercise) == ("SPX", 100.25, 4, "european")
    assert {each.root: each.hours for each in bench.greeks().carry} == {"SPX": 30 * 24 - 7, "SPXW": 30 * 24 - 0.5}


def test_cboes_json_is_dated_by_its_session(bench):
    options = [
        {"option": f"RUTW240315{kind}00100000", "bid": 3.0, "ask": 3.2, "last_trade_time": None} for kind in "CP"
    ]
    data = {"options": options, "symbol": "^RUT", "current_price": 99.5, "last_trade_time": "2024-02-14T16:15:04"}
    chain = bench.load(json.dumps({"timestamp": "2024-02-15 03:17:42", "data": data, "symbol": "_RUT"}))
    assert (chain.underlying, chain.spot, chain.as_of.isoformat()) == ("RUT", 99.5, "2024-02-14T16:15:04-05:00")


def test_all_that_is_missing_is_named_at_once(bench):
    with pytest.raises(InputError) as refusal:
        bench.chain(file=bench.file("strike,bid,ask\n100,3,3.2\n105,1,1.1\n"))
    needed = ("--source", "--rights", "--underlying", "--expiry", "--as-of", "--spot", "calls from puts")
    assert [each for each in needed if each not in str(refusal.value)] == []


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("bid,ask,strike,bid,ask\n3,3.2,100,2.5,2.7\n", {}, "calls from puts"),
        ("strike,type,bid\n100,C,3\n100,call,3.1\n", {}, "repeats 1 contract"),
        ("strike,type,bid\n100,C,3\n100,X,3\n", {}, "neither call nor put, first on line 3"),
        ("symbol,type,bid\nXYZ240315C00100000,put,3\n", {}, "both as put and as call"),
        ("symbol,bid\nABC240315C00100000,3\n", {}, "of ABC, not of XYZ"),
        ("date,close\n2024-01-02,3\n", {}, "no strikes"),
        (LAYOUTS["long"], {"rate": 4.5}, "looks like a percentage"),
        (LAYOUTS["long"], {"spot": 1}, "far from its strikes"),
        (LAYOUTS["long"], {"as_of": "2024-04-01"}, "Every expiry is before"),
        (LAYOUTS["long"], {"as_of": "02/03/2024"}, "not read as a time"),
        (LAYOUTS["long"], {"underlying": "/CL"}, "--multiplier"),
        ("expiry,strike,type,bid\nMar 15,100,C,3\n", {}, "has no year"),
    ],
)
def test_what_is_ambiguous_is_refused_and_nothing_is_saved(bench, text, flags, cause):
    with pytest.raises(InputError, match=cause):
        bench.load(text, **FLAGS | flags)
    assert bench.desk.find_chain(None) is None


def test_repairs_are_listed_and_gaps_are_counted(bench):
    rows = ["100,C,3,3.2,25%", "100,P,2.5,2.7,25%", "95,C,1,1.2,25%", "105,C,1.3,1.1,", "105,P,0,0,31%"]
    repairs = " ".join(bench.load("\n".join(["strike,type,bid,ask,iv", *rows]), **FLAGS, rate="4.5%").repairs)
    assert all(each in repairs for each in ("percent", "not swapped", "0/0", "16:00"))
    ladder = bench.greeks()
    assert ladder.missing == {"below intrinsic value": 1, "no price": 1}
    assert (ladder.volatility_from, ladder.rows[-1].volatility) == ({"mid": 2, "file": 1}, 0.31)
    assert ladder.degraded and ladder.carry[0].rate == 0.045


def test_parity_finds_the_carry_and_brings_calls_and_puts_together(bench):
    def widest_gap(**flags):
        bench.load(quotes(), exercise="european", **flags)
        ladder = bench.greeks(expiry=FAR)
        calls, puts = ladder.rows[::2], ladder.rows[1::2]
        return ladder.carry[0], max(
            abs(call.volatility - put.volatility) for call, put in zip(calls, puts, strict=True)
        )

    carry, gap = widest_gap()
    assert (carry.forward, carry.rate) == pytest.approx((100 * math.exp(0.01 * carry.hours / 8760), 0.03))
    assert gap < 1e-6 and carry.forward_from == "parity"
    carry, gap = widest_gap(rate=0.08, dividend_yield=0)
    assert gap > 0.04 and carry.forward_from == "given"


@pytest.mark.parametrize(
    ("table", "flags", "code"),
    [
        (quotes().query("type == 'call'"), {}, "forward-assumed"),
        (quotes(), {"spot": 95}, "spot-disagrees"),
        (quotes().eval("ask = 2 * ask"), {}, "wide-quotes"),
        (quotes().eval("ask = ask / 100\nbid = bid / 100"), {}, "quotes-incredible"),
    ],
)
def test_doubtful_quotes_degrade(bench, table, flags, code):
    bench.load(table, **flags)
    assert code in [flaw.code for flaw in bench.greeks().degradation]


def test_options_on_a_future_use_black_76_and_american_exercise_is_disclosed(bench):
    chain = bench.load("Strike,Last,Bid,Ask,Premium\n100C,3,3,3.2,3000\n100P,2.5,2.5,2.7,2500\n", **FLAGS)
    ladder = bench.greeks()
    assert (chain.multiplier, ladder.model) == (1000, "Black-76") and "American" in ladder.notes[0]
    assert ladder.rows[0].greeks["rho"] == pytest.approx(-3.1 * ladder.carry[0].hours / 8760)


def test_exposure_follows_its_definitions(bench):
    table = quotes(expiries=[NEAR], strikes=[90, 95, 100, 105, 110])
    table["open_interest"] = [0, 50, 0, 400, 10, 10, 900, 0, 30, 0]
    bench.load(table, rate=0.03, dividend_yield=0.02)
    found, rows = bench.exposure(), bench.greeks().rows
    gammas = [
        option_greeks(
            is_call=True,
            spot=100,
            strike=each.strike,
            years=719 / 8760,
            volatility=each.volatility,
            rate=0.03,
            dividend_yield=0.02,
        )["gamma"]
        for each in rows
    ]
    signed = table["open_interest"] * table["type"].map({"call": 1, "put": -1})
    assert found.net == pytest.approx(sum(signed * gammas) * 100 * 100**2 * 0.01)
    assert (found.call_wall, found.put_wall, found.max_pain, found.regime) == (105, 95, 100, "damping")
    assert 100 < found.flip < 105 and "assumed" in found.assumption
    smile = found.smile
    assert smile.expected_move == pytest.approx(100 * rows[4].volatility * (719 / 8760) ** 0.5)
    assert smile.risk_reversal == pytest.approx(rows[3].volatility - rows[6].volatility) and smile.slope < 0
    assert crossings(pd.Series([1.0, 2, 3, 4]).to_numpy(), pd.Series([-1.0, 3, 0, -3]).to_numpy()) == [1.25, 3]


def test_without_open_interest_there_are_no_walls_and_no_max_pain(bench):
    bench.load(quotes(strikes=[99, 100, 101]).drop(columns="open_interest"))
    found = bench.exposure()
    assert (found.net, found.call_wall, found.max_pain, found.smile.risk_reversal, found.degraded) == (
        None,
        None,
        None,
        None,
        True,
    )


def test_artifacts_fit_their_schemas_and_keep_what_they_replace(bench):
    bench.load()
    for band in (0.1, 0.1, 0.05):
        bench.greeks(band=band)
    path = bench.desk.shelf.path(Ladder, "DEMO", NEAR)
    jsonschema.validate(json.loads(path.read_text()), bench.schema(artifact="ladder").schema)
    assert [json.loads(each.read_text())["band"] for each in path.parent.glob("replaced/*")] == [0.1]
    path.write_text("{")
    with pytest.raises(InputError, match="Make it again"):
        bench.report()
    bench.greeks()
    assert [each.read_text() for each in path.parent.glob("replaced/*damaged*")] == ["{"]


def test_an_expiry_must_be_listed_and_a_provider_must_serve_chains(bench):
    bench.load()
    with pytest.raises(InputError, match=r"not listed\. The nearest: 2024-03-15"):
        bench.greeks(expiry=date(2024, 3, 14))
    with pytest.raises(InputError, match="folder serves no chains"):
        bench.chain(provider="folder", underlying="DEMO", **RIGHTS)


@pytest.mark.parametrize(
    ("stamp", "flags", "hour"),
    [
        ("2024-02-14T10:00", {"as_of": "2024-02-14"}, 10),
        ("2024-02-14T00:00:00Z", {}, 16),
        (1707922800, {}, 10),
        ("2024-02-14T15:00:00Z", {}, 10),
    ],
)
def test_a_bare_day_moves_no_quote_to_another_time(bench, stamp, flags, hour):
    chain = bench.load(quotes().assign(as_of=stamp, contract_size=10, exercise_style="European"), **flags)
    assert (chain.as_of.day, chain.as_of.hour, chain.multiplier, chain.exercise) == (14, hour, 10, "european")


def test_one_wide_quote_moves_neither_the_smile_nor_the_exposure(bench):
    bench.load(table := quotes(), exercise="european", rate=0.03)
    clean = bench.exposure()
    table.loc[(table["strike"] == 100) & (table["type"] == "call"), ["bid", "ask"]] = [0.05, 12]
    bench.load(table, exercise="european", rate=0.03)
    assert (bench.exposure().net, bench.exposure().smile.at_the_money) == pytest.approx(
        (clean.net, clean.smile.at_the_money)
    )


def test_each_month_of_a_future_has_its_own_price(bench):
    months = pd.concat([quotes(expiries=[NEAR]), quotes(105, expiries=[FAR])]).assign(spot=100)
    bench.load(months, future=True, multiplier=1000, rate=0.03)
    plan = bench.build(structure="covered_call", expiry=FAR)
    assert plan.spot == plan.legs[0].price == pytest.approx(105.19, abs=0.01) and not plan.degraded
    assert bench.simulate(prices=bench.history(), expiry=FAR).fan["50"][0] == plan.spot
    bench.forward_open()
    assert bench.forward_mark().unrealised == 0


@pytest.mark.parametrize("written", ["1707942600000", "2024-02-14 14:30 CST", "2024-02-14T20:30:00Z"])
def test_the_time_of_the_quotes_is_read_in_its_zone(bench, written):
    table = quotes(strikes=[100]).assign(as_of=[None, written, written, written])
    assert f"{bench.load(table).as_of:%d %H:%M}" == "14 15:30"


def test_max_pain_is_where_the_holders_get_least(bench):
    table = quotes(expiries=[NEAR], strikes=range(80, 121, 2))
    table["open_interest"] = np.random.default_rng(0).integers(0, 500, len(table))
    bench.load(table)
    side = table["type"].map({"call": 1, "put": -1})
    paid = {at: (side * (at - table["strike"])).clip(lower=0) @ table["open_interest"] for at in table["strike"]}
    assert bench.exposure().max_pain == min(paid, key=paid.get)
