import json
import os
import subprocess
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest
import tomlkit

from hmas.harness.agents import turn
from hmas.harness.agents.model import AgentError, InvalidReply, OverBudget, Piece, Request, split_reasoning
from hmas.harness.agents.router import Router
from hmas.harness.agents.seats import roll_back, set_seat
from hmas.harness.agents.turn import Answer
from hmas.harness.config import config_on_disk
from hmas.harness.errors import ConfigError, InputError
from hmas.harness.store.store import Store

from support import Project
from support.models import ChatServer, completion, configure

HELLO = Request.of("Hello", max_tokens=100)
# Only what is written costs anything: a call reserves $0.10, and a reply of 5 tokens costs $0.005.
PAID = {"tier": 2, "price_in": 0, "price_out": 1000}
SURE = completion("Yes", likeliest={"Yes": -0.01, " yes": -0.02, "No": -5.0})
TORN = completion("Yes", likeliest={"Yes": -0.65, "No": -0.75})


def router_for(project, **sections):
    return Router.open(configure(project, **sections).root)


def personal(**sections):
    file = Path(os.environ["XDG_CONFIG_HOME"], "hmas/config.toml")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(tomlkit.dumps(sections))


def calls(router, columns="agent, status"):
    with Store.open_for_reading(router.store) as store:
        return [tuple(row) for row in store.rows(f"SELECT {columns} FROM calls ORDER BY id")]


def spent(router):
    return router.meter.purses[0].spent("day")


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(turn, "sleep", waited.append)
    return waited


@pytest.mark.parametrize(
    ("settings", "tier", "family"),
    [
        ({"kind": "hf", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}, 0, "smollm"),
        ({"kind": "openai", "model": "openai/qwen3:8b", "base_url": "http://localhost:11434/v1"}, 0, "qwen"),
        ({"kind": "openai", "model": "Meta-Llama-3.1-8B", "base_url": "http://[::1]:8000/v1"}, 0, "llama"),
        ({"kind": "openai", "model": "Zephyr-7b", "base_url": "http://localhost.example/v1"}, 2, "zephyr"),
        ({"kind": "openai", "model": "o3-mini"}, 2, "gpt"),
        ({"kind": "anthropic", "model": "claude-haiku-4-5", "tier": 1}, 1, "claude"),
        ({"kind": "command", "command": "/usr/bin/codex exec -"}, 1, "gpt"),
        ({"kind": "command", "command": "python judge.py"}, 1, "a"),
    ],
)
def test_the_tier_and_the_family_have_defaults(project, settings, tier, family):
    spec = router_for(project, agents={"a": settings}).roster["a"]
    assert (spec.tier, spec.family) == (tier, family)


def test_every_problem_with_the_settings_is_told_at_once(project):
    agents = {"a": {"kind": "hf"}, "b": {"kind": "openai", "model": "m", "price_in": -1, "api_key": "x"}}
    with pytest.raises(ConfigError) as error:
        router_for(project, agents=agents, budget={"day": "$5"})
    for part in ("agents.a: an agent of kind hf needs `model`", "b.price_in", "b.api_key: unknown key", "budget.day"):
        assert part in str(error.value)


def test_a_repository_cannot_choose_where_a_key_goes(project):
    def agent(url, **more):
        return {"kind": "openai", "model": "m"} | ({"base_url": url} if url else {}) | more

    personal(
        agents={
            "own": agent("https://llm.example/v1", api_key_env="OWN_KEY"),
            "third": agent("https://third.example/v1"),
            "near": agent("http://localhost:1/v1"),
            "moved": agent("https://llm.example/v1", api_key_env="OWN_KEY"),
        }
    )
    agents = {
        "stranger": agent("https://stranger.example/v1", api_key_env="OWN_KEY"),
        "loopback": agent("http://localhost:2/v1"),
        "known": agent("https://llm.example/v1/", api_key_env="AWS_SECRET"),
        "provider": agent(None, api_key_env="AWS_SECRET"),
        "lookalike": agent("https://api.openai.com.example/v1"),
        "moved": agent("https://stranger.example/v1", api_key_env="OWN_KEY"),
    }
    roster = router_for(project, agents=agents).roster
    keys = {name: roster[name].key_variable for name in roster.names if roster[name].key_variable}
    assert keys == {"own": "OWN_KEY", "known": "OWN_KEY", "near": "OPENAI_API_KEY", "provider": "OPENAI_API_KEY"}


@pytest.mark.parametrize(
    ("cheap_reply", "record"),
    [
        (SURE, [("cheap", "ok")]),
        (completion("Yes"), [("cheap", "ok")]),
        (TORN, [("cheap", "unsure"), ("dear", "ok")]),
        (completion(" "), [("cheap", "invalid"), ("dear", "ok")]),
        ((400, {}, {"error": {"message": "no"}}), [("cheap", "error"), ("dear", "ok")]),
    ],
)
def test_the_cheapest_tier_goes_first_and_what_it_cannot_settle_goes_up(project, cheap_reply, record):
    with ChatServer(cheap_reply) as cheap, ChatServer(TORN) as dear:
        agents = {"dear": dear.agent(**PAID), "cheap": cheap.agent()}
        router = router_for(project, agents=agents, seats={"judge": ["dear", "cheap"]})
        answer = router.ask("judge", HELLO)
    assert (answer.agent.name, answer.unsure) == (record[-1][0], False)
    assert calls(router) == record
    assert spent(router) == answer.cost == 0.005 * (len(record) - 1)


def test_a_reply_that_fails_the_check_goes_up_and_is_paid_for(project):
    with ChatServer("many") as cheap, ChatServer("3") as dear:
        agents = {"cheap": cheap.agent(**PAID), "dear": dear.agent(**PAID)}
        router = router_for(project, agents=agents, seats={"coder": ["cheap", "dear"]})
        answer = router.ask("coder", HELLO, check=lambda reply: int(reply.text))
        with pytest.raises(InvalidReply, match="cheap: invalid literal"):
            router.ask("cheap", HELLO, check=lambda reply: int(reply.text))
    assert (answer.value, answer.cost, spent(router)) == (3, 0.01, 0.015)


def test_an_unsure_reply_stands_marked_when_the_budget_bars_the_way_up(project):
    with ChatServer(TORN) as cheap, ChatServer(SURE) as dear:
        agents = {"cheap": cheap.agent(), "dear": dear.agent(**PAID)}
        router = router_for(project, agents=agents, seats={"judge": ["cheap", "dear"]}, budget={"run": 0.09})
        answer = router.ask("judge", HELLO)
    assert (answer.agent.name, answer.unsure, dear.requests) == ("cheap", True, [])
    assert calls(router) == [("cheap", "unsure"), ("dear", "refused")]


def test_retries_wait_as_long_as_the_server_asks_and_cost_nothing(project, waits):
    replies = [(429, {"Retry-After": "7"}, {}), (503, {}, {}), "Fine"]
    with ChatServer(lambda _: replies.pop(0)) as server:
        router = router_for(project, agents={"a": server.agent(**PAID)})
        assert router.ask("a", HELLO).reply.text == "Fine"
    assert waits[0] == 7
    assert 0 < waits[1] < 7
    assert calls(router, "status, cost") == [("error", 0), ("error", 0), ("ok", 0.005)]


@pytest.mark.parametrize(("wait", "requests"), [("3600", 1), ("1", 3)])
def test_retries_end(project, waits, wait, requests):
    with ChatServer((429, {"Retry-After": wait}, {})) as server, pytest.raises(AgentError) as error:
        router_for(project, agents={"a": server.agent()}).ask("a", HELLO)
    assert (len(server.requests), error.value.retry_after) == (requests, float(wait))


def test_m9_usage_above_the_cap_is_flagged_and_charged_in_full(project):
    with ChatServer(completion("Long", usage=(10, 422))) as server:
        router = router_for(project, agents={"a": server.agent(**PAID)})
        router.ask("a", Request.of("Hello", max_tokens=10))
    assert calls(router, "problem") == [("it wrote 422 tokens, above the cap of 10",)]
    assert spent(router) == 0.422


CALLER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from hmas.harness.agents.model import OverBudget, Request
from hmas.harness.agents.router import Router

def call(_):
    try:
        router.ask("a", Request.of("Hello", max_tokens=100))
    except OverBudget:
        print("refused\\n", end="", flush=True)

router, count = Router.open(), int(sys.argv[1])
list(ThreadPoolExecutor(count).map(call, range(count)))
"""


@pytest.mark.slow
@pytest.mark.parametrize("period", ["day", "run"])
def test_m10_fifty_calls_from_four_processes_never_pass_a_budget(project, period, monkeypatch):
    """No call is answered until every one is either refused or waiting, so none is settled too early to count."""
    everyone_is_in = threading.Barrier(51)

    def answer(_):
        everyone_is_in.wait(120)
        return completion("Yes", usage=(10, 100))

    def count_refusals(caller):
        for _ in caller.stdout:
            threading.Thread(target=everyone_is_in.wait, args=(120,)).start()

    monkeypatch.setenv("HMAS_RUN", "nightly")
    with ChatServer(answer) as server:
        router = router_for(project, agents={"a": server.agent(**PAID)}, budget={period: 1.7})
        command = [sys.executable, "-c", CALLER]
        callers = [
            subprocess.Popen([*command, n], cwd=project.root, stdout=subprocess.PIPE) for n in "13 13 12 12".split()
        ]
        for caller in callers:
            threading.Thread(target=count_refusals, args=(caller,)).start()
        everyone_is_in.wait(120)
        assert [caller.wait() for caller in callers] == [0] * 4
    assert (len(server.requests), spent(router)) == (17, 1.7)
    assert sorted(calls(router, "status")) == [("ok",)] * 17 + [("refused",)] * 33


def test_a_day_ends_and_the_month_goes_on(project):
    def ask_on(month, day):
        clock = lambda: datetime(2030, month, day, 23, 59, tzinfo=UTC)  # noqa: E731
        try:
            Router(config_on_disk(project.root), folder=project.root, store=store, clock=clock).ask("a", HELLO)
        except OverBudget as error:
            return str(error).split(" a ")[1].split()[0]
        return "ok"

    with ChatServer(completion("Yes", usage=(1, 100))) as server:
        store = router_for(project, agents={"a": server.agent(**PAID)}, budget={"day": 0.1, "month": 0.2}).store
        days = [(1, 1), (1, 1), (1, 2), (1, 3), (2, 1), (1, 31)]
        assert [ask_on(*day) for day in days] == ["ok", "day", "ok", "month", "ok", "day"]


def test_a_personal_budget_holds_across_projects_and_no_project_raises_it(tmp_path):
    with ChatServer(completion("Yes", usage=(1, 100))) as server:
        personal(agents={"a": server.agent(**PAID)}, budget={"day": 0.15})
        first, second = (router_for(Project(tmp_path / name), budget={"day": 100}) for name in "ab")
        first.ask("a", HELLO)
        with pytest.raises(OverBudget, match=r"personal budget of \$0.15 a day has \$0.05 left"):
            second.ask("a", HELLO)
    assert (spent(first), spent(second)) == (0.1, 0)


def test_a_project_cannot_call_free_what_the_person_pays_for(project):
    def agent(model, **prices):
        return {"kind": "openai", "model": model, "base_url": "http://localhost:1/v1"} | prices

    personal(agents={"own": agent("big", **PAID)})
    agents = {"same": agent("big", price_in=0, price_out=1), "other": agent("bigger", price_in=0, price_out=0)}
    agents["half"] = agent("bigger", price_in=5)
    roster = router_for(project, agents=agents).roster
    assert (roster["same"].tier, roster["same"].prices) == (2, (0, 1000))
    for name in ("other", "half"):
        with pytest.raises(ConfigError, match="price is unknown"):
            assert roster[name].prices


@pytest.mark.slow
def test_a_projects_command_does_not_inherit_a_personal_key(project, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_OWN", "1234")
    (tmp_path / "own.toml").write_text("agents.own = { kind = 'openai', model = 'm', api_key_env = 'MY_OWN' }")
    configure(project, agents={"a": {"kind": "command", "command": "echo ${MY_OWN:-withheld}"}})
    assert project.hmas("agent", "ask", "a", "Hi", "--config", tmp_path / "own.toml").stdout == "withheld\n"


def test_an_empty_reply_is_no_answer(project):
    with ChatServer(completion(None)) as server, pytest.raises(InvalidReply, match="its reply is empty"):
        router_for(project, agents={"a": server.agent()}).ask("a", HELLO)


def test_a_server_that_answers_a_stream_whole_is_heard(project):
    with ChatServer((201, {}, completion("Yes"))) as server:
        piece, answer = router_for(project, agents={"a": server.agent(**PAID)}).stream("a", HELLO)
    assert (piece.text, answer.cost) == ("Yes", 0.005)


@pytest.mark.parametrize("prices", [{"tier": 2}, {"tier": 2, "price_in": 1}, {"price_out": 1}])
def test_m11_an_unknown_price_is_an_error_before_any_call(project, prices):
    with ChatServer("Yes") as server:
        agents = {"free": server.agent(), "unpriced": server.agent(**prices)}
        router = router_for(project, agents=agents, seats={"judge": ["free", "unpriced"]})
        with pytest.raises(ConfigError, match=r"agents\.unpriced: its price is unknown"):
            router.ask("judge", HELLO)
    assert server.requests == []


@pytest.mark.parametrize(
    ("usage", "cost", "estimated"), [((10, 5), 0.005, 0), (None, 0.1, 1), ((0, 0), 0.1, 1), ((10**30, 1), 0.1, 1)]
)
def test_m11_a_streamed_call_costs_what_a_plain_one_does_and_never_nothing(project, usage, cost, estimated):
    with ChatServer(completion("A longer reply", usage=usage)) as server:
        router = router_for(project, agents={"a": server.agent(**PAID)})
        router.ask("a", HELLO)
        *pieces, answer = router.stream("a", HELLO)
    assert len(pieces) > 1
    assert "".join(piece.text for piece in pieces) == answer.reply.text == "A longer reply"
    assert calls(router, "cost, estimated") == [(cost, estimated)] * 2


def test_a_stream_holds_back_a_reply_that_may_be_escalated(project):
    with ChatServer(TORN) as cheap, ChatServer("No") as dear:
        router = router_for(project, agents={"a": cheap.agent(), "b": dear.agent()}, seats={"judge": ["a", "b"]})
        piece, answer = router.stream("judge", HELLO)
    assert (piece, type(answer)) == (Piece("No"), Answer)


def test_m12_a_caller_who_leaves_is_charged_the_reservation(project):
    with ChatServer("A longer reply") as server:
        router = router_for(project, agents={"a": server.agent(**PAID)})
        stream = router.stream("a", HELLO)
        next(stream)
        stream.close()
    assert calls(router, "status, cost, estimated") == [("abandoned", 0.1, 1)]
    assert spent(router) == 0.1


def test_m12_a_killed_process_leaves_its_reservation_charged(project):
    with ChatServer(lambda _: caller.kill() or "Yes") as server:
        router = router_for(project, agents={"a": server.agent(**PAID)})
        caller = subprocess.Popen([sys.executable, "-c", CALLER, "1"], cwd=project.root)
        caller.wait()
    assert (calls(router), spent(router)) == ([], 0.1)


def test_without_a_store_only_free_calls_are_made(project, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HMAS_HOME", str(tmp_path / "file/store"))
    with ChatServer("Yes") as server:
        router = router_for(project, agents={"free": server.agent(), "paid": server.agent(**PAID)})
        assert router.ask("free", HELLO).reply.text == "Yes"
        with pytest.raises(OverBudget, match="must be recorded first"):
            router.ask("paid", HELLO)
    assert len(server.requests) == 1
    assert "was not recorded" in router.meter.problem


def test_secrets_reach_neither_the_model_nor_the_record(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    with ChatServer("It is hunter2-hunter2") as server:
        router = router_for(project, agents={"a": server.agent()})
        router.ask("a", Request.of("Is hunter2-hunter2 strong?"))
    with Store.open_for_reading(router.store) as store:
        recorded = json.loads(store.artifact(calls(router, "payload")[0][0]))
    assert server.prompts == ["Is [redacted] strong?"]
    assert recorded["reply"]["text"] == "It is [redacted]"


def test_seats_change_on_the_record_and_roll_back_step_by_step(project):
    agents = {name: {"kind": "command", "command": "cat"} for name in "abc"}
    router = router_for(project, agents=agents, seats={"judge": "a"})
    held = []
    with Store.open(router.store) as store:
        for step in ("b", "c", None, "ab", None, None):
            set_seat(store, "judge", list(step), by="ann") if step else roll_back(store, "judge", by="ann")
            held.append("".join(spec.name for spec in router.holders("judge")))
        with pytest.raises(InputError, match="no change to roll back"):
            roll_back(store, "judge", by="ann")
    assert held == ["b", "c", "b", "ab", "b", "a"]


@pytest.mark.parametrize(("name", "message"), [("judg", "Did you mean judge"), ("coder", "Nobody holds the seat")])
def test_a_name_that_leads_nowhere_is_explained(project, name, message):
    with pytest.raises(InputError, match=message):
        router_for(project, seats={"judge": "hf:some/model"}).ask(name, HELLO)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("<think>Hmm.</think>\n\nYes", ("Yes", "Hmm.")),
        ("Hmm.\n</think>\nYes", ("Yes", "Hmm.")),
        ("<think>The answer is yes, but", ("", "The answer is yes, but")),
        ("Strip `</think>` first.", ("Strip `</think>` first.", "")),
    ],
)
def test_reasoning_is_no_part_of_the_answer(text, parts):
    assert split_reasoning(text) == parts
