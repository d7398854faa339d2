"""The purse, the meter and a worker's tab, without a model. test_router.py has them under real calls."""

import contextlib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from hmas.harness.agents.meter import Call, Meter, worst_case
from hmas.harness.agents.model import AgentError, Message, OverBudget, Request, Usage
from hmas.harness.agents.purse import Purse, money
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.agents.tab import Exposure, Tab
from hmas.harness.errors import InputError, NewerStoreError
from hmas.harness.redaction import Redactor
from hmas.harness.store.config import NO_CAP

# A token costs a dollar.
SPEC = AgentSpec("a", AgentSettings(kind="openai", model="m", price_in=1e6, price_out=1e6), Path())


def meter_of(*purses):
    return Meter(purses, run="run", limits=NO_CAP, redactor=Redactor())


@contextlib.contextmanager
def calling(meter, most, *, costs=None):
    with meter.metered(call := Call("a"), SPEC, Usage(most, 0), seat=None):
        yield call
        call.usage = None if costs is None else Usage(costs, 0)


def call(meter, most, **more):
    with calling(meter, most, **more) as made:
        return made


@pytest.fixture
def purse(tmp_path):
    return Purse("project's", tmp_path / "store", {"day": 10})


def test_a_budget_may_be_spent_to_the_last_billionth_and_no_further(purse):
    purse.reserve(4, agent="a", run="one")
    with pytest.raises(OverBudget, match=r"has \$6\.00 left"):
        purse.reserve(6 + 1e-10, agent="a", run="two")
    purse.reserve(6, agent="a", run="two")
    assert (purse.spent("day"), purse.spent("run", run="one")) == (10, 4)


def test_setting_the_clock_back_frees_nothing(purse):
    purse.reserve(10, agent="a", run="run")
    earlier = Purse(purse.owner, purse.folder, purse.limits, lambda: datetime(2020, 1, 1, tzinfo=UTC))
    with pytest.raises(OverBudget):
        earlier.reserve(1, agent="a", run="run")


def test_what_is_left_is_under_the_tightest_limit(tmp_path):
    (purse := Purse("project's", tmp_path, {"day": 10, "run": 7})).reserve(4, agent="a", run="run")
    with purse.open() as store:
        assert (purse.left_in(store, run="run"), purse.left_in(store, run="other")) == (3, 6)


def test_shares_of_a_cost_add_up_to_it(purse):
    records = purse.reserve(9, agent="a", run="run").settlements(5, {"judge": 2, "idle": 0})
    assert [(row["agent"], row["nanos"] / 1e9) for _, row, _ in records] == [("a", -6), ("judge", 2)]


def test_the_worst_case_counts_all_that_is_sent():
    hello, tool = Message("user", "héllo"), {"name": "x"}
    assert worst_case(Request((hello, hello), max_tokens=7)) == Usage(2 * (6 + 8) + 64, 7)
    request = Request((Message("assistant", "", (tool,)),), tools=(tool,), options=tool)
    assert worst_case(request) == Usage(15 + 15 + 13 + 8 + 64 + 1024, 0)


@pytest.mark.parametrize(
    ("error", "charged", "status"),
    [
        (AgentError("lost"), 4, "error"),
        (AgentError("refused", may_be_billed=False), 0, "error"),
        (InputError("never sent"), 0, "error"),
        (KeyboardInterrupt(), 4, "abandoned"),
    ],
)
def test_a_call_that_may_have_been_billed_stays_charged(purse, error, charged, status):
    with pytest.raises(type(error)), calling(meter_of(purse), 4) as made:
        raise error
    assert (purse.spent("day"), made.status, made.estimated) == (charged, status, bool(charged))


def test_a_call_is_charged_to_every_purse_and_recorded_in_the_first(purse, tmp_path):
    meter = meter_of(purse, personal := Purse("personal", tmp_path / "personal", {"day": 5}))
    assert (call(meter, 4, costs=1).estimated, call(meter, 2).estimated, call(meter, 0).estimated) == (0, 1, 0)
    with pytest.raises(OverBudget, match="personal"):
        call(meter, 3)
    assert (purse.spent("day"), personal.spent("day")) == (3, 3)
    with purse.open() as first, personal.open() as second:
        recorded = [[row[0] for row in store.rows("SELECT status FROM calls")] for store in (first, second)]
    assert recorded == [["ok", "ok", "ok", "refused"], []]


def test_a_paid_call_that_cannot_be_recorded_is_not_made(purse):
    purse.folder.write_text("not a folder")
    with pytest.raises(OverBudget, match="must be recorded first"), calling(meter_of(purse), 1):
        pytest.fail("It was made.")


def test_nor_is_one_whose_store_is_newer(purse, monkeypatch):
    def refuse(*_, **__):
        raise NewerStoreError("newer")

    monkeypatch.setattr(Purse, "reserve", refuse)
    with pytest.raises(NewerStoreError), calling(meter_of(purse), 1):
        pytest.fail("It was made.")


def test_a_tab_counts_what_is_spent_and_what_is_in_flight():
    told = []
    tab = Tab(meter_of(), allowance=10, tell=told.append)
    call(tab, 5, costs=3)
    with calling(tab, 4, costs=0):
        assert not tab.has_refused
        with pytest.raises(OverBudget, match="more than is left"):
            call(tab, 4)
        call(tab, 3, costs=1)
    call(tab, 0, costs=2)
    assert [each.amount for each in told if isinstance(each, Exposure)] == [5, 3, 7, 10, 8, 4, 6]
    assert [each.cost for each in told if not isinstance(each, Exposure)] == [3, 0, 1, 0, 2]
    assert (tab.spent, tab.has_refused) == (6, True)


def test_a_tab_begins_no_paid_call_at_its_limit():
    tab = Tab(meter_of(), allowance=10, tell=lambda _: None)
    tab.limit = 2
    call(tab, 2)
    with pytest.raises(OverBudget, match="it has spent"):
        call(tab, 1)


@pytest.mark.parametrize(
    ("amount", "words"), [(0, "$0.00"), (1e-12, "$0.00"), (0.01234, "$0.0123"), (1, "$1.00"), (1234.567, "$1,234.57")]
)
def test_amounts_in_words(amount, words):
    assert money(amount) == words
