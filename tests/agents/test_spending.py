import contextlib
import os
from datetime import UTC, datetime, timedelta

import pytest
import tomlkit

from hmas.harness.agents.facts import source
from hmas.harness.agents.hosts import RUNS_ELSEWHERE
from hmas.harness.agents.meter import Call
from hmas.harness.agents.model import AgentError, Request, Usage
from hmas.harness.agents.router import Router
from hmas.harness.agents.spending import spending
from hmas.harness.config import config_on_disk
from hmas.harness.monitoring.facts import Checkup

from support.models import ChatServer, completion

# A token costs a cent.
PAID = {"kind": "command", "command": "cat", "price_in": 10_000, "price_out": 10_000}


class Books:
    def __init__(self, folder, *, personal=None, **budget):
        self.now = datetime(2026, 3, 10, 12, tzinfo=UTC)
        self.folder, self.store = folder, folder / "store"
        (folder / "hmas.toml").write_text(tomlkit.dumps({"agents": {"a": PAID, "b": PAID}, "budget": budget}))
        (folder / "own.toml").write_text(tomlkit.dumps({"budget": personal or {}}))
        self.config = config_on_disk(folder, personal=folder / "own.toml")
        self.router = Router(self.config, folder=folder, store=self.store, clock=lambda: self.now)
        self.purses = self.router.meter.purses

    def call(self, agent, cents, *, worst=None, seat=None, fails=None, takes=timedelta()):
        call, spec = Call(agent), self.router.roster[agent]
        with (
            contextlib.suppress(AgentError),
            self.router.meter.metered(call, spec, Usage(worst or cents, 0), seat=seat),
        ):
            self.now += takes
            if fails:
                raise AgentError(fails)
            call.usage = Usage(cents, 0)

    def facts(self):
        with Checkup(self.folder, None, self.config, self.store, lambda: self.now) as checkup:
            return {fact.kind: fact.text for fact in source.read(checkup)}


@pytest.fixture
def books(tmp_path):
    """Last month, a call over midnight, a failure, a refusal, and a reservation that a killed process left."""
    books = Books(tmp_path, day=5, month=20, run=100, personal={"month": 50})
    books.now = datetime(2026, 2, 28, tzinfo=UTC)
    books.call("a", 100, worst=200, seat="judge")
    books.now = datetime(2026, 3, 9, 23, 59, tzinfo=UTC)
    books.call("a", 40, worst=200, seat="judge", takes=timedelta(minutes=2))
    books.call("b", 30, fails="timed out")
    books.call("b", 900)
    books.purses[0].reserve(0.07, agent="a", run="killed")
    return books


@pytest.mark.parametrize(
    ("by", "costs"),
    [
        ("agent", {"a": 1.47, "b": 0.3}),
        ("seat", {"judge": 1.4, None: 0.37}),
        ("day", {"2026-02-28": 1.0, "2026-03-09": 0.4, "2026-03-10": 0.37}),
    ],
)
def test_rows_add_up_to_what_the_budget_counts(books, by, costs):
    found = spending(books.purses, by=by)
    assert {row.name: row.cost for row in found.rows} == costs
    assert (found.total, found.day, found.month) == (1.77, 0.37, 0.77)


def test_budgets_estimates_and_reservations_are_told_apart(books):
    found = spending(books.purses, last=2)
    a, b = found.rows
    assert (a.calls, a.input_tokens, a.estimated, a.reserved) == (2, 140, 0, 0.07)
    assert (b.calls, b.failures, b.refused, b.estimated) == (1, 1, 1, 0.3)
    assert [(each.run, each.amount) for each in found.reservations] == [("killed", 0.07)]
    assert [call["status"] for call in found.calls] == ["refused", "error"]
    assert [(use.owner, use.period, use.left) for use in found.budgets] == [
        ("project", "day", 4.63),
        ("project", "month", 19.23),
        ("project", "run", None),
        ("personal", "month", 49.3),
    ]
    assert spending(books.purses, run="killed").budgets[2].spent == 0.07
    assert spending(books.purses, since=datetime(2026, 3, 1, tzinfo=UTC)).total == found.month


def test_calls_above_their_cap_are_counted(tmp_path):
    with ChatServer(completion("long", usage=(10, 422))) as server:
        (tmp_path / "hmas.toml").write_text(tomlkit.dumps({"agents": {"a": server.agent()}}))
        router = Router.open(tmp_path)
        for cap in (10, 500):
            router.ask("a", Request.of("Hi", max_tokens=cap))
    assert [(row.calls, row.above_cap) for row in spending(router.meter.purses).rows] == [(2, 1)]


def test_no_store_is_made_and_a_read_only_one_is_read(tmp_path, monkeypatch):
    books = Books(tmp_path, day=1)
    assert (spending(books.purses).rows, books.facts(), books.store.exists()) == ([], {}, False)
    books.call("a", 5)
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    assert spending(books.purses).total == 0.05


def test_a_budget_that_runs_out_is_a_fact_until_its_day_ends(tmp_path):
    books = Books(tmp_path, day=1)
    books.call("a", 89)
    books.call("a", 500)
    assert books.facts() == {}
    books.now += timedelta(days=1)
    books.call("a", 90)
    assert books.facts() == {"budget-low": "The project's budget of $1.00 a day is 90% spent: $0.10 is left."}
    books.call("a", 20)
    assert list(books.facts()) == ["budget-spent"]
    books.now += timedelta(days=1)
    assert books.facts() == {}


def test_an_agent_that_keeps_failing_is_a_fact_until_it_answers(tmp_path):
    books = Books(tmp_path)
    for _ in range(3):
        assert books.facts() == {}
        books.call("a", 1, fails="no connection")
        books.call("b", 1, fails=RUNS_ELSEWHERE)
    assert books.facts() == {"agent-failing": "The last 3 calls to agent a failed, the latest 0 s ago: no connection"}
    books.call("a", 1)
    assert books.facts() == {}
