"""The scoreboard, as a page of the dashboard."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from hmas.harness.dashboard import Listing, Page, Section, Visit, linked
from hmas.harness.pages.table import Link, Table
from hmas.harness.scoreboard import tables
from hmas.harness.scoreboard.board import read_board

_COUNTED, _SHOWN = 2000, 50


def _sections(visit: Visit) -> Iterator[Section]:
    if not (store := visit.checkup.store):
        return
    board = read_board(store, latest=_COUNTED)
    note = f"Of the latest {_COUNTED:,} at most; `hmas scoreboard` counts all. Ranges are 95% intervals."
    agents = {tables.name_of(each): Link.records("verifications", author=each.name) for each in board.agents}
    tasks = {tables.name_of(each): Link.records("verifications", task=each.name) for each in board.tasks}
    reviewers = {each.name: Link.records("forecasts", forecaster=each.name) for each in board.reviewers}
    yield Listing(
        "Reports, by agent",
        _linked(tables.agents_table(board, most=_SHOWN), agents),
        " ".join([note, *tables.caveats(board)]),
    )
    if any(each.name for each in board.tasks):
        yield Listing("By task", _linked(tables.tasks_table(board, most=_SHOWN), tasks))
    yield Listing("Reviewers and forecasters", _linked(tables.reviewers_table(board, most=_SHOWN), reviewers), note)
    yield visit.listing("Outcomes", "outcomes", ["subject", "result", "source", "note"], most=15)


def _linked(table: Table, links: Mapping[str, Link]) -> Table:
    return replace(table, rows=[linked(row, links[row[0].text]) for row in table.rows])


page = Page(sections=_sections, empty=tables.EMPTY, rank=50)
