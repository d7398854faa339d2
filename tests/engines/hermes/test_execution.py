from dataclasses import replace
from datetime import timedelta

import pytest

from hmas.engines.hermes.adjusting import propose_close
from hmas.engines.hermes.execution.breaker import Halted, halt_of, reset
from hmas.engines.hermes.execution.executor import SwitchedOff, bridge, reconcile_now
from hmas.engines.hermes.execution.facts import source
from hmas.engines.hermes.execution.paper import PaperVenue
from hmas.engines.hermes.journal import entries, write_journal
from hmas.engines.hermes.positions import holdings
from hmas.engines.hermes.proposals import file_proposal
from hmas.engines.hermes.workplace import Refused
from hmas.engines.market.ledger.book import Book
from hmas.engines.market.ledger.model import Leg
from hmas.harness.monitoring.facts import Checkup

from support.hermes import Floor


@pytest.fixture
def floor(tmp_path):
    (floor := Floor(tmp_path)).run()
    floor.approve()
    return floor


def fills(floor):
    return floor.rows("SELECT symbol, quantity, price FROM paper_fills")


def test_an_order_fills_at_its_limits_and_only_once(floor):
    proposal = floor.filed().proposal
    assert floor.execute() == floor.execute()
    floor.do(lambda hermes, order: PaperVenue(hermes.project, hermes.store).place(order), bridge(floor.filed()))
    assert floor.do(reconcile_now) == 1
    assert fills(floor) == [(leg.symbol, leg.quantity * proposal.lots, leg.limit) for leg in proposal.legs]
    assert floor.rows("SELECT kind FROM notices") == [("proposal",), ("order",)]
    with pytest.raises(Refused, match="has become an order"):
        floor.approve()


def test_a_thin_market_fills_a_part(floor):
    floor.load(lambda table: table.assign(open_interest=20))
    assert (floor.execute().status, {abs(quantity) for _, quantity, _ in fills(floor)}) == ("partial", {2})
    (entry,), proposal = floor.do(write_journal), floor.filed().proposal
    assert entry.expected_value == pytest.approx(proposal.receipt.figures.expected_value * 2 / proposal.lots)


@pytest.mark.parametrize(
    ("change", "cause"), [({"volatility": 0.2}, "the limit is"), ({"strikes": range(99, 102)}, "has no quote")]
)
def test_the_venue_rejects_and_the_approval_is_spent(floor, change, cause):
    floor.load(at="2024-02-14T16:10", **change)
    assert cause in floor.execute().reason
    floor.load(at="2024-02-14T16:12")
    assert (floor.execute().status, fills(floor), floor.do(halt_of)) == ("rejected", [], None)


def test_execution_is_off_until_it_is_switched_on(floor):
    del floor.rules["execution"]
    with pytest.raises(SwitchedOff):
        floor.execute()


def test_an_approval_expires_can_be_taken_back_and_fits_one_proposal(floor):
    twin = floor.do(file_proposal, replace(floor.filed().proposal, nonce="another")).id
    (row,) = floor.rows("SELECT decision, summary, signer, signed_at, signature FROM proposal_decisions")
    floor.append(
        "proposal_decisions",
        dict(zip(("decision", "summary", "signer", "signed_at", "signature"), row, strict=True), proposal=twin),
    )
    assert "waits for a person" in floor.execute(twin).reason
    floor.approve(twin), floor.reject(twin)
    assert "rejected it" in floor.execute(twin).reason
    floor.now += timedelta(hours=18)
    assert ("expired" in floor.execute().reason, floor.rows("SELECT * FROM venue_orders")) == (True, [])


def test_the_gates_are_taken_again_before_the_order(floor):
    floor.rules["hermes"]["calm"] = {"size": 0.001}
    assert ("it can lose" in floor.execute().reason, fills(floor)) == (True, [])


@pytest.mark.parametrize("error", [ConnectionError("down"), SystemExit(0), KeyboardInterrupt()])
def test_any_error_halts_until_a_person_resets(floor, monkeypatch, error):
    place = PaperVenue.place

    def fails_after_filling(venue, order):
        place(venue, order)
        raise error

    with monkeypatch.context() as patch, pytest.raises((Halted, KeyboardInterrupt)):
        patch.setattr(PaperVenue, "place", fails_after_filling)
        floor.execute()
    with Checkup(floor.folder, None, floor.project.config, floor.folder, lambda: floor.now) as checkup:
        assert [fact.kind for fact in source.read(checkup)] == ["breaker-halted"]
    floor.append("breaker_events", {"event": "reset", "signer": "ann", "signed_at": "now", "signature": "forged"})
    with pytest.raises(Halted):
        floor.execute()
    floor.do(reset, floor.do(halt_of), floor.signer)
    assert (floor.execute().status, len(fills(floor))) == ("filled", len(floor.filed().proposal.legs))


@pytest.mark.parametrize("fault", ["void", "extra"])
def test_the_venue_is_the_truth(floor, fault):
    floor.execute()
    right = floor.do(holdings, "hermes")
    with floor.project.store() as store:
        if fault == "void":
            Book(store, "hermes").void(floor.rows("SELECT key FROM paper_entries")[0][0], reason="a slip")
        else:
            Book(store, "hermes").trade("by hand", [Leg("XYZ", 1, 1)], at=floor.now)
    with pytest.raises(Halted, match="now follows the venue"):
        floor.do(reconcile_now)
    assert (floor.do(holdings, "hermes"), floor.do(reconcile_now)) == (right, 1)
    assert floor.do(halt_of)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda fills: [replace(each, quantity=2 * each.quantity) for each in fills], "were ordered"),
        (lambda fills: [each for each in fills if each.quantity < 0], "whole lots"),
        (lambda fills: [replace(each, price=each.price + (each.quantity > 0)) for each in fills], "its limit was"),
        (lambda fills: [], "is called filled"),
    ],
)
def test_fills_that_are_not_the_order_are_booked_and_halt_and_can_be_closed(floor, monkeypatch, fault, cause):
    keep = PaperVenue._keep
    with monkeypatch.context() as patch, pytest.raises(Halted, match=cause):
        patch.setattr(
            PaperVenue, "_keep", lambda venue, report: keep(venue, replace(report, fills=tuple(fault(report.fills))))
        )
        floor.execute()
    floor.do(reset, floor.do(halt_of), floor.signer)
    if fills(floor):
        floor.approve(floor.do(propose_close, 1).id)
        floor.execute(2)
    assert (floor.do(holdings, "hermes"), floor.run().status) == ({}, "finished")


def test_an_order_that_the_venue_forgets_halts_and_is_not_sent_again(floor, monkeypatch):
    floor.run()
    monkeypatch.setattr(PaperVenue, "reports", lambda venue: [])
    with pytest.raises(Halted, match="no longer has"):
        floor.do(reconcile_now)
    floor.do(reset, floor.do(halt_of), floor.signer)
    floor.do(write_journal)
    assert (floor.execute().status, floor.do(lambda hermes: entries(hermes.store))) == ("rejected", {})


def test_an_order_that_never_reached_the_venue_can_be_taken_back(floor, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Halted):
        patch.setattr(PaperVenue, "place", lambda venue, order: 1 / 0)
        floor.execute()
    floor.reject()
    floor.do(reset, floor.do(halt_of), floor.signer)
    assert (floor.execute().status, fills(floor)) == ("refused", [])


def test_a_market_that_has_moved_refuses_and_a_replay_never_sees_it(floor):
    floor.load(spot=101, at="2024-02-14T16:10")
    assert "has moved +1.00%" in floor.execute().reason
    floor.approve(floor.run(restart=True, replay=True).proposal)
    floor.load(spot=90, at="2024-02-14T16:20")
    assert [each.price for each in floor.execute(2).fills] == [leg.limit for leg in floor.filed(2).proposal.legs]
