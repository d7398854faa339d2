"""The journal: each trade as the ledger's fills have it. The fields of an entry are keys of `--json`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from hmas.engines.desk.artifacts.shelf import adapter
from hmas.engines.hermes.positions import THE_END
from hmas.engines.hermes.proposals import Filed, filed
from hmas.engines.hermes.settings import OPTIONS
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.ledger.book import Book
from hmas.engines.market.ledger.model import Fill
from hmas.harness.store.store import Record, Store

_LATEST = "SELECT max(id), entry, event FROM journal_entries GROUP BY proposal ORDER BY proposal"


@dataclass(frozen=True, kw_only=True)
class Entry:
    proposal: int
    playbook: str
    underlying: str
    lots: float
    entered: str
    entry_cost: float
    """With fees. A credit is negative."""
    entry_fills: tuple[int, ...]
    """In `paper_fills`."""
    volatility_at_entry: float
    """Implied, at the money."""
    expected_value: float
    """The receipt's, for the lots that were filled."""
    exited: str | None
    exit_value: float | None
    exit_fills: tuple[int, ...]
    profit: float | None
    days_held: float | None


def entries(store: Store) -> dict[int, Entry]:
    """The latest of each trade, by its row."""
    return {id: adapter(Entry).validate_json(text) for id, text, event in store.rows(_LATEST) if event != "void"}


def write_journal(hermes: Hermes) -> list[Entry]:
    """Only what is new. A correction of the ledger makes a new entry."""
    written = {each.proposal: each for each in entries(hermes.store).values()}
    standing = {each.proposal: each for each in _from_the_ledger(hermes)}
    new = [each for id, each in standing.items() if written.get(id) != each]
    voids = (_record(each, "void") for id, each in written.items() if id not in standing)
    hermes.store.append_all([*(_record(each, "exit" if each.exited else "entry") for each in new), *voids])
    return new


def _record(entry: Entry, event: str) -> Record:
    text, profit = adapter(Entry).dump_json(entry).decode(), entry.profit if event == "exit" else None
    return (
        "journal_entries",
        {"proposal": entry.proposal, "playbook": entry.playbook, "event": event, "profit": profit, "entry": text},
        {},
    )


def _from_the_ledger(hermes: Hermes) -> Iterator[Entry]:
    statement, trades = Book(hermes.store, OPTIONS).statement(THE_END), defaultdict[str | None, list[Fill]](list)
    for fill in statement.fills:
        trades[fill.tag].append(fill)
    still_open = {position.tag for position in statement.positions}
    for (id,) in hermes.store.rows("SELECT id FROM proposals WHERE kind = 'open'"):
        if str(id) in trades:
            yield from _entry(filed(hermes.store, id), trades[str(id)], is_open=str(id) in still_open)


def _entry(opening: Filed, fills: Sequence[Fill], *, is_open: bool) -> Iterator[Entry]:
    bought, sold = (
        [each for each in fills if each.key.startswith(opening.hash) == is_entry] for is_entry in (True, False)
    )
    if not bought or not (receipt := opening.proposal.receipt):
        return
    lots = max(
        sum(each.quantity for each in bought if each.symbol == leg.symbol) / leg.quantity for leg in receipt.plan.legs
    )
    held = datetime.fromisoformat(fills[-1].time) - datetime.fromisoformat(bought[0].time)
    yield Entry(
        proposal=opening.id,
        playbook=receipt.parameters.playbook.name,
        underlying=opening.proposal.subject,
        lots=lots,
        entered=bought[0].time,
        entry_cost=_cost(bought),
        entry_fills=tuple(each.id for each in bought),
        volatility_at_entry=receipt.figures.implied_volatility,
        expected_value=receipt.figures.expected_value * lots / receipt.parameters.lots,
        exited=None if is_open else fills[-1].time,
        exit_value=None if is_open else 0 - _cost(sold),
        exit_fills=tuple(each.id for each in sold),
        profit=None if is_open else 0 - _cost(fills),
        days_held=None if is_open else round(held.total_seconds() / 86400, 2),
    )


def _cost(fills: Sequence[Fill]) -> float:
    return round(math.fsum(each.quantity * each.price * each.multiplier + each.fee for each in fills), 6)
