"""What kind of event a text tells of, and the economic channel by which that kind moves prices."""

import re
from typing import NamedTuple

OTHER = "other"


class Topic(NamedTuple):
    channel: str
    words: str
    is_market_wide: bool = False


TOPICS = {
    "rates": Topic(
        "monetary",
        r"(?:the )?fed|fomc|federal reserve|ecb|bo[ejc]|snb|rb[ai]|pboc|central bank|bank of (?:england|japan|canada)"
        r"|interest rates?|rate (?:cut|hike|rise|decision)s?|hawkish|dovish|monetary"
        r"|quantitative (?:easing|tightening)",
        is_market_wide=True,
    ),
    "inflation": Topic("monetary", r"inflation|deflation|cpi|ppi|pce|consumer prices", is_market_wide=True),
    "credit": Topic(
        "credit",
        r"credit (?:spreads?|markets?|crunch)|bank(?:ing)? (?:runs?|crisis|failures?)|sovereign debt"
        r"|debt (?:ceiling|crisis)|contagion|junk bonds?|high.yield|bailout",
        is_market_wide=True,
    ),
    "solvency": Topic("credit", r"defaults?|bankrupt\w*|insolven\w+|chapter 11|credit rating|debts?|bad loans?|npas?"),
    "conflict": Topic(
        "geopolitical",
        r"(?<!price )(?<!bidding )wars?|invade[sd]?|invasion|missiles?|airstrikes?|troops|military|sanctions|ceasefire"
        r"|coup|terror\w*|geopolitic\w+|tariffs?|embargo",
        is_market_wide=True,
    ),
    "economy": Topic(
        "growth",
        r"gdp|recession|payrolls?|unemployment|jobless|jobs (?:report|data)|pmi|retail sales"
        r"|industrial (?:output|production)|consumer (?:confidence|spending|sentiment)|economy|economic growth",
        is_market_wide=True,
    ),
    "uncertainty": Topic("uncertainty", r"vix|policy uncertainty|pandemic|government shutdown", is_market_wide=True),
    "earnings": Topic(
        "earnings", r"earnings|profits?(?! (?:booking|taking))|revenues?|sales|eps|guidance|q[1-4]|net loss|results"
    ),
    "deal": Topic("corporate", r"mergers?|acqui(?:res?|red|sitions?)|takeover|buyout|buybacks?|stake|ipo|dividends?"),
    "legal": Topic(
        "corporate", r"lawsuits?|sue[sd]|probes?|investigations?|fraud|fined|antitrust|recalls?|regulators?"
    ),
    "supply": Topic("supply", r"opec|output cuts?|inventories|stockpiles?|supply|supplies|shortages?|drought|pipeline"),
    "opinion": Topic("attention", r"(?:up|down)grade[sd]?|price target|target price|analysts?|(?:over|under)weight"),
    OTHER: Topic("attention", r"(?!)"),
}
CHANNELS = tuple(dict.fromkeys(topic.channel for topic in TOPICS.values()))

_PATTERN = re.compile("|".join(rf"\b(?P<{name}>{topic.words})\b" for name, topic in TOPICS.items()), re.I)


def topic_of(title: str, text: str) -> str:
    """The first that the title names, or else the opening of the text."""
    found = _PATTERN.search(title) or _PATTERN.search(text[:300])
    return str(found.lastgroup) if found else OTHER
