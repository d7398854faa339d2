"""What a column's heading says that it holds."""

import functools
import re
import unicodedata
from enum import Enum, auto

from hmas.engines.market.reading.table import Column


class Role(Enum):
    ADJUSTED = auto()
    CLOSE = auto()
    PRICE = auto()
    EQUITY = auto()
    QUOTE = auto()
    """Open, high, bid and the like: prices that are read only if they are named, or alone."""
    RETURN = auto()
    LOG_RETURN = auto()
    CHANGE = auto()
    """A vendor's rounded change beside its prices."""
    CUMULATIVE = auto()
    PROFIT = auto()
    RUNNING_PROFIT = auto()
    RATE = auto()
    POSITION = auto()
    ASIDE = auto()
    UNKNOWN = auto()


PRICES = (Role.ADJUSTED, Role.CLOSE, Role.PRICE, Role.EQUITY, Role.QUOTE)
RETURNS = (Role.RETURN, Role.LOG_RETURN, Role.CHANGE)

_RETURN = (
    r"(returns?|rets?|retx|rtn|renditen?|rendements?|rendiment[oi]|rendimientos?|retornos?|rentabilidade?|avkastning"
    r"|stopa zwrotu|dailyret|收益率)"
)
_PROFIT = r"(pnl|pn l|p l|pl|p and l|profits?|gewinn|gain loss|g v|gv|beneficio|lucro|profitto)"
_RUNNING = r"(cum|cumul\w*|kumul\w*|a?c?cumulated|acumulad[oa]|compounded|running|since inception)"
_CLOSE = (
    r"(close|closing|adjclose|schluss\w*|cloture|cierre|chiusura|fechamento|slot\w*|zamkniecie|slutkurs|收盘价?|終値)"
)
PUBLISHED_RATES = r"dtb\d+|dgs\d+\w*|tb\dms|dff|fedfunds|sofr|effr|irx"
_PERCENT = r"(%|pct|percent|percentage|prozent)"

_LONGEST_HEADING = 300
"""No more is searched, since the cost of some patterns grows with the square of the length."""
# The first that is found in the heading's words holds.
_ROLES = {
    r"high yield(?!.* (returns?|close|price|nav))": Role.UNKNOWN,
    r"(volume\w*|vol|volatility|turnover|umsatz|wolumen|tickvol|spread|openint|open interest|market ?cap|splits?"
    r"|capital gains|drawdown\w*|dd|run up|prev|previous|shares|count|id|std|52w?|sma ?\d*|ema ?\d*|rsi|fees?"
    r"|commissions?|swap|ytd|mtd|factor|unrealized|unrealised)(?!.* returns?$)"
    r"|(prev|previous|ytd|mtd) returns?": Role.ASIDE,
    r"(total|net|gross) returns? (index|level)|tot return index.*|tri": Role.ADJUSTED,
    rf"{_RUNNING} (.* )?{_RETURN}|{_RETURN} (.* )?{_RUNNING}|cum(ret|returns?)|return index": Role.CUMULATIVE,
    rf"{_RUNNING} (.* )?{_PROFIT} {_PERCENT}": Role.CUMULATIVE,
    rf"{_RUNNING} (.* )?{_PROFIT}|{_PROFIT} {_RUNNING}|cumpnl": Role.RUNNING_PROFIT,
    rf"(log|ln|logarithmic) (.* )?{_RETURN}|{_RETURN} log|(log|ln|l)(ret|rets|returns?)": Role.LOG_RETURN,
    rf"{_RETURN}|pct (change|chg)|{_PROFIT} ({_PERCENT}|ratio)|{_PERCENT} {_PROFIT}|^r$": Role.RETURN,
    rf"(change|chg|var|variation|variacion|veranderung|perf|performance) (in )?{_PERCENT}|% (change|chg|var)"
    r"|^%$|percent change|涨跌幅": Role.CHANGE,
    _PROFIT: Role.PROFIT,
    rf"(yields?|interest rate|risk free rate|zins\w*|{PUBLISHED_RATES})": Role.RATE,
    r"(positions?|pos|weights?|signals?|exposure|allocation|holdings?)": Role.POSITION,
    r"(change|chg|dividends?|divs?|^cash$|^index$|level 0|unnamed \d+|unix"
    r"|^(no|nr|n|row|year|month|week|weekday|day)$)": Role.ASIDE,
    rf"(adj|adjusted|bereinigt\w*|ajust\w*) (.* )?({_CLOSE}|price|nav)|{_CLOSE} (adj\w*|ajust\w*)|adjclose|closeadj"
    r"|^adjusted$|\w+ adjusted$": Role.ADJUSTED,
    r"(open|opening|high|low|bid|ask|vwap|average price|eroffn\w*|erster|hoch\w*|tief\w*|ouverture|haut|bas|apertura"
    r"|abertura|maxim[oa]|minim[oa]|massimo|otwarcie|najwyzszy|najnizszy|(close)?unadj\w*|^[ohl]$)": Role.QUOTE,
    rf"{_CLOSE}|^c$": Role.CLOSE,
    r"((^|(strategy|portfolio|account|total|net|end\w*|final|benchmark) )equity(?! (market|index|fund|long|hedge))"
    r"|nav|navps|net asset value|(portfolio|account|total|unit) value|balance|wealth|net liquidation|kontostand"
    r"|valeur liquidative|^capital$)": Role.EQUITY,
    r"(prices?|px|prc|last|settle\w*|^mid$|level|kurs|preis|zuletzt|letzter|cours|prix|dernier|precio|prezzo|preco"
    r"|ultimo|koers|exchange rate)": Role.PRICE,
}

_DAY = r"(date|dates|datetime|datum|fecha|data|dato|day|tag|dt|caldt|日期|日付|дата)"
DATE = (
    rf"{_DAY}|time|timestamp|ts|t|zeit\w*|period\w*|month|monat|mois|week|quarter|year|jahr|annee|epoch|unix|as ?of"
    r"|yyyymm(dd)?|dtyyyymmdd|tradedate|datadate"
)
MAIN_DATE = rf"^((trade|trading|observation) )?{_DAY}$|^(time open|open time)$"
SYMBOL = (
    r"^(symbols?|tickers?|tic|ric|isin|cusip|permno|asset|instrument|security|stock|pair|coin|fund|name|code|ts code"
    r"|strategy|trial|variant|series|(asset|stock|trial|strategy|security|series|unique) (id|name)|id|variable)$"
)


@functools.lru_cache(maxsize=8192)
def words(heading: str) -> str:
    """`Adj_Close*`, `adjClose` and `<ADJ CLOSE>` all give `adj close`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.replace("PnL", " pnl ")).replace("%", " % ")
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+|%", plain.casefold()))


def has(heading: str, pattern: str) -> bool:
    """Whether the pattern is found as whole words."""
    return bool(re.search(rf"(?<!\S)(?:{pattern})(?!\S)", words(heading)))


def says(column: Column, pattern: str) -> bool:
    return any(has(label, pattern) for label in column.labels)


@functools.lru_cache(maxsize=8192)
def role_of(heading: str) -> Role:
    # Copied from Yahoo's page, a heading is followed by its tooltip.
    heading = re.sub(r"(?i)(?<=close) +(adjusted )?close price adjusted for.*", "", heading[:_LONGEST_HEADING])
    return next((role for pattern, role in _ROLES.items() if has(heading, pattern)), Role.UNKNOWN)


def role(column: Column) -> Role:
    # Of two labels, one in capitals is the ticker.
    labels = () if column.is_ticker else sorted(column.labels, key=str.isupper)
    return next((found for label in labels if (found := role_of(label)) is not Role.UNKNOWN), Role.UNKNOWN)


def says_percent(heading: str) -> bool:
    return has(heading, _PERCENT)
