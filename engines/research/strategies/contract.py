"""Load a strategy, call it, and hold it to its contract. This runs only in a process that is then thrown away."""

import inspect
import linecache
import math
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from hmas.engines.research.market_data import Frames, Market, NoSuchFrame
from hmas.engines.research.strategies.code import SCHEDULES, Declaration, Parameters, Range, StrategyCode
from hmas.harness.text import listing

_PLAIN = (bool, int, float, str, type(None))
_LARGEST_BOUND = 1e15


class Misdeclared(Exception):
    """The file is no strategy, or is not asked for what it offers."""


class Misshapen(Exception):
    """What it returned is no weights."""


def loaded(code: StrategyCode, file: str) -> tuple[Callable[..., Any], Declaration]:
    module = sys.modules["hmas_strategy"] = types.ModuleType("hmas_strategy")
    module.__file__ = file
    linecache.cache[file] = (len(code.source), None, code.source.splitlines(keepends=True), file)
    try:
        program = compile(code.source, file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise Misdeclared(f"it is not valid Python: {error}") from None
    exec(program, vars(module))
    if not callable(function := getattr(module, "weights", None)):
        raise Misdeclared("it has no function `weights(prices)`")
    return function, _declaration(function, getattr(module, "RANGES", {}), getattr(module, "REBALANCE", "always"))


def weights_of(function: Callable[..., Any], declaration: Declaration, given: Parameters, market: Market) -> np.ndarray:
    takes_any = any(each.kind is each.VAR_KEYWORD for each in inspect.signature(function).parameters.values())
    if unknown := [name for name in given if name not in declaration.defaults and not takes_any]:
        raise Misdeclared(f"it has no parameter {listing(unknown)}. It has: {listing(declaration.defaults) or 'none'}")
    arguments = {name: declaration.defaults[name] for name in declaration.ranges} | given
    if declaration.takes_data:
        arguments["data"] = Frames(market.frames, lambda name: _own_copy(market.frames[name]))
    try:
        return _as_weights(function(_own_copy(market.prices), **arguments), market)
    except NoSuchFrame as error:
        known = listing(market.frames, most=12)
        raise Misdeclared(f"it asks for data[{error}], and there are {known}. Give --data NAME=FILE") from None


def _own_copy(frame: pd.DataFrame) -> pd.DataFrame:
    """Always in one layout, since the order of a sum changes its last bit, and that can break a tie."""
    return pd.DataFrame(np.array(frame.to_numpy(), order="F"), frame.index.copy(deep=True), frame.columns, copy=False)


def _declaration(function: Callable[..., Any], declared: object, rebalance: Any) -> Declaration:
    if rebalance not in SCHEDULES:
        raise Misdeclared(f"REBALANCE is {rebalance!r:.40}. Give one of {listing(SCHEDULES, most=9)}")
    if not isinstance(declared, dict):
        raise Misdeclared("RANGES must be a dict, such as {'lookback': (20, 250), 'side': ['long', 'both']}")
    signature = list(inspect.signature(function).parameters.values())
    if not signature or signature[0].kind in (signature[0].KEYWORD_ONLY, signature[0].VAR_KEYWORD):
        raise Misdeclared("`weights` must take the prices as its first argument")
    named = {
        each.name: each.default for each in signature[1:] if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    takes_data = "data" in named
    named.pop("data", None)
    if unknown := [str(name) for name in declared if name not in named]:
        raise Misdeclared(f"RANGES has {listing(unknown)}, which `weights` does not take")
    ranges = {name: _range(name, span) for name, span in declared.items()}
    defaults = {}
    for name, default in named.items():
        if (span := ranges.get(name)) and not isinstance(default, _PLAIN):
            default = span.choices[0] if span.choices else span.low
        elif default is inspect.Parameter.empty:
            raise Misdeclared(f"its parameter {name} has neither a default nor a range in RANGES")
        is_plain = isinstance(default, _PLAIN) and not (isinstance(default, float) and not math.isfinite(default))
        defaults[name] = default if is_plain or span else repr(default)[:80]
    return Declaration(defaults=defaults, ranges=ranges, rebalance=rebalance, takes_data=takes_data)


def _range(name: str, span: object) -> Range:
    if isinstance(span, tuple) and len(span) == 2 and all(type(bound) in (int, float) for bound in span):
        if -_LARGEST_BOUND <= span[0] <= span[1] <= _LARGEST_BOUND:
            return Range(low=span[0], high=span[1])
    elif isinstance(span, list | tuple | range | np.ndarray) and 0 < len(span) <= 10_000:
        choices = tuple(each.item() if isinstance(each, np.generic) else each for each in span)
        if all(isinstance(each, _PLAIN) and each == each and each not in (math.inf, -math.inf) for each in choices):
            return Range(choices=choices)
    raise Misdeclared(f"RANGES[{name!r}] must be (low, high) within ±1e15, or a list of up to 10,000 numbers or words")


def _as_weights(result: object, market: Market) -> np.ndarray:
    prices = market.prices
    if isinstance(result, pd.Series) and prices.shape[1] == 1:
        result = result.to_frame(prices.columns[0])
    elif isinstance(result, np.ndarray) and result.ndim == 1 and prices.shape[1] == 1:
        result = result[:, None]
    if isinstance(result, pd.DataFrame):
        result = _aligned(result, prices)
    elif not isinstance(result, np.ndarray):
        raise Misshapen(f"`weights` returned {type(result).__name__}, and not a DataFrame like the prices")
    if result.shape != prices.shape:
        raise Misshapen(f"`weights` returned the shape {result.shape}, and that of the prices is {prices.shape}")
    try:
        values = result.to_numpy(float, na_value=np.nan) if isinstance(result, pd.DataFrame) else result.astype(float)
    except (TypeError, ValueError):
        raise Misshapen("`weights` returned something other than numbers") from None
    if (is_infinite := np.isinf(values)).any():
        row, column = np.argwhere(is_infinite)[0]
        raise Misshapen(f"the weight of {prices.columns[column]} on {market.time(row)} is infinite")
    return np.ascontiguousarray(values)


def _aligned(weights: pd.DataFrame, prices: pd.DataFrame) -> pd.DataFrame:
    """It may leave out assets and dates. A row then stands until the next."""
    if weights.shape[1] == prices.shape[1] == 1:
        weights = weights.set_axis(prices.columns, axis=1)
    if weights.index.equals(prices.index) and weights.columns.equals(prices.columns):
        return weights
    if strangers := [str(name) for name in weights.columns if name not in prices.columns]:
        raise Misshapen(f"`weights` returned columns that the prices lack: {listing(strangers)}")
    if weights.empty:
        raise Misshapen("`weights` returned nothing. `dropna()` does that where one asset has no price")
    dates = weights.index
    if not (
        isinstance(dates, pd.DatetimeIndex) and dates.tz is None and dates.is_monotonic_increasing and dates.is_unique
    ):
        raise Misshapen("`weights` must return rows by date, in order, as those of the prices are")
    if not weights.columns.is_unique:
        raise Misshapen("`weights` returned two columns for one asset")
    return weights.reindex(prices.index, method="ffill").reindex(columns=prices.columns)
