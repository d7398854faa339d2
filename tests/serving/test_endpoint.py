"""The official client against the server."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from hmas.harness.agents.seats import set_seat
from hmas.harness.serving import app, errands
from hmas.harness.store.store import Store

from support.models import completion

TOOL = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}
CALL = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}


def test_m11_streamed_and_plain_replies_say_and_cost_the_same(site):
    plain = site.serve("Hello to you too").ask()
    assert (plain.choices[0].message.content, plain.choices[0].finish_reason) == ("Hello to you too", "stop")
    assert (plain.usage.total_tokens, plain.hmas["agent"], plain.hmas["cost"]) == (15, "paid", 0.02)

    opening, *pieces, ending = site.ask(stream=True)
    assert opening.choices[0].delta.role == "assistant"
    assert [each.choices[0].delta.content for each in pieces] == ["Hell", "o to", " you", " too"]
    assert (ending.choices[0].finish_reason, ending.hmas["cost"], ending.usage) == ("stop", 0.02, None)

    *_, last = site.ask(stream=True, stream_options={"include_usage": True})
    assert (last.choices, last.usage) == ([], plain.usage)
    assert [(row["seat"], row["status"], row["cost"]) for row in site.rows("calls")] == [("judge", "ok", 0.02)] * 3


def test_fields_reach_the_backend(site):
    parts = [{"type": "text", "text": "One"}, {"type": "text", "text": "Two"}]
    messages = [{"role": "developer", "content": "Be brief"}, {"role": "user", "content": parts}]
    site.serve("Hi").ask(messages=messages, max_completion_tokens=7, stop="END", seed=3, n=1, user="me", audio=None)
    site.ask(max_tokens=9, temperature=0)
    first, second = site.backend.requests
    assert first == {
        "model": "scripted",
        "messages": [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "One\nTwo"}],
        "max_tokens": 7,
        "stop": ["END"],
        "seed": 3,
    }
    assert (second["max_tokens"], second["temperature"]) == (9, 0)


def test_tools_go_there_and_back(site):
    calling = completion(None, finish="tool_calls")
    calling["choices"][0]["message"]["tool_calls"] = [CALL]
    first = site.upstream(lambda request: "Cold" if request["messages"][-1]["role"] == "tool" else calling)
    site.serve(agents={"a": first.agent(), "b": first.agent()}, seats={"judge": ["a", "b"]})
    (choice,) = site.ask(tools=[TOOL], tool_choice="required").choices
    assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)

    result = {"role": "tool", "tool_call_id": "call_1", "content": "-3"}
    assert site.ask(messages=[choice.message, result], tools=[TOOL]).choices[0].message.content == "Cold"
    assert (first.requests[0]["tools"], first.requests[0]["tool_choice"]) == ([TOOL], "required")
    assert first.requests[1]["messages"] == [{"role": "assistant", "content": "", "tool_calls": [CALL]}, result]

    with site.client.chat.completions.stream(**site.body(tools=[TOOL])) as stream:
        (called,) = stream.get_final_completion().choices[0].message.tool_calls
    assert (called.id, called.function.arguments) == ("call_1", CALL["function"]["arguments"])


def test_a_seat_escalates_and_gives_only_the_logprobs_that_were_asked_for(site):
    unsure = site.upstream(completion("yes", likeliest={"yes": -0.6, "no": -0.8}))
    sure = site.upstream(completion("no", likeliest={"no": -0.1, "yes": -3.0, "maybe": -4.0}))
    agents = {"a": unsure.agent(), "b": sure.agent(), "c": sure.agent()}
    answer = site.serve(agents=agents, seats={"judge": list(agents)}).ask()
    assert (answer.hmas["agent"], answer.hmas["calls"], answer.choices[0].logprobs) == ("b", 2, None)

    (token,) = site.ask(logprobs=True, top_logprobs=2).choices[0].logprobs.content
    assert (token.token, token.logprob, [rival.token for rival in token.top_logprobs]) == ("no", -0.1, ["no", "yes"])
    *_, ending = site.ask(logprobs=True, stream=True)
    assert [(token.token, token.top_logprobs) for token in ending.choices[0].logprobs.content] == [("no", [])]


def test_models_are_held_seats_and_agents_as_they_stand_now(site):
    site.serve("Hi")
    assert [model.id for model in site.client.models.list()] == ["judge", "paid"]
    for name, advice in {"coder": "hmas seat set", "hf:org/model": "--warm", "gpt": "judge, paid"}.items():
        with pytest.raises(openai.NotFoundError, match=advice):
            site.ask(model=name)
        with pytest.raises(openai.NotFoundError):
            site.client.models.retrieve(name)

    with Store.open(site.router.store) as store:
        set_seat(store, "coder", ["paid"], by="test")
        set_seat(store, "judge", ["hf:org/model"], by="test")
    assert site.ask(model="coder").hmas["agent"] == "paid"
    assert site.client.models.retrieve("hf:org/model").id == "hf:org/model"


def test_bad_requests_name_their_fault_and_reach_no_backend(site, monkeypatch):
    site.serve("Hi")
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    for param, fields in [
        ("n", {"n": 2}),
        ("best_of", {"best_of": 4}),
        ("web_search_options", {"web_search_options": {}}),
        ("service_tier", {"service_tier": "priority"}),
        ("tools.0.type", {"tools": [{"type": "web_search"}]}),
        ("max_tokens", {"max_tokens": -1}),
        ("top_logprobs", {"top_logprobs": 3}),
        ("messages", {"messages": []}),
        ("messages.0.content", {"messages": [{"role": "user", "content": [image]}]}),
        ("messages.0.content", {"messages": [{"role": "user"}]}),
        ("messages.0.tool_call_id", {"messages": [{"role": "tool", "content": "3"}]}),
    ]:
        refused = site.post(**fields)
        assert (refused.status_code, refused.json()["error"]["param"]) == (400, param)

    def status(content):
        sent = site.http.post("/chat/completions", content=content, headers={"content-type": "application/json"})
        assert sent.json()["error"]["message"]
        return sent.status_code

    not_a_number = json.dumps(site.body(response_format={"a": float("nan")})).encode()
    assert {status(body) for body in (b"", b"[]", b"{", b"\xff", b"[" * 5000, not_a_number)} == {400}
    monkeypatch.setattr(app, "LARGEST_BODY", 100)
    assert (status(b" " * 101), status(iter([b" " * 60] * 2))) == (413, 413)
    assert site.http.post("/embeddings", json={}).json()["error"]["code"] == "unknown_endpoint"
    assert (site.backend.requests, site.told) == ([], [])


@pytest.mark.parametrize("stream", [False, True])
def test_a_spent_budget_is_not_tried_again(site, stream):
    with pytest.raises(openai.RateLimitError, match="budget") as raised:
        site.serve("Hi", budget={"day": 0.01}).ask(stream=stream)
    assert raised.value.code == "insufficient_quota"
    assert ([row["status"] for row in site.rows("calls")], site.backend.requests) == (["refused"], [])


def test_failures_behind_the_endpoint_are_told_and_logged(site):
    busy = site.upstream((429, {"Retry-After": "900"}, {"error": {"message": "slow down"}}))
    site.serve(agents={"judge": busy.agent(), "unpriced": busy.agent(tier=2)}, router={"retries": 1})
    for stream in (False, True):
        failed = site.post(stream=stream)
        assert (failed.status_code, failed.headers["retry-after"]) == (502, "900")
    with pytest.raises(openai.InternalServerError, match="price is unknown"):
        site.ask(model="unpriced")
    assert [row["component"] for row in site.rows("errors")] == ["hmas.serve"] * 3
    assert "slow down" in site.told[0]


def test_a_failure_after_the_first_piece_is_an_event(site):
    stream = site.serve(completion("Half", finish=None)).ask(stream=True)
    assert [next(stream).choices[0].delta.content for _ in range(2)] == ["", "Half"]
    with pytest.raises(openai.APIError, match="paid"):
        next(stream)


@pytest.mark.slow
def test_fifty_requests_are_in_flight_at_once_and_no_more_than_the_limit(site, monkeypatch):
    monkeypatch.setattr(errands, "MOST_AT_ONCE", 50)
    everybody = threading.Barrier(51, timeout=120)
    site.serve(lambda _: (everybody.wait(), "Hi")[1])
    with ThreadPoolExecutor(50) as pool:
        replies = pool.map(lambda number: site.post(stream=number % 2 == 0), range(50))
        site.eventually(lambda: everybody.n_waiting == 50)
        assert site.post().json()["error"]["code"] == "rate_limit_exceeded"
        everybody.wait()
        assert {reply.status_code for reply in replies} == {200}
    assert site.router.meter.purses[0].spent("day") == pytest.approx(50 * 0.02)


def test_without_a_token_web_pages_are_refused(site):
    site.serve("Hi")
    for status, headers in [
        (403, {"host": "example.com"}),
        (403, {"host": "127.0.0.1.example.com:80"}),
        (403, {"origin": "https://example.com"}),
        (403, {"origin": "null"}),
        (415, {"content-type": "text/plain"}),
    ]:
        assert site.post(headers=headers).status_code == status
    assert site.backend.requests == []
    assert site.post(headers={"host": "localhost:1", "content-type": "application/json; charset=utf-8"}).is_success


def test_a_token_that_is_set_is_demanded_on_loopback_too(site, monkeypatch):
    monkeypatch.setenv("HMAS_SERVE_TOKEN", "open-sesame-1")
    with pytest.raises(openai.AuthenticationError):
        site.serve("Hi").ask()
    assert site.http.get("/models").status_code == 401
    assert site.post(headers={"authorization": b"Bearer \xff"}).status_code == 401
    assert site.client.with_options(api_key="open-sesame-1").chat.completions.create(**site.body()).hmas["calls"] == 1
    assert "open-sesame-1" not in str(site.backend.headers[0])
