"""When one thing has happened, another must follow in time."""

from collections.abc import Iterator

from hmas.harness.durations import span
from hmas.harness.monitoring.facts import Checkup, Fact, FactSource, Severity
from hmas.harness.store.chain import timestamp
from hmas.harness.text import listing
from hmas.healthcheck.settings import Expectation, Expectations

MOST_LOOKED_AT = 2000

# Both kinds of record as one, with their places in the chain, which no change of the clock can put out of order.
_HAPPENINGS = {
    "beats": "SELECT id, at, key FROM beats WHERE name = {name} AND +event = 'ok'",
    "signals": "SELECT id, at, NULL AS key FROM signals WHERE name = {name}",
}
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
    by_its_key = "SELECT 1 FROM beats WHERE name = ?2 AND key = due.key AND +event = 'ok' AND id > due.id"
    by_any = f"{_PLACE.format(table=asking, id='due.id')} < {_PLACE.format(table=answering, id='?5')}"
    overdue = checkup.rows(
        f"SELECT at, key FROM ({_HAPPENINGS[asking].format(name='?1')} AND at < ?3 ORDER BY at DESC LIMIT ?4) AS due "
        f"WHERE NOT coalesce(CASE WHEN key IS NULL OR NOT ?6 THEN {by_any} ELSE EXISTS ({by_its_key}) END, 0) "
        "ORDER BY at",
        [
            when,
            then,
            timestamp(checkup.now - expectation.within),
            MOST_LOOKED_AT,
            last["id"] if last else 0,
            answering == "beats",
        ],
    )
    if not overdue:
        return
    count, oldest = len(overdue), checkup.ago(overdue[0]["at"])
    times = f"{count:,}{' or more' * (count == MOST_LOOKED_AT)} times, first " * (count > 1)
    keys = listing((row["key"][:40] for row in overdue if row["key"]), most=3)
    seen = f"The last {then} was {checkup.ago(last['at'])}" if last else f"There has never been any {then}"
    text = (
        f"Expectation {name} is unmet: {when} happened {times}{oldest}{keys and f' ({keys})'}, "
        f"and no {then} followed within {span(expectation.within)}. {seen}."
    )
    yield Fact("expectation-unmet", name, Severity.ERROR, text, f"hmas fleet {when} {then}")


source = FactSource(_read)
