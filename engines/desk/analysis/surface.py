"""A chain with each contract's price, forward, volatility and Greeks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd

from hmas.engines.desk.analysis.carry import ASSUMED_RATE, HOURS_A_YEAR, carries
from hmas.engines.desk.artifacts.base import VOLATILITY_FALLBACK, Flaw
from hmas.engines.desk.artifacts.chains import Carry, Chain, Quote
from hmas.engines.desk.chains.contracts import NEW_YORK, is_adjusted
from hmas.engines.desk.pricing.black import Floats, option_greeks
from hmas.engines.desk.pricing.implied import implied_volatility
from hmas.harness.errors import InputError
from hmas.harness.text import listing, plural

_AMOUNTS = dict.fromkeys(("bid", "ask", "last", "given_volatility", "open_interest", "volume"), float)
# No stock's carry explains a forward further from the spot than the first, plus the second for each year.
_FURTHEST_FORWARD = (0.015, 0.25)
_FURTHEST_MONTH = 0.3

WIDEST_SPREAD = 0.4
"""As a share of the mid. Beyond it, a mid says little."""


def mid_of(quote: Quote) -> float | None:
    """A crossed quote has none, and nor has 0/0."""
    if quote.bid is None or not quote.ask or quote.bid > quote.ask:
        return None
    return (quote.bid + quote.ask) / 2


def known(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


@dataclass(frozen=True, eq=False)
class Surface:
    chain: Chain
    carry: tuple[Carry, ...]
    rows: pd.DataFrame
    """A quote's fields, and `mid`, `price`, `years`, `forward`, `rate`, `volatility`, `volatility_from` and `reason`.

    `shared_volatility` is the contract's own, unless it has none or `is_wide`: then that of the other type.
    """
    _series: dict[date, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, chain: Chain) -> Self:
        rows = pd.DataFrame([vars(quote) for quote in chain.quotes]).astype(_AMOUNTS)
        rows["mid"] = np.array([mid_of(quote) for quote in chain.quotes], float)
        carry = tuple(carries(chain, rows))
        terms = {(each.root, each.expiry): (each.hours / HOURS_A_YEAR, each.forward, each.rate) for each in carry}
        settled = (0.0, chain.spot, 0.0)
        rows[["years", "forward", "rate"]] = [terms.get((quote.root, quote.expiry), settled) for quote in chain.quotes]
        _solve(rows, chain.as_of.astimezone(NEW_YORK).date())
        rows["is_wide"] = (rows["ask"] - rows["bid"] > WIDEST_SPREAD * rows["mid"]) & rows["volatility"].notna()
        own, pairs = rows["volatility"], [rows[name] for name in ("root", "expiry", "strike")]
        firm = own.mask(rows["is_wide"])
        shared = (
            firm.fillna(firm.groupby(pairs).transform("max")).fillna(own).fillna(own.groupby(pairs).transform("max"))
        )
        return cls(chain, carry, rows.assign(shared_volatility=shared))

    def level(self, expiry: date) -> float:
        """The price of what its options are on. Each month of a future has its own."""
        return float(self.series(expiry)["forward"].iloc[0]) if self.chain.future else self.chain.spot

    def on(self, expiry: date | None) -> pd.DataFrame:
        """With None, every contract that has not settled."""
        return self.rows[self.rows["years"] > 0] if expiry is None else self.rows[self.rows["expiry"] == expiry]

    def series(self, expiry: date) -> pd.DataFrame:
        """The contracts of one root: the one with the most volatilities."""
        if expiry not in self._series:
            rows = self.on(expiry)
            if (rows := rows[rows["years"] > 0]).empty:
                raise InputError(f"{self.chain.underlying} has no standard contract that is open until {expiry}.")
            self._series[expiry] = rows[rows["root"] == rows.groupby("root")["volatility"].count().idxmax()]
        return self._series[expiry]

    def greeks(self, rows: pd.DataFrame, volatility: str = "volatility") -> dict[str, Floats]:
        """The yield is the one that makes the spot grow to the forward."""
        spot = rows["forward"] if self.chain.future else self.chain.spot
        return option_greeks(
            is_call=rows["kind"] == "call",
            spot=spot,
            strike=rows["strike"],
            years=rows["years"],
            volatility=rows[volatility],
            rate=rows["rate"],
            dividend_yield=rows["rate"] - np.log(rows["forward"] / spot) / rows["years"],
            future=self.chain.future,
        )

    def carry_of(self, rows: pd.DataFrame) -> tuple[Carry, ...]:
        used = set(zip(rows["root"], rows["expiry"], strict=True))
        return tuple(each for each in self.carry if (each.root, each.expiry) in used)

    def flaws(self, rows: pd.DataFrame) -> list[Flaw]:
        """Of figures that rest on these rows."""
        chain, carry, flaws = self.chain, self.carry_of(rows), list(self.chain.degradation)
        if assumed := _days([each for each in carry if each.forward_from == "assumed"]):
            text = (
                f"No strike of {assumed} has both a call and a put bid, so its forward is assumed. "
                "Give --rate and --yield."
            )
            flaws.append(Flaw("forward-assumed", text))
        at_once, each_year = _FURTHEST_FORWARD
        at_once = _FURTHEST_MONTH if chain.future else at_once
        apart = [
            each
            for each in carry
            if each.forward_from == "parity"
            and abs(math.log(each.forward / chain.spot)) > at_once + each_year * each.hours / HOURS_A_YEAR
        ]
        if apart:
            text = (
                f"The quotes of {apart[0].expiry} imply a forward of {apart[0].forward:,.2f}, far from the "
                f"spot of {chain.spot:,.2f}."
            )
            flaws.append(Flaw("spot-disagrees", text))
        near = rows[np.log(rows["strike"] / rows["forward"]).abs() < 0.5 * rows["volatility"] * np.sqrt(rows["years"])]
        if near["is_wide"].sum() > len(near) / 2:
            flaws.append(Flaw("wide-quotes", f"Most spreads near the money are over {WIDEST_SPREAD:.0%} of their mid."))
        if fallen := int(rows["volatility_from"].isin(["file", "last trade"]).sum()):
            text = (
                f"With no mid, the volatility of {plural(fallen, 'contract')} is the file's own or "
                "that of a last trade."
            )
            flaws.append(Flaw(VOLATILITY_FALLBACK, text))
        return flaws

    def notes(self, rows: pd.DataFrame) -> list[str]:
        notes = []
        if self.chain.exercise == "american":
            notes.append(
                "These options are American, and are valued as European. That overstates volatility deep in the money."
            )
        if any(each.rate_from == "assumed" for each in self.carry_of(rows)):
            notes.append(f"Prices are discounted at an assumed {ASSUMED_RATE:.0%}. --rate gives another.")
        return notes


def _days(carry: Sequence[Carry]) -> str:
    return listing(dict.fromkeys(str(each.expiry) for each in carry), most=3)


def _solve(rows: pd.DataFrame, today: date) -> None:
    """Only a contract with no mid falls back: a mid that implies nothing stays a gap."""
    is_recent = np.array([day is None or day >= today for day in rows["last_traded"]])
    rows["price"] = rows["mid"].fillna(rows["last"].where(is_recent))
    terms = {name: rows[name] for name in ("forward", "strike", "years", "rate")}
    solved = implied_volatility(rows["price"], is_call=rows["kind"] == "call", **terms)
    is_the_files = rows["mid"].isna() & rows["given_volatility"].notna() & (rows["years"] > 0)
    rows["volatility"] = rows["given_volatility"].where(is_the_files, solved.volatility)
    origin = np.select([is_the_files, rows["mid"].notna()], ["file", "mid"], "last trade")
    reason = np.select(
        [rows["root"].map(is_adjusted), rows["years"] <= 0], ["adjusted contract", "expired"], solved.reasons
    )
    rows["volatility_from"] = pd.Series(origin, dtype=object).where(rows["volatility"].notna())
    rows["reason"] = pd.Series(reason, dtype=object).where(rows["volatility"].isna())
