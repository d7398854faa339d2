"""The dashboard's page of strategies. It needs no extra."""

import itertools
from collections.abc import Iterator

from hmas.harness.dashboard import Lines, Page, Section, Visit
from hmas.harness.pages.table import Cell, Link

_OVERLAID, _BARS, _POINTS = 8, 2000, 400


def _sections(visit: Visit) -> Iterator[Section]:
    series = [_equity(visit, row["name"]) for row in visit.latest("strategies", _OVERLAID)]
    note = f"From 100, after costs. At most the newest {_OVERLAID} strategies, and their last {_BARS:,} bars."
    yield Lines("Forward equity", [each for each in series if each[1]], note)
    yield visit.listing("Registered", "strategies", ["name", "mandate", "experiment"], most=15)
    yield visit.listing(
        "Forward tests", "forward_standings", ["strategy", "status", "weeks", "fills", "reason"], most=15
    )
    yield visit.listing("Released capital", "tranches", ["strategy", "number", "weight", "signer"], most=10)
    yield visit.listing("The gauntlet", "judgements", ["name", "family", "verdict", "trials", "failed"], most=15)


def _equity(visit: Visit, name: str) -> tuple[Cell, list[tuple[str, float]]]:
    bars = visit.latest("forward_bars", _BARS, strategy=name)[::-1]
    levels = itertools.accumulate((bar["net"] for bar in bars), lambda level, net: level * (1 + net), initial=100.0)
    points = list(zip((bar["time"] for bar in bars), itertools.islice(levels, 1, None), strict=True))
    label = f"{name} {points[-1][1] / 100 - 1:+.1%}" if points else name
    return Cell(label, link=Link.records("forward_bars", strategy=name)), points[:: -(len(points) // _POINTS + 1)][::-1]


page = Page(
    sections=_sections,
    empty="No strategy has been judged. Run `hmas gauntlet run FILE`, or `hmas research run --prices FILE`.",
    rank=70,
)
