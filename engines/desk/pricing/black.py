"""European options under Black-Scholes-Merton and Black-76. Arguments broadcast against one another."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

Floats = NDArray[np.float64]

DAYS_A_YEAR = 365


def floats(*values: ArrayLike) -> list[Floats]:
    return [np.asarray(value, dtype=float) for value in values]


def option_price(
    *,
    is_call: ArrayLike,
    forward: ArrayLike,
    strike: ArrayLike,
    years: ArrayLike,
    volatility: ArrayLike,
    rate: ArrayLike = 0,
) -> Floats:
    """On a stock, `forward` is `spot * exp((rate - dividend_yield) * years)`. On a future, it is the future's price."""
    forward, strike, years, volatility, rate = floats(forward, strike, years, volatility, rate)
    side = np.where(is_call, 1.0, -1.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        deviation = volatility * np.sqrt(years)
        d1 = np.log(forward / strike) / deviation + deviation / 2
        uncertain = side * (forward * ndtr(side * d1) - strike * ndtr(side * (d1 - deviation)))
    intrinsic = np.maximum(side * (forward - strike), 0)
    return np.asarray(np.exp(-rate * years) * np.where(deviation == 0, intrinsic, np.maximum(uncertain, intrinsic)))


def option_greeks(
    *,
    is_call: ArrayLike,
    spot: ArrayLike,
    strike: ArrayLike,
    years: ArrayLike,
    volatility: ArrayLike,
    rate: ArrayLike = 0,
    dividend_yield: ArrayLike = 0,
    future: bool = False,
) -> dict[str, Floats]:
    """Those in volatility and rate are per 1.00. Theta, charm, veta and color are per calendar day that passes.

    With `future`, `spot` is the future's price, which a change in the rate leaves where it is.
    """
    spot, strike, years, sigma, rate, payout = floats(
        spot, strike, years, volatility, rate, rate if future else dividend_yield
    )
    side = np.where(is_call, 1.0, -1.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        deviation = sigma * np.sqrt(years)
        d1 = (np.log(spot / strike) + (rate - payout) * years) / deviation + deviation / 2
        d2 = d1 - deviation
        d1_by_time = (rate - payout) / deviation - d2 / (2 * years)
        density = np.exp(-payout * years - d1**2 / 2) / math.sqrt(2 * math.pi)
        delta = side * np.exp(-payout * years) * ndtr(side * d1)
        dual_delta = -side * np.exp(-rate * years) * ndtr(side * d2)
        value = spot * delta + strike * dual_delta
        vega, gamma = spot * density * np.sqrt(years), density / (spot * deviation)
        found = {
            "delta": delta,
            "vega": vega,
            "theta": (payout * spot * delta + rate * strike * dual_delta - vega * sigma / (2 * years)) / DAYS_A_YEAR,
            "rho": -years * (value if future else strike * dual_delta),
            "lambda": delta * spot / value,
            "gamma": gamma,
            "vanna": -density * d2 / sigma,
            "vomma": vega * d1 * d2 / sigma,
            "charm": (payout * delta - density * d1_by_time) / DAYS_A_YEAR,
            "veta": vega * (payout + d1 * d1_by_time - 1 / (2 * years)) / DAYS_A_YEAR,
            "speed": -gamma / spot * (d1 / deviation + 1),
            "zomma": gamma * (d1 * d2 - 1) / sigma,
            "color": gamma * (payout + d1 * d1_by_time + 1 / (2 * years)) / DAYS_A_YEAR,
            "ultima": -vega / sigma**2 * (d1 * d2 * (1 - d1 * d2) + d1**2 + d2**2),
            "dual_delta": dual_delta,
            "dual_gamma": gamma * (spot / strike) ** 2,
        }
    return {name: np.array(np.broadcast_to(each, np.shape(value))) for name, each in found.items()}
