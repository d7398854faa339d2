import pytest

from hmas.crucible.funds import Funds
from hmas.harness.agents.purse import Purse


@pytest.fixture
def purses(tmp_path):
    return [Purse("project's", tmp_path / "project", {"run": 10}), Purse("personal", tmp_path / "own", {"day": 8})]


@pytest.fixture
def store(purses):
    with purses[0].open() as opened:
        yield opened


def spent(purses):
    return [purse.spent("day") for purse in purses]


@pytest.mark.parametrize(("budget", "left", "words"), [(3, 3, "$3.00 a run"), (20, 10, "$10.00 a run")])
def test_a_bake_offs_own_budget_only_tightens(purses, store, budget, left, words):
    with Funds(purses[:1], store, run="run", budget=budget) as funds:
        assert (funds.hold(left + 1, "a", or_less=False), funds.tightest()) == (None, f"budget of {words}")
        assert funds.hold(left + 1, "a", or_less=True).allowance == left


def test_what_one_purse_refuses_goes_back_to_the_other(purses, store):
    with Funds(purses, store, run="run", budget=None) as funds:
        assert (funds.hold(9, "a", or_less=False), spent(purses)) == (None, [0, 0])
        assert funds.tightest() == "personal budget of $8.00 a day"
        hold = funds.hold(9, "a", or_less=True)
        assert (hold.allowance, spent(purses)) == (8, [8, 8])
        store.append_all(funds.settle(hold, 9))
        assert (spent(purses), funds.hold(1, "a", or_less=True).allowance) == ([9, 9], 0)
        assert funds.settle(funds.hold(0, "free", or_less=False), 0) == []


def test_an_attempt_that_was_killed_is_charged_what_it_had_begun_once(purses, store):
    with Funds(purses, store, run="run", budget=None) as funds:
        hold = funds.hold(6, "a", or_less=False)
        for hold.exposure in (1, 2):
            store.append_all([funds.of_exposure(hold)])
    for _ in range(2):
        with Funds(purses, store, run="run", budget=None):
            assert spent(purses) == [2, 2]
