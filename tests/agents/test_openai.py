import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hmas.harness.agents.kinds.endpoint import Endpoint
from hmas.harness.agents.model import Message, Piece, Reply, Request, Token, Unsupported, Usage

from support.kinds import RawServer, agent_of, events, failure
from support.models import ChatServer, completion

HELLO = Request.of("Hello", max_tokens=10)
TOOL = {"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"at": 1}'}}
YES = Token("Yes", -0.1, (("Yes", -0.1), ("No", -2.5)))


def agent(server, **settings):
    return agent_of("openai", base_url=server.url, **settings)


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def answer(**choice):
    body = completion("Yes")
    return body | {"choices": [body["choices"][0] | choice]}


def refusing(*fields, status=400):
    def reply(request):
        for field in filter(request.__contains__, fields):
            message = f"Unsupported parameter: '{field}' is not supported with this model."
            return status, {}, {"error": {"message": message, "param": field}}
        return "Yes"

    return reply


def test_a_request_and_its_reply():
    request = Request.of("Caf\udce9?", system="Be brief.", max_tokens=7, stop=("\n",), options={"seed": 1})
    with ChatServer(completion("Yes", finish="length") | {"system_fingerprint": "fp_1"}) as server:
        reply = agent(server, options={"top_k": 3}).reply(request)
    assert reply == Reply("Yes", Usage(10, 5), build="scripted-1 fp_1", finish="length")
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Caf??"}]
    rest = {"max_tokens": 7, "temperature": 0, "stop": ["\n"], "seed": 1, "top_k": 3}
    assert server.requests == [{"model": "m", "messages": messages, **rest}]


def test_options_cannot_raise_the_price():
    dear = {"max_tokens": 999, "max_completion_tokens": 999, "n_predict": -1, "n": 9, "messages": [], "stream": True}
    with ChatServer("Yes") as server:
        agent(server, options=dear).reply(replace(HELLO, options=dear | {"model": "dearer"}))
        agent(server).reply(HELLO)
    assert server.requests[0] == server.requests[1]


def test_threads_share_an_agent():
    with ChatServer(lambda request: request["messages"][0]["content"]) as server, ThreadPoolExecutor(8) as pool:
        replies = pool.map(agent(server).reply, (Request.of(str(number)) for number in range(16)))
        assert [reply.text for reply in replies] == [str(number) for number in range(16)]


@pytest.mark.parametrize(
    "logprobs",
    [
        completion("Yes", likeliest={"No": -2.5, "Yes": -0.1})["choices"][0]["logprobs"],
        {"tokens": ["Yes"], "token_logprobs": [-0.1], "top_logprobs": [{"No": -2.5, "Yes": -0.1, "Eh": None}]},
    ],
)
def test_m8_both_shapes_of_logprobs_are_read(logprobs):
    with ChatServer(answer(logprobs=logprobs)) as server:
        assert agent(server).reply(replace(HELLO, logprobs=2)).tokens == (YES,)
    assert (server.requests[0]["logprobs"], server.requests[0]["top_logprobs"]) == (True, 2)


def test_m8_probabilities_are_not_taken_for_their_logarithms():
    place = {"token": "Yes", "prob": 0.5, "top_probs": [{"token": "Yes", "prob": 0.5}]}
    with ChatServer(answer(logprobs={"content": [place]})) as server:
        assert agent(server).reply(HELLO).tokens == (Token("Yes", math.log(0.5), (("Yes", math.log(0.5)),)),)


@pytest.mark.parametrize("logprobs", [None, {}, {"content": None}, {"content": [{"token": "Yes"}]}, "none", [1]])
def test_m8_no_logprobs_is_a_reply_without_them(logprobs):
    with ChatServer(answer(logprobs=logprobs)) as server:
        reply = agent(server).reply(replace(HELLO, logprobs=2))
    assert (reply.text, reply.tokens) == ("Yes", ())


def test_m9_a_server_that_ignores_the_new_field_is_capped_by_the_old():
    with ChatServer(lambda request: completion("Yes", usage=(10, request.get("max_tokens", 422)))) as server:
        assert agent(server).reply(HELLO).usage.output_tokens == 10


def test_m9_openai_itself_gets_the_new_field(monkeypatch):
    bodies = []
    monkeypatch.setenv("OWN", "key")
    monkeypatch.setattr(Endpoint, "post", lambda _, body: bodies.append(body) or completion("Yes"))
    agent_of("openai", key_variable="OWN").reply(HELLO)
    assert (bodies[0]["max_completion_tokens"], "max_tokens" in bodies[0]) == (10, False)


def test_m9_a_refused_cap_is_renamed_once_and_remembered():
    with ChatServer(refusing("max_tokens")) as server:
        reasoner = agent(server)
        assert reasoner.reply(HELLO).text == list(reasoner.stream(HELLO))[-1].text == "Yes"
    assert [request.get("max_completion_tokens") for request in server.requests] == [None, 10, 10]


def test_m9_no_call_goes_without_a_cap():
    with ChatServer(refusing("max_tokens", "max_completion_tokens")) as server:
        assert isinstance(failure(agent(server).reply, HELLO), Unsupported)
        assert len(server.requests) == 2
        failure(agent(server, max_tokens_field="max_completion_tokens").reply, HELLO)
        assert [request["max_completion_tokens"] for request in server.requests[2:]] == [10]


def test_m9_a_cap_that_is_too_large_is_not_renamed():
    with ChatServer((400, {}, {"error": {"message": "max_tokens is too large", "param": "max_tokens"}})) as server:
        assert "too large" in str(failure(agent(server).reply, HELLO))
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [400, 403])
def test_m9_what_a_reasoning_model_refuses_is_dropped_and_the_build_says_so(status):
    request = replace(HELLO, stop=("\n",), logprobs=5)
    with ChatServer(refusing("temperature", "stop", "logprobs", status=status)) as server:
        reasoner = agent(server)
        assert [reasoner.reply(request).build for _ in range(2)] == ["scripted-1 (not greedy)"] * 2
    assert (len(server.requests), set(server.requests[-1])) == (5, {"model", "messages", "max_tokens"})


def test_a_field_that_is_refused_beside_tools_is_kept_for_other_calls():
    with ChatServer(lambda request: refusing("logprobs")(request) if "tools" in request else "Yes") as server:
        local = agent(server)
        local.reply(replace(HELLO, logprobs=2, tools=(TOOL,)))
        local.reply(replace(HELLO, logprobs=2))
    assert ["logprobs" in request for request in server.requests] == [True, False, True]


def test_m11_a_streamed_reply_has_the_usage_of_a_plain_one():
    with ChatServer(completion("Paris, of course.", usage=(31, 6))) as server:
        *pieces, streamed = agent(server).stream(HELLO)
        assert streamed == agent(server).reply(HELLO)
    assert (streamed.usage, len(pieces)) == (Usage(31, 6), 5)
    assert "".join(piece.text for piece in pieces) == "Paris, of course."


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        (None, None),
        ({"prompt_tokens": 5}, None),
        ({"prompt_tokens": "5", "completion_tokens": 1}, None),
        ({"prompt_tokens": 5, "completion_tokens": 1, "total_tokens": 96}, Usage(5, 91)),
    ],
)
def test_m11_usage_is_unknown_rather_than_too_low(counts, usage):
    with ChatServer(completion("Yes") | {"usage": counts}) as server:
        assert agent(server).reply(HELLO).usage == list(agent(server).stream(HELLO))[-1].usage == usage


@pytest.mark.parametrize(
    ("written", "text", "reasoning"),
    [
        ("<think>\nHm, a < b.\n</think>\n\nYes", "Yes", "Hm, a < b."),
        (" <think>Cut off at </thi", "", "Cut off at </thi"),
        ("<thing> and <think>", "<thing> and <think>", ""),
        ("<th", "<th", ""),
    ],
)
def test_reasoning_in_the_text_is_kept_apart(written, text, reasoning):
    with ChatServer(written) as server:
        *pieces, reply = agent(server).stream(HELLO)
        assert reply == agent(server).reply(HELLO)
    assert (reply.text, reply.reasoning) == (text, reasoning)
    assert ("".join(piece.text for piece in pieces), "".join(piece.reasoning for piece in pieces)) == (text, reasoning)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_in_a_field_of_its_own(field):
    with RawServer(events(chunk(**{field: "Hm."}), chunk(content="Yes"), chunk("stop"))) as server:
        parts = list(agent(server).stream(HELLO))
    assert parts == [Piece(reasoning="Hm."), Piece("Yes"), Reply("Yes", build="m", reasoning="Hm.")]


def test_a_refusal_is_marked():
    with ChatServer(answer(message={"content": None, "refusal": "I cannot."})) as server:
        reply = agent(server).reply(HELLO)
    assert (reply.text, reply.finish) == ("I cannot.", "refusal")


def test_tools_pass_through():
    turns = (*HELLO.messages, Message("assistant", "", (CALL,)), Message("tool", "seen", tool_call_id="c1"))
    calls = [CALL, CALL | {"id": "c2"}]
    with ChatServer(answer(message={"content": None, "tool_calls": calls}, finish_reason="tool_calls")) as server:
        reply = agent(server).reply(Request(turns, tools=(TOOL,)))
    assert (reply.text, reply.finish, list(reply.tool_calls)) == ("", "tool_calls", calls)
    (sent,) = server.requests
    assert (sent["tools"], sent["messages"][1]["tool_calls"], sent["messages"][2]["tool_call_id"]) == (
        [TOOL],
        [CALL],
        "c1",
    )


@pytest.mark.parametrize("index", [{"index": 0}, {}])
def test_a_streamed_tool_call_is_put_together(index):
    parts = [CALL | {"function": {"name": "look", "arguments": '{"at"'}}, {"function": {"arguments": ": 1}"}}]
    with RawServer(events(*(chunk(tool_calls=[part | index]) for part in parts), chunk("stop"))) as server:
        *pieces, reply = agent(server).stream(HELLO)
    assert (reply.tool_calls, reply.finish) == ((CALL,), "tool_calls")
    assert [piece.tool_calls for piece in pieces] == [(part | {"index": 0},) for part in parts]


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("", "stopped before"),
        ("data: [DONE]\n\n", "stopped before"),
        (events(chunk("abort")), "stopped before"),
        (events({"error": {"message": "out of memory"}}), "out of memory"),
        (events({"error": "out of memory"}), "out of memory"),
    ],
)
def test_a_stream_that_does_not_finish_is_no_short_reply(ending, said):
    with RawServer(events(chunk(content="Ye")) + ending) as server:
        error = failure(agent(server).stream, HELLO)
    assert (said in str(error), error.transient, error.may_be_billed) == (True, True, True)


def test_closing_a_stream_closes_its_connection():
    with RawServer("", then=events(chunk(content="more"))) as server:
        stream = agent(server).stream(HELLO)
        assert next(stream) == Piece("more")
        stream.close()
        assert server.left.wait(30)
