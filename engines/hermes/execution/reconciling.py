"""Bring the ledger to what the venue did. Where the two differ, the venue is right, and that is an error."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hmas.engines.desk.artifacts.shelf import adapter
from hmas.engines.hermes.execution.model import Order, Venue, VenueReport
from hmas.engines.hermes.positions import THE_END
from hmas.engines.hermes.settings import OPTIONS, STRATEGIES
from hmas.engines.hermes.workplace import Hermes
from hmas.engines.market.ledger.book import Book
from hmas.engines.market.ledger.model import Fill, Leg
from hmas.harness.errors import HmasError
from hmas.harness.store.store import Store
from hmas.harness.text import listing

_A_CENT = 0.01


class Discrepancy(HmasError):
    """The ledger has been corrected by now."""


def last_report(store: Store, key: str) -> VenueReport | None:
    rows = store.rows("SELECT document FROM order_reports WHERE key = ? ORDER BY id DESC LIMIT 1", [key])
    report: VenueReport | None = adapter(VenueReport).validate_json(rows[0][0]) if rows else None
    return report


def reconcile(hermes: Hermes, venue: Venue) -> dict[str, VenueReport]:
    """Returns the venue's reports, by key."""
    reports, problems = {report.key: report for report in venue.reports()}, list[str]()
    booked = {name: _booked(Book(hermes.store, name)) for name in (OPTIONS, STRATEGIES)}
    for report in reports.values():
        if report.book not in booked:
            raise HmasError(f"the venue reports on a book {report.book!r} that is not Hermes'")
        problems += _follow(hermes, report, booked[report.book].pop(report.key, {}))
    for name, strays in booked.items():
        for key in (key for entries in strays.values() for key in entries):
            Book(hermes.store, name).void(key, reason="the venue has no such fill")
            problems.append(f"the ledger had an entry {key[:12]} that the venue has not")
    for key, text, _ in hermes.store.rows("SELECT key, document, max(id) FROM order_reports GROUP BY key"):
        if key not in reports and (known := adapter(VenueReport).validate_json(text)).status != "rejected":
            # It ends here. To send it again could double it.
            record_report(hermes, replace(known, status="rejected", fills=(), reason="the venue no longer has it"))
            problems.append(f"the venue no longer has the order {key[:12]}")
    if problems:
        raise Discrepancy(f"{listing(problems, most=3)}. The ledger now follows the venue")
    return reports


def record_report(hermes: Hermes, report: VenueReport) -> None:
    row = {"key": report.key, "status": report.status, "reason": report.reason}
    with hermes.store.database.transaction(write=True):
        hermes.store.append("order_reports", {**row, "document": adapter(VenueReport).dump_json(report).decode()})
        words = f"{report.status}{f': {report.reason}' * bool(report.reason)}"
        hermes.monitor.notice("order", f"{report.book} {report.tag}"[:200], f"An order for {report.tag} is {words}.")


def _booked(book: Book) -> dict[str, dict[str, list[Fill]]]:
    """The fills that stand, by their report's key and their entry's."""
    found = defaultdict[str, dict[str, list[Fill]]](lambda: defaultdict(list))
    for fill in book.statement(THE_END).fills:
        found[fill.key.rpartition("/")[0]][fill.key].append(fill)
    return found


def _follow(hermes: Hermes, report: VenueReport, entries: dict[str, list[Fill]]) -> Iterator[str]:
    store, book, known = hermes.store, Book(hermes.store, report.book), last_report(hermes.store, report.key)
    fills = [
        Leg(each.symbol, each.quantity, each.price, each.multiplier, each.fee)
        for some in entries.values()
        for each in some
    ]
    if known == report and fills == list(report.fills):
        return
    with store.database.transaction(write=True):
        if fills != list(report.fills):
            for key in entries:
                book.void(key, reason="the venue's record has changed")
            if report.fills:
                key = f"{report.key}/{store.rows('SELECT coalesce(max(id), 0) + 1 FROM paper_entries')[0][0]}"
                book.trade(key, report.fills, at=report.at, tag=report.tag, note=report.reason or None)
        if known != report:
            record_report(hermes, report)
    is_a_correction = report.status == "settled" and known != report
    if known and known.status != "working" and not is_a_correction:
        yield f"the ledger differed from the venue on order {report.key[:12]}"
    elif report.status != "settled" and (fault := _fault_in(store, report)):
        yield f"the venue's order {report.key[:12]} {fault}"


def _fault_in(store: Store, report: VenueReport) -> str | None:
    """Fills must be whole lots of every leg, no more than were ordered, and within the limit."""
    if not (rows := store.rows("SELECT document FROM venue_orders WHERE key = ?", [report.key])):
        return "is none that Hermes placed"
    order: Order = adapter(Order).validate_json(rows[0][0])
    if (report.book, report.tag) != (order.book, order.tag):
        return "has another book or tag than it was given"
    if {(each.symbol, each.multiplier) for each in report.fills} - {
        (each.symbol, each.multiplier) for each in order.legs
    }:
        return "has a contract that was not ordered"
    lots = {
        round(sum(each.quantity for each in report.fills if each.symbol == leg.symbol) / leg.quantity, 6)
        for leg in order.legs
    }
    if not 0 <= min(lots) <= max(lots) <= order.lots:
        return f"is filled for {max(lots, key=abs):g} lots, where {order.lots} were ordered"
    if report.status == "working":
        return None
    if len(lots) > 1 or not (filled := lots.pop()).is_integer():
        return "is not filled in whole lots of every leg"
    if report.status != {0: "rejected", order.lots: "filled"}.get(int(filled), "partial"):
        return f"is called {report.status}, with {filled:g} of {order.lots} lots filled"
    paid = sum(each.quantity * each.price * each.multiplier for each in report.fills)
    limit = filled * sum(each.quantity * each.limit * each.multiplier for each in order.legs)
    return f"cost {paid:,.2f}, and its limit was {limit:,.2f}" if paid > limit + _A_CENT * filled else None
