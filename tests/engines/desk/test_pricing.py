"""Prices, volatilities and Greeks, against QuantLib, vollib and derivatives at 50 digits."""

import mpmath
import numpy as np
import pytest
import QuantLib
from hypothesis import given, settings
from hypothesis import strategies as st
from vollib.black.implied_volatility import implied_volatility as vollib_volatility

from hmas.engines.desk import implied_volatility, option_greeks, option_price

TERMS = st.fixed_dictionaries(
    {
        "forward": st.floats(0.5, 5000),
        "strike": st.floats(0.5, 5000),
        "years": st.floats(1e-5, 10),
        "rate": st.floats(-0.02, 0.2),
    }
)
# Of which variables each is the derivative, and by how much it is scaled.
DERIVATIVES = {
    "delta": "S",
    "vega": "v",
    "theta": "t",
    "rho": "r",
    "gamma": "SS",
    "vanna": "Sv",
    "vomma": "vv",
    "charm": "St",
    "veta": "vt",
    "speed": "SSS",
    "zomma": "SSv",
    "color": "SSt",
    "ultima": "vvv",
    "dual_delta": "K",
    "dual_gamma": "KK",
}


def test_prices_and_volatilities_agree_with_quantlib_and_vollib():
    generator = np.random.default_rng(0)
    years, sigma, rate = generator.uniform([0.002, 0.05, 0], [3, 1.5, 0.1], (500, 3)).T
    strike, is_call = 100 * np.exp(generator.uniform(-3, 3, 500) * sigma * years**0.5), generator.random(500) < 0.5
    rows = list(zip(is_call, strike, years, sigma, rate, strict=True))
    theirs = [
        QuantLib.blackFormula(QuantLib.Option.Call if call else QuantLib.Option.Put, k, 100, v * t**0.5, np.exp(-r * t))
        for call, k, t, v, r in rows
    ]
    terms = {"is_call": is_call, "forward": 100, "strike": strike, "years": years, "rate": rate}
    assert option_price(volatility=sigma, **terms) == pytest.approx(theirs, abs=1e-8)
    solved = [
        vollib_volatility(price, 100, k, r, t, "c" if call else "p")
        for price, (call, k, t, _, r) in zip(theirs, rows, strict=True)
    ]
    assert implied_volatility(theirs, **terms).volatility == pytest.approx(solved, abs=1e-8)


@pytest.mark.parametrize("future", [False, True])
@pytest.mark.parametrize(("side", "strike", "years"), [(1, 105, 0.5), (-1, 92, 0.02), (1, 60, 3), (-1, 130, 1)])
def test_all_16_greeks_are_the_derivatives_of_the_price(side, strike, years, future):
    def price(spot, strike, sigma, rate, days):
        left = years - days / 365
        forward, deviation = spot if future else spot * mpmath.exp((rate - 0.015) * left), sigma * mpmath.sqrt(left)
        d1 = mpmath.log(forward / strike) / deviation + deviation / 2
        return (
            side
            * mpmath.exp(-rate * left)
            * (forward * mpmath.ncdf(side * d1) - strike * mpmath.ncdf(side * (d1 - deviation)))
        )

    with mpmath.workdps(50):
        point = [mpmath.mpf(each) for each in (100, strike, 0.3, 0.045, 0)]
        exact = {
            name: mpmath.diff(price, point, [by.count(each) for each in "SKvrt"]) for name, by in DERIVATIVES.items()
        }
        exact["lambda"] = exact["delta"] * 100 / price(*point)
    ours = option_greeks(
        is_call=side > 0,
        spot=100,
        strike=strike,
        years=years,
        volatility=0.3,
        rate=0.045,
        dividend_yield=0.015,
        future=future,
    )
    assert set(ours) == set(exact) and len(exact) == 16
    assert {name: float(each) for name, each in ours.items()} == pytest.approx(
        {name: float(each) for name, each in exact.items()}, rel=1e-9
    )


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TERMS, st.floats(0.005, 4))
def test_prices_keep_parity_and_bounds_and_their_volatility_reprices_them(terms, volatility):
    call, put = prices = option_price(is_call=[True, False], volatility=volatility, **terms)
    discount, forward, strike = np.exp(-terms["rate"] * terms["years"]), terms["forward"], terms["strike"]
    assert call - put == pytest.approx(discount * (forward - strike), abs=1e-9)
    assert discount * max(forward - strike, 0) <= call <= discount * forward * (1 + 1e-12)
    solved = implied_volatility(prices, is_call=[True, False], **terms)
    found = ~np.isnan(solved.volatility)
    assert list(found) == list(solved.reasons == "")
    assert found.all() or prices.min() < 1e-8
    assert option_price(is_call=[True, False], volatility=solved.volatility, **terms)[found] == pytest.approx(
        prices[found], rel=1e-8
    )


def test_a_price_that_identifies_no_volatility_has_a_reason_and_the_rest_goes_on():
    solved = implied_volatility(
        [np.nan, 12, 12, 9, 10, 100, 12],
        is_call=True,
        forward=100,
        strike=[90, 90, -1, 90, 90, 90, 90],
        years=[1, 0, 1, 1, 1, 1, 1],
    )
    assert list(solved.reasons) == [
        "no price",
        "expired",
        "impossible terms",
        "below intrinsic value",
        "no time value",
        "above the most that it can be worth",
        "",
    ]
    assert np.isnan(solved.volatility[:-1]).all() and solved.volatility[-1] > 0
