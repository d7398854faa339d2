"""A book of the paper ledger: record in it, and read it as of any time."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime, time, timedelta

from hmas.engines.market.ledger.accounting import account
from hmas.engines.market.ledger.model import Fill, Leg, Mark, Statement, checked_name, checked_number
from hmas.harness.errors import InputError
from hmas.harness.store.chain import timestamp
from hmas.harness.store.database import Value
from hmas.harness.store.location import store_here
from hmas.harness.store.store import Record, Store

STALE_AFTER = timedelta(days=5)
"""Longer than a long weekend."""

_STANDS = "NOT EXISTS (SELECT 1 FROM paper_entries v WHERE v.book = e.book AND v.voids = e.key)"
_FILLS = "paper_fills f JOIN paper_entries e ON e.book = f.book AND e.key = f.key"


def books(store: Store) -> list[str]:
    return [name for (name,) in store.rows("SELECT DISTINCT book FROM paper_entries ORDER BY book")]


class Book:
    """An account in one currency. It exists once something is recorded in it.

    Each entry has a `key` of the caller's choosing. Recording it again does nothing and returns False, so a step can be
    repeated after a crash; using its key for anything else is an error. `voids` names an entry that it replaces.
    """

    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = checked_name("book's name", name)

    def trade(
        self,
        key: str,
        legs: Sequence[Leg],
        *,
        at: date,
        tag: str | None = None,
        note: str | None = None,
        voids: str | None = None,
    ) -> bool:
        """Fill all the legs or none. Only fills with the same `tag` close one another."""
        if not (legs := list(legs)):
            raise InputError(f"{self._place(key)} has no legs.")
        tag = tag if tag is None else checked_name("tag", tag)
        return self._record(key, {"kind": "trade", "time": _stamp(at), "tag": tag, "voids": voids}, note, legs)

    def deposit(self, key: str, amount: float, *, at: date, note: str | None = None, voids: str | None = None) -> bool:
        """A negative amount is a withdrawal."""
        amount = checked_number("amount", amount)
        return self._record(key, {"kind": "deposit", "time": _stamp(at), "amount": amount, "voids": voids}, note)

    def void(self, key: str, *, reason: str) -> bool:
        """Take an entry out of the accounts, at every date. Its record stays."""
        return self._record(None, {"kind": "void", "voids": checked_name("key", key)}, reason)

    def mark(self, prices: Mapping[str, float], *, at: date, source: str | None = None) -> int:
        """Returns how many were new. Another price for the same time corrects the first."""
        moment = _stamp(at)
        marks = {
            checked_name("symbol", symbol): Mark(checked_number(f"mark of {symbol}", price), moment, source)
            for symbol, price in prices.items()
        }
        new: Iterator[Record] = (
            ("paper_marks", {"book": self.name, "symbol": symbol, **asdict(mark)}, {})
            for symbol, mark in marks.items()
            if self._mark(symbol, moment) != mark
        )
        return len(self.store.append_all(new))

    def statement(self, as_of: date | None = None, *, stale_after: timedelta = STALE_AFTER) -> Statement:
        """Of all that happened up to `as_of`: by default now, and for a day its end."""
        end = _stamp(as_of or self.store.clock(), time.max)
        standing = f"e.book = ? AND e.time <= ? AND {_STANDS}"
        columns = "f.id, f.key, tag, time, symbol, quantity, price, multiplier, fee, note"
        with self.store.database.transaction(write=False):
            fills = self.store.rows(
                f"SELECT {columns} FROM {_FILLS} WHERE {standing} ORDER BY time, f.id", [self.name, end]
            )
            deposits = self.store.rows(
                f"SELECT amount FROM paper_entries e WHERE kind = 'deposit' AND {standing}", [self.name, end]
            )
            return account(
                self.name,
                [Fill(**dict(row)) for row in fills],
                deposits=math.fsum(amount for (amount,) in deposits),
                mark_of=lambda symbol: self._mark(symbol, end),
                as_of=end,
                fresh_since=timestamp(datetime.fromisoformat(end) - stale_after),
            )

    def last_price(self, symbol: str) -> Mark | None:
        """Of its latest mark or fill."""
        filled = self.store.rows(
            f"SELECT price, time, NULL FROM {_FILLS} WHERE f.book = ? AND symbol = ? AND {_STANDS} "
            "ORDER BY time DESC LIMIT 1",
            [self.name, symbol],
        )
        known = filter(None, (self._mark(symbol, "9999"), *(Mark(*row) for row in filled)))
        return max(known, key=lambda mark: mark.time, default=None)

    def _mark(self, symbol: str, end: str) -> Mark | None:
        latest = self.store.rows(
            "SELECT price, time, source FROM paper_marks WHERE book = ? AND symbol = ? AND time <= ? "
            "ORDER BY time DESC, id DESC LIMIT 1",
            [self.name, symbol, end],
        )
        return Mark(*latest[0]) if latest else None

    def _record(self, key: str | None, entry: Mapping[str, Value], note: str | None, legs: Sequence[Leg] = ()) -> bool:
        if entry["kind"] != "void":
            checked_name("key", key or "")

        # A generator runs under the write lock, so two writers cannot both find a key unused.
        def records() -> Iterator[Record]:
            if self._is_recorded(key, entry, legs):
                return
            if entry["voids"] is not None:
                self._check_standing(str(entry["voids"]))
            yield "paper_entries", {"book": self.name, "key": key, "note": note, **entry}, {}
            for leg in legs:
                self._check_multiplier(leg)
                yield "paper_fills", {"book": self.name, "key": key, **asdict(leg)}, {}

        return bool(self.store.append_all(records()))

    def _is_recorded(self, key: str | None, entry: Mapping[str, Value], legs: Sequence[Leg]) -> bool:
        if key is None:
            voided = "SELECT 1 FROM paper_entries WHERE book = ? AND voids = ? AND kind = 'void'"
            return bool(self.store.rows(voided, [self.name, entry["voids"]]))
        earlier = self.store.rows("SELECT * FROM paper_entries WHERE book = ? AND key = ?", [self.name, key])
        if not earlier:
            return False
        filled = self.store.rows(
            "SELECT symbol, quantity, price, multiplier, fee FROM paper_fills WHERE book = ? AND key = ? ORDER BY id",
            [self.name, key],
        )
        differing = [name for name in entry if earlier[0][name] != entry[name]]
        if [Leg(*row) for row in filled] != list(legs):
            differing.append("legs")
        if differing:
            raise InputError(
                f"{self._place(key)} is already recorded, and differs in its {' and '.join(differing)}. "
                f"To correct it, record a new key with voids={key!r}."
            )
        return True

    def _check_standing(self, key: str) -> None:
        found = self.store.rows(f"SELECT {_STANDS} FROM paper_entries e WHERE book = ? AND key = ?", [self.name, key])
        if not found or not found[0][0]:
            raise InputError(f"{self._place(key)} cannot be voided: it {'is void' if found else 'does not exist'}.")

    def _check_multiplier(self, leg: Leg) -> None:
        last = self.store.rows(
            f"SELECT multiplier FROM {_FILLS} WHERE f.book = ? AND symbol = ? AND {_STANDS} ORDER BY f.id DESC LIMIT 1",
            [self.name, leg.symbol],
        )
        if last and last[0][0] != leg.multiplier:
            raise InputError(
                f"Book {self.name}: {leg.symbol} has a multiplier of {last[0][0]:g}, not {leg.multiplier:g}. "
                "Give that, or give another contract a symbol of its own."
            )

    def _place(self, key: str) -> str:
        return f"Book {self.name}: the entry {key!r}"


@contextlib.contextmanager
def open_book(name: str) -> Iterator[Book]:
    """In the store of the current folder's project."""
    with Store.open(store_here()) as store:
        yield Book(store, name)


def _stamp(moment: date, time_of_a_day: time = time.min) -> str:
    """A time with no zone is taken as UTC, never as the machine's, so that all machines agree."""
    if not isinstance(moment, date) or not 1000 <= moment.year < 9999:
        raise InputError(f"{moment!r} is not a usable time. Give a date or a datetime.")
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time_of_a_day)
    return timestamp(exact if exact.tzinfo else exact.replace(tzinfo=UTC))
