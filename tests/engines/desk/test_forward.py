"""Opening, marking and closing on the paper ledger."""

from datetime import date

import pytest

from hmas.engines.market.ledger.book import Book
from hmas.harness.errors import InputError

from support.desk import FAR, NEAR, quotes


@pytest.fixture
def held(bench):
    bench.load(exercise="european")
    bench.build(structure="call_calendar")
    return bench.forward_open(thesis="Calm").positions[0]


def mid(table, expiry):
    row = table.query("expiry == @expiry and strike == 100 and type == 'call'")
    return float((row["bid"] + row["ask"]).iloc[0] / 2)


def ledger(bench):
    with bench.desk.project.store() as store:
        return Book(store, "desk").statement()


def test_a_mark_uses_the_newest_chain_that_lists_the_expiry_and_agrees_with_the_ledger(bench, held):
    bench.load(later := quotes(102, at="2024-03-01T15:00"))
    bench.load(quotes(90, at="2024-03-04T15:00", expiries=[FAR]))
    bench.load(quotes(95, at="2024-02-20T15:00"))
    record = bench.forward_mark()
    assert record.unrealised == pytest.approx(100 * (mid(later, FAR) - mid(later, NEAR)) - held.cost)
    assert ledger(bench).unrealised == pytest.approx(record.unrealised)
    assert bench.forward_status() == record == bench.forward_mark()


def test_a_leg_with_no_price_is_unmarkable_and_a_last_trade_is_labelled(bench, held):
    table = quotes(at="2024-02-15T16:00")
    table.loc[table["expiry"] == FAR, ["bid", "ask"]] = 0
    bench.load(table)
    (position,) = bench.forward_mark().positions
    assert (position.status, position.latest.profit) == ("open", None) and "DEMO240419C" in position.latest.notes[0]
    bench.load(table.assign(last=4.0, as_of="2024-02-16T16:00"))
    assert "last trade" in bench.forward_mark().positions[0].latest.notes[0]
    with pytest.raises(InputError, match="no fresh price"):
        bench.forward_close(id=held.id, early=True, as_of="2024-02-16")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"as_of": "2024-03-01", "settlement": 100}, "does not settle until"),
        ({"as_of": "2024-03-01", "early": True}, "newest quotes are 16 d"),
        ({}, "no chain is from that evening"),
        ({"as_of": "2190-01-01", "settlement": 100}, "has not come yet"),
        ({"settlement": 10_500}, "over 10 times"),
        ({"id": 7}, "no position 7"),
    ],
)
def test_a_close_checks_the_expiry_and_the_age_of_the_quotes(bench, held, fields, cause):
    with pytest.raises(InputError, match=cause):
        bench.forward_close(**{"id": held.id} | fields)
    assert bench.forward_status().open == 1


def test_an_early_close_takes_fresh_mids_and_cannot_be_repeated(bench, held):
    bench.load(quotes(101, at="2024-03-01T15:00"))
    marked = bench.forward_mark().unrealised
    assert (
        bench.forward_close(id=held.id, early=True, as_of="2024-03-01").realised
        == marked
        == pytest.approx(ledger(bench).realised)
    )
    with pytest.raises(InputError, match="closed already"):
        bench.forward_close(id=held.id, settlement=100)


def test_a_surviving_leg_keeps_its_time_value_by_a_quote_or_by_the_model(bench, held):
    second = bench.forward_open().positions[0]
    bench.load(quotes(110, at="2024-03-15T16:05", expiries=[FAR]))
    modelled = bench.forward_close(id=held.id, settlement=100).positions[0].latest
    bench.load(evening := quotes(at="2024-03-15T16:10", expiries=[FAR, date(2024, 5, 17)]))
    quoted = bench.forward_close(id=second.id).positions[0].latest
    assert quoted.profit == pytest.approx(100 * mid(evening, FAR) - held.cost)
    assert modelled.profit == pytest.approx(quoted.profit, abs=1) and "by the model" in modelled.notes[1]
    assert ledger(bench).positions == () and bench.forward_status().won == 2


def test_closing_on_an_empty_desk_says_so(bench):
    with pytest.raises(InputError, match="no position 1"):
        bench.forward_close(id=1)
