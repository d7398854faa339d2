import pytest

from hmas.harness.agents.model import Entailments, Unsupported, Usage
from hmas.harness.agents.probing import probe_agent, probe_all
from hmas.harness.agents.router import Router
from hmas.harness.errors import ConfigError

from support.models import ChatServer, completion, configure

PRICED = {"price_in": 1, "price_out": 2}


def capable(request):
    return completion("1", usage=(20, 16), finish="length", likeliest=request.get("logprobs") and {"1": -0.1, "2": -3})


def probed(project, answer, *, budget=None, **settings):
    with ChatServer(answer) as server:
        configure(project, agents={"one": server.agent(**settings)}, router={"retries": 0}, budget=budget or {})
        return probe_all(Router.open(project.root))


def test_a_capable_backend_lacks_nothing_and_the_probe_is_metered(project):
    found = probed(project, capable, **PRICED)
    assert found.agents[0].lacks(["replies", "usage", "logprobs", "streams", "stream_usage", "keeps_cap"]) == []
    assert (found.exit_status, found.cost) == (0, pytest.approx(3 * 52e-6))


def test_m8_a_backend_without_logprobs_is_known_to_lack_them(project):
    found = probed(project, "1 2 3")
    assert found.agents[0].lacks(["replies", "logprobs", "keeps_cap"]) == ["logprobs", "keeps_cap"]
    assert (found.agents[0].logprobs, found.agents[0].keeps_cap, found.exit_status) == (False, None, 0)


@pytest.mark.parametrize("reply", [completion("1", usage=(20, 422)), completion("1 " * 422, usage=None)])
def test_m9_a_backend_that_ignores_the_cap_is_at_fault(project, reply):
    found = probed(project, reply)
    assert (found.agents[0].keeps_cap, found.exit_status) == (False, 1)
    assert "422 tokens for a cap of 16" in found.agents[0].faults[0]


@pytest.mark.parametrize(("settings", "status"), [({}, 0), (PRICED, 1)])
def test_missing_usage_is_a_fault_only_where_it_costs_money(project, settings, status):
    found = probed(project, lambda request: completion("1", usage=None if "stream" in request else (9, 1)), **settings)
    assert (found.agents[0].usage, found.agents[0].stream_usage, found.exit_status) == (True, False, status)


@pytest.mark.parametrize(
    ("configured", "reported", "status"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06", 0),
        ("claude-3-5-sonnet-latest", "claude-3-5-sonnet-20241022", 0),
        ("Qwen/Qwen3-8B", "/models/qwen3-8b-Q4_K_M.gguf", 0),
        ("gpt-4o", "gpt-4o-mini", 1),
        ("qwen3:32b", "qwen3:8b", 1),
    ],
)
def test_another_model_than_the_configured_one_is_a_fault(project, configured, reported, status):
    assert probed(project, completion("1") | {"model": reported}, model=configured).exit_status == status


def test_an_outage_or_a_spent_budget_is_undecided(project):
    assert probed(project, (503, {}, {"error": {"message": "loading"}})).exit_status == 3
    found = probed(project, capable, budget={"run": 0.00021}, **PRICED)
    assert (found.agents[0].replies, found.agents[0].logprobs, found.exit_status) == (True, None, 3)


def test_an_unknown_price_is_one_fault_among_all_and_an_error_by_name(project):
    assert "price is unknown" in probed(project, capable, tier=2).agents[0].faults[0]
    with pytest.raises(ConfigError, match="price is unknown"):
        probe_all(Router.open(project.root), ["one"])


def test_a_classifier_only_entails(project, monkeypatch):
    class Classifier:
        def reply(self, request):
            raise Unsupported("it is a classifier")

        def entail(self, pairs):
            return Entailments((3.0,), Usage(9, 0), "nli")

    router = Router.open(project.root)
    monkeypatch.setattr(router, "agent", lambda _: Classifier())
    found = probe_agent(router, router.roster["hf:nli"])
    assert (found.entails, found.replies, found.build, found.unreachable, found.faults) == (
        True,
        False,
        "nli",
        None,
        [],
    )
