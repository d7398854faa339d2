"""The assets that a text names."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hmas.engines.events.settings import EventSettings

_CURRENCIES = {
    "USD": r"(?<!australian )(?<!canadian )(?<!zealand )(?:us |u\.s\. )?dollar|greenback|dxy",
    "EUR": r"euro(?![ -]?(?:zone|area))",
    "JPY": "yen",
    "GBP": "sterling|pound",
    "CHF": "franc",
    "AUD": "aussie|australian dollar",
    "CAD": "loonie|canadian dollar",
    "NZD": "kiwi|zealand dollar",
    "CNY": "yuan|renminbi",
    "INR": "rupee",
}
_COMMON = {
    "SPX": ("S&P 500", "S&P500", "Wall Street"),
    "RUT": ("Russell 2000",),
    "NDX": ("Nasdaq 100", "Nasdaq-100"),
    "WTI": ("crude oil", "oil prices", "crude prices", "oil futures"),
    "GOLD": ("gold prices", "gold futures", "spot gold", "bullion"),
    "BTC": ("bitcoin",),
    "": ("Wall Street Journal", "price target", "target price"),
}
"""Under the empty symbol are phrases that only seem to name an asset."""
_CODES = "|".join(_CURRENCIES)
_PAIR = re.compile(rf"\b({_CODES})[/_-]?({_CODES})(?:=X)?\b")
_TICKER = r"[A-Z]{1,5}(?:[.-][A-Z])?"
_MARKED = re.compile(rf"(?<!\w)\$({_TICKER})\b|\b(?i:NYSE|NASDAQ|AMEX|NYSEARCA|TSX|LSE|NSE|ASX): ?({_TICKER})\b")
_TOKEN = re.compile(r"[^\W_]+")
_SHORTEST_BARE_TICKER = 3


class Mention(NamedTuple):
    start: int
    end: int
    asset: str
    sign: int = 1
    """-1 where good news for what is named is bad for the asset: the dollar, in EURUSD."""


def symbol_of(written: str) -> str:
    symbol = " ".join(written.upper().lstrip("$^").split())[:60]
    return pair[1] + pair[2] if (pair := _PAIR.fullmatch(symbol)) else symbol


class Linker:
    """A name that is written with a capital matches only with one, so that an apple is not Apple."""

    def __init__(self, settings: EventSettings) -> None:
        self.watched = frozenset(map(symbol_of, settings.assets))
        self._names: dict[tuple[str, ...], tuple[str, str]] = {}
        for symbol, names in (*_COMMON.items(), *settings.assets.items()):
            for name in (*[symbol] * (len(symbol) >= _SHORTEST_BARE_TICKER), *names):
                self._names[tuple(_TOKEN.findall(name.lower()))] = symbol_of(symbol), name
        self._longest = {words[0]: len(words) for words in sorted(filter(None, self._names), key=len)}
        self._pairs = [symbol for symbol in sorted(self.watched) if _PAIR.fullmatch(symbol)]

    def mentions(self, text: str, given: Iterable[str] = ()) -> list[Mention]:
        """In order. A currency stands for the pairs that are watched or `given`."""
        found = [Mention(*each.span(), each[1] + each[2]) for each in _PAIR.finditer(text) if each[1] != each[2]]
        found += (Mention(*each.span(), each[1] or each[2]) for each in _MARKED.finditer(text))
        found += self._named(text)
        for symbol in dict.fromkeys((*given, *self._pairs)):
            if _PAIR.fullmatch(symbol):
                for code, sign in ((symbol[:3], 1), (symbol[3:], -1)):
                    found += (Mention(*each.span(), symbol, sign) for each in _currency(code).finditer(text))
            elif len(symbol) >= _SHORTEST_BARE_TICKER:
                spelt = re.finditer(rf"(?i)(?<!\w){re.escape(symbol)}(?!\w)", text) if symbol in text.upper() else ()
                found += (Mention(*each.span(), symbol) for each in spelt if not each[0].islower())
        return sorted(set(found))

    def _named(self, text: str) -> Iterator[Mention]:
        tokens = list(_TOKEN.finditer(text))
        words = [token[0].lower() for token in tokens]
        taken = 0
        for place, word in enumerate(words):
            for length in range(min(self._longest.get(word, 0), len(words) - place), 0, -1) if place >= taken else ():
                if known := self._names.get(tuple(words[place : place + length])):
                    (symbol, name), start, end = known, tokens[place].start(), tokens[place + length - 1].end()
                    if text[start:end].isupper() if name.isupper() else name[0].islower() or not text[start].islower():
                        yield from [Mention(start, end, symbol)] * bool(symbol)
                        taken = place + length
                        break


@functools.cache
def _currency(code: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w/])(?:{code}|(?i:{_CURRENCIES[code]}))(?![\w/])")
