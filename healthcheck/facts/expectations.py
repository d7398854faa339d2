"""When one thing has happened, another must follow in time."""

import sqlite3
from collections.abc import Iterator

from hmas.harness import cache
from hmas.harness.durations import span
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.text import listing
from hmas.healthcheck.settings import Expectation, Expectations

_MOST_COUNTED = 1000

_SINCE = {
    "beats": "SELECT id, at, key FROM beats WHERE name = ?1 AND event = 'ok' AND id >= ?2 ORDER BY id",
    "signals": "SELECT id, at, NULL AS key FROM signals WHERE name = ?1 AND id >= ?2 ORDER BY id",
}
_BY_ITS_KEY = "EXISTS (SELECT 1 FROM beats WHERE name = ?3 AND key = asked.key AND +event = 'ok' AND id > asked.id)"
# A place in the chain orders the records of two tables, whatever the clock has done.
_PLACE = "(SELECT chain.id FROM chain WHERE table_name = '{table}' AND row_id = {id})"


def _read(checkup: Checkup) -> Iterator[Fact]:
    expectations: Expectations = checkup.config.section("expectations", {})
    checkup.count(len(expectations), "expectation")
    for name, expectation in expectations.items():
        yield from _unmet(checkup, name, expectation)


def _unmet(checkup: Checkup, name: str, expectation: Expectation) -> Iterator[Fact]:
    when, then = expectation.when, expectation.then
    asking, answering = (("signals" if checkup.latest("signals", name=each) else "beats") for each in (when, then))
    last = checkup.latest(answering, name=then, **({"event": "ok"} if answering == "beats" else {}))
    by_any = f"{_PLACE.format(table=asking, id='asked.id')} < coalesce({_PLACE.format(table=answering, id='?4')}, 0)"
    by_key = _BY_ITS_KEY if answering == "beats" else by_any
    since = (
        f"SELECT *, CASE WHEN key IS NULL THEN {by_any} ELSE {by_key} END AS answered FROM ({_SINCE[asking]}) AS asked"
    )

    def asked(first: int, *, only: str = "1", most: int) -> list[sqlite3.Row]:
        return checkup.rows(f"{since} WHERE {only} LIMIT ?5", [when, first, then, last["id"] if last else 0, most])

    # What is answered stays answered, so each look goes on from the oldest that was not.
    slot = f"expectation {checkup.store_folder} {asking} {when} {answering} {then}"
    first, at = cache.recall(slot, "") or (0, None)
    first = first if any(row["at"] == at for row in asked(first, most=1)) else 0
    newest = checkup.latest(asking, name=when, **({"event": "ok"} if asking == "beats" else {}))
    oldest = next(iter(asked(first, only="NOT answered", most=1)), None)
    if (mark := oldest or newest) and mark["id"] != first:
        cache.keep(slot, "", (mark["id"], mark["at"]))
    due = (
        [row for row in asked(oldest["id"], most=_MOST_COUNTED) if checkup.age(row["at"]) > expectation.within]
        if oldest
        else []
    )
    if overdue := [row for row in due if not row["answered"]]:
        text = _wording(checkup, expectation, overdue, last, is_all=len(due) < _MOST_COUNTED)
        yield Fact(
            "expectation-unmet",
            name,
            Severity.ERROR,
            f"Expectation {name} is unmet: {text}",
            f"hmas fleet {when} {then}",
        )


def _wording(
    checkup: Checkup, expectation: Expectation, overdue: list[sqlite3.Row], last: sqlite3.Row | None, *, is_all: bool
) -> str:
    then, count = expectation.then, len(overdue)
    times = f"{count:,}{' or more' * (not is_all)} times, first " * (count > 1 or not is_all)
    keys = listing((row["key"][:40] for row in overdue if row["key"]), most=3)
    seen = f"The last {then} was {checkup.ago(last['at'])}" if last else f"There has never been any {then}"
    return (
        f"{expectation.when} happened {times}{checkup.ago(overdue[0]['at'])}{keys and f' ({keys})'}, "
        f"and no {then} followed within {span(expectation.within)}. {seen}."
    )


source = FactSource(_read)
