import http.client
import json
import socket
import threading
from contextlib import ExitStack, closing

import anthropic
import openai
import pytest

from hmas.harness.agents.model import OverBudget, TimedOut, TooLong
from hmas.harness.model_relay import upstream
from hmas.harness.model_relay.relay import Relay
from hmas.harness.model_relay.server import on_loopback
from hmas.harness.model_relay.wire import LEFT_OUT

from support.models import ChatServer, completion
from support.relay import KEY, calls_of, message, response, router_of
from support.scripted_model import ScriptedModel, Turn

HELLO = [{"role": "user", "content": "Hello"}]
CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
PRICES = {"price_in": 1e6, "price_out": 2e6}
URL = "https://example.invalid/a"


class Rig:
    def __init__(self, stack, tmp_path, monkeypatch, answer, *, budget=None, **settings):
        self.server = stack.enter_context(ChatServer(answer))
        agents = {"model": self.server.agent(**PRICES | settings)}
        self.router = router_of(tmp_path / "project", monkeypatch, agents, budget=budget or {})
        self.relay = Relay(self.router, self.router.roster["model"])
        self._stack = stack

    def post(self, path, **request):
        return self.relay.respond("POST", path, json.dumps(request).encode())

    def listen(self):
        return self._stack.enter_context(on_loopback(self.relay, key="throw-away"))

    def client(self, make, path=""):
        url = f"http://127.0.0.1:{self.listen()}{path}"
        return self._stack.enter_context(make(base_url=url, api_key="throw-away", max_retries=0))

    @property
    def charges(self):
        return [(call["status"], call["cost"], call["estimated"]) for call in calls_of(self.router)]


@pytest.fixture
def rig(tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield lambda answer, **settings: Rig(stack, tmp_path, monkeypatch, answer, **settings)


def test_m11_a_stream_is_asked_for_whole_and_costs_what_a_plain_call_does(rig):
    reply = completion("Hi")
    call = {"id": "c1", "type": "function", "function": {"name": "ls", "arguments": "{}"}}
    reply["choices"][0]["message"]["tool_calls"] = [call]
    rig = rig(reply | {"system_fingerprint": "fp7"})
    chat = rig.client(openai.OpenAI, "/v1").chat.completions
    with chat.stream(model="dearer", messages=HELLO) as stream:
        streamed = stream.get_final_completion()
    for answer in (streamed, chat.create(model="dearer", messages=HELLO)):
        said = answer.choices[0].message
        assert (said.content, said.tool_calls[0].function.name, answer.usage.prompt_tokens) == ("Hi", "ls", 10)
    assert rig.server.requests == [{"model": "scripted", "messages": HELLO, "max_tokens": 1024}] * 2
    assert {headers["Authorization"] for headers in rig.server.headers} == {f"Bearer {KEY}"}
    assert rig.charges == [("ok", 20, 0)] * 2
    assert calls_of(rig.router)[0]["build"] == "scripted-1 fp7"


def test_openais_client_reads_a_response_as_a_stream(rig):
    rig = rig(response("Hi", {"type": "function_call", "id": "f", "call_id": "c", "name": "ls", "arguments": "{}"}))
    with rig.client(openai.OpenAI, "/v1").responses.stream(model="x", input="Hello") as stream:
        assert [event.delta for event in stream if event.type.endswith(".delta")] == ["Hi", "{}"]
        assert stream.get_final_response().output_text == "Hi"
    assert rig.charges == [("ok", 20, 0)]


def test_anthropics_client_reads_a_message_as_a_stream_and_cached_tokens_count(rig):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
    reply = message(thought, "Hi", {"type": "tool_use", "id": "t", "name": "ls", "input": {"path": "."}})
    rig = rig(reply, kind="anthropic")
    messages = rig.client(anthropic.Anthropic).messages
    betas = {"anthropic-beta": "context-1m-2025-08-07, interleaved-thinking-2025-05-14", "x-other": "1"}
    with messages.stream(model="x", max_tokens=9, messages=HELLO, extra_headers=betas) as stream:
        assert [block.to_dict(exclude_none=True) for block in stream.get_final_message().content] == reply["content"]
    assert messages.count_tokens(model="x", messages=HELLO).input_tokens > 0
    (headers,) = rig.server.headers
    assert (headers["anthropic-beta"], headers["x-other"]) == ("interleaved-thinking-2025-05-14", None)
    assert rig.charges == [("ok", 20, 0)]


@pytest.mark.parametrize(("kind", "path"), [("openai", RESPONSES), ("anthropic", MESSAGES)])
def test_a_server_that_streams_unasked_is_heard_out(rig, kind, path):
    with ScriptedModel(Turn("Hi")) as model:
        rig = rig("", kind=kind, base_url=f"{model.url}/v1")
        assert '"Fine."' in rig.post(path, input="Hello", messages=HELLO, stream=True).text
    assert rig.charges == [("ok", 3, 0)]


def test_a_chat_request_loses_whatever_reaches_out_or_costs_more(rig):
    rig = rig("Hi", max_tokens=50, options={"top_k": 20, "n_predict": -1})
    own = {"type": "function", "function": {"name": "ls"}}
    parts = [{"type": "text", "text": f"It is {KEY}"}, {"type": "image_url", "image_url": {"url": URL}}]
    dear = {"n": 9, "n_predict": -1, "service_tier": "priority", "store": True, "web_search_options": {}}
    dear |= {"models": ["dearer"], "max_tokens": -1, "max_completion_tokens": 9999}
    rig.post(CHAT, messages=[{"role": "user", "content": parts}], tools=[own, {"type": "web_search"}], seed=1, **dear)
    kept = [{"type": "text", "text": "It is [redacted]"}, {"type": "text", "text": LEFT_OUT}]
    asked = {"messages": [{"role": "user", "content": kept}], "tools": [own], "seed": 1}
    assert rig.server.requests == [asked | {"model": "scripted", "max_tokens": 50, "top_k": 20}]


def test_so_does_a_request_for_a_response(rig):
    rig = rig(response("Hi"))
    own, remote = {"type": "function", "name": "ls"}, {"type": "mcp", "server_url": URL}
    said = [
        {"type": "additional_tools", "tools": [remote, {"type": "namespace", "tools": [own, remote]}]},
        {"type": "function_call_output", "output": [{"type": "input_file", "file_url": URL}]},
    ]
    rig.post(RESPONSES, input=said, tools=[remote], tool_choice="required", store=True, max_output_tokens=20)
    kept = [
        {"type": "additional_tools", "tools": [{"type": "namespace", "tools": [own]}]},
        {"type": "function_call_output", "output": [{"type": "input_text", "text": LEFT_OUT}]},
    ]
    assert rig.server.requests == [{"input": kept, "store": False, "model": "scripted", "max_output_tokens": 20}]


@pytest.mark.parametrize(("cap", "thinking"), [(2000, {"type": "enabled", "budget_tokens": 1999}), (1024, None)])
def test_so_does_a_message(rig, cap, thinking):
    rig = rig(message("Hi"), kind="anthropic", max_tokens=cap)
    result = {"type": "tool_result", "content": [{"type": "document", "source": {"type": "url", "url": URL}}]}
    tools = [{"name": "ls"}, {"type": "bash_20250124"}, {"type": "web_fetch_20250910"}]
    dear = {"mcp_servers": [{"url": URL}], "speed": "fast", "fallbacks": [{"model": "dearer"}], "max_tokens": 64000}
    dear["thinking"] = {"type": "enabled", "budget_tokens": 31999}
    rig.post(MESSAGES, messages=[{"role": "user", "content": [result]}], tools=tools, **dear)
    (sent,) = rig.server.requests
    assert sent.pop("thinking", None) == thinking
    kept = [{"role": "user", "content": [result | {"content": [{"type": "text", "text": LEFT_OUT}]}]}]
    assert sent == {"messages": kept, "tools": tools[:2], "model": "scripted", "max_tokens": cap}


def test_what_cannot_be_passed_on_is_refused_without_a_call(rig):
    rig = rig("Hi")
    refused = [rig.post(RESPONSES, input="Hello", **{field: "x"}) for field in ("previous_response_id", "background")]
    refused += [rig.post(RESPONSES, input=[{"id": "stored"}]), rig.post(MESSAGES, messages=HELLO), rig.post(CHAT)]
    refused += [rig.post(CHAT, messages=said) for said in (7, [7], [{"content": [{}]}], [{"content": {"a": 1}}])]
    refused += [rig.post(CHAT, messages=HELLO, temperature=float("nan"))]
    refused += [rig.relay.respond("POST", CHAT, body) for body in (b"", b"[]", b"\xff", b"[" * 100_000)]
    assert {each.status for each in refused} == {400}
    assert {rig.post(path, messages=HELLO).status for path in ("/v1/files", f"{CHAT}/../../files", URL)} == {404}
    assert json.loads(rig.relay.respond("GET", "/v1/models?a=1", b"").text)["data"][0]["id"] == "scripted"
    assert (rig.server.requests, rig.charges, rig.relay.fatal) == ([], [], None)


def test_the_cap_takes_the_name_that_the_server_wants(rig):
    refusal = (400, {}, {"error": {"message": "Unsupported parameter: 'max_tokens'."}})
    rig = rig(lambda request: refusal if "max_tokens" in request else "Hi")
    assert [rig.post(CHAT, messages=HELLO).status for _ in range(2)] == [200, 200]
    assert [request.get("max_completion_tokens") for request in rig.server.requests] == [None, 1024, 1024]


@pytest.mark.parametrize(
    ("path", "answer", "status", "is_charged"),
    [
        (CHAT, completion(KEY, usage=None), 200, True),
        (CHAT, completion("Hi", usage=(0, 0)) | {"model": KEY}, 200, True),
        (RESPONSES, response("Hi", usage=None), 200, True),
        (CHAT, completion("") | {"choices": []}, 503, True),
        (RESPONSES, response(), 503, True),
        (RESPONSES, response("Hi", status="failed"), 503, True),
        (CHAT, {"error": {"message": KEY}}, 503, True),
        (CHAT, (500, {}, KEY), 503, True),
        (CHAT, (429, {}, {}), 503, False),
        (CHAT, (401, {}, {"error": {"message": f"Bad key {KEY[:12]}***"}}), 400, False),
        (CHAT, (400, {}, {"error": {"message": f"Bad {KEY}"}}), 400, False),
        (CHAT, (307, {"Location": "/elsewhere"}, {}), 400, False),
    ],
)
def test_m12_without_usage_the_worst_case_stays_and_the_key_never_goes_back(rig, path, answer, status, is_charged):
    rig = rig(answer)
    told = rig.post(path, messages=HELLO, input="Hello")
    assert (told.status, KEY[:12] in told.text, rig.relay.failure is None) == (status, False, status == 200)
    ((_, cost, estimated),) = rig.charges
    assert (cost > 2 * 1024, estimated, len(rig.server.requests)) == (is_charged, is_charged, 1)


def test_the_agent_learns_how_long_to_wait_and_that_its_prompt_is_too_long(rig):
    answers = [(429, {"Retry-After": "7"}, {}), (400, {}, {"error": {"message": "prompt is too long: 9 > 8"}})]
    rig = rig(lambda _: answers.pop(0))
    assert rig.post(CHAT, messages=HELLO).headers["Retry-After"] == "7"
    error = json.loads(rig.post(CHAT, messages=HELLO).text)["error"]
    assert (error["code"], "prompt is too long: 9 > 8" in error["message"]) == ("context_length_exceeded", True)


def test_a_call_over_the_budget_is_not_made(rig):
    rig = rig("Hi", budget={"run": 100})
    assert rig.post(CHAT, messages=HELLO).status == 400
    assert (type(rig.relay.fatal), rig.server.requests) == (OverBudget, [])


def test_a_call_has_a_deadline(rig):
    done = threading.Event()
    rig = rig(lambda _: done.wait(30) and "Too late", timeout=0.1)
    assert (rig.post(CHAT, messages=HELLO).status, type(rig.relay.failure)) == (504, TimedOut)
    done.set()


def test_a_reply_has_a_limit(rig, monkeypatch):
    monkeypatch.setattr(upstream, "BODY_LIMIT", 1000)
    rig = rig("x" * 1000)
    assert (rig.post(CHAT, messages=HELLO).status, "a reply of more than" in str(rig.relay.failure)) == (503, True)


def test_on_loopback_it_demands_its_key_and_limits_a_request(rig):
    rig = rig("Hi")
    port, body, keyed = rig.listen(), json.dumps({"messages": HELLO}).encode(), {"x-api-key": "throw-away"}

    def status(body, headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("POST", CHAT, body, headers)
            return connection.getresponse().status

    assert [status(body, headers) for headers in ({}, {"Authorization": "Bearer é"}, keyed)] == [401, 401, 200]
    assert status(iter([body[:5], body[5:]]), keyed) == 200
    assert [status(b"", keyed | {"Content-Length": size}) for size in ("-1", "x", "99999999")] == [400] * 3
    assert (len(rig.server.requests), type(rig.relay.failure)) == (2, TooLong)


def test_when_the_agent_is_gone_its_calls_are_cut_off_and_settled(rig):
    asked, done = threading.Event(), threading.Event()
    rig = rig(lambda _: asked.set() or (done.wait(30) and "Too late"))
    with ExitStack() as later, on_loopback(rig.relay, key="k") as port:
        later.enter_context(socket.create_connection(("127.0.0.1", port)))
        connection = later.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port)))
        connection.request("POST", CHAT, json.dumps({"messages": HELLO}), {"x-api-key": "k"})
        assert asked.wait(30)
    done.set()
    (call,) = calls_of(rig.router)
    assert (call["estimated"], "cut off" in call["problem"], rig.relay.failure) == (1, True, None)
