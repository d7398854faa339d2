from dataclasses import replace

import pytest

from hmas.harness.agents.model import Message, Piece, Reply, Request, Unsupported, Usage

from support.kinds import RawServer, agent_of, events, failure
from support.models import ChatServer

HELLO = Request.of("Hello", max_tokens=10)
READ = {"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30}
USE = {"type": "tool_use", "id": "c1", "name": "look", "input": {"at": 1}}
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"at": 1}'}}
MESSAGE = {
    "model": "claude-1",
    "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Yes"}, USE],
    "stop_reason": "tool_use",
    "usage": READ | {"output_tokens": 7},
}
REPLY = Reply("Yes", Usage(240, 7), build="claude-1", finish="tool_calls", reasoning="Hm.", tool_calls=(CALL,))
START = {"type": "message_start", "message": {"model": "claude-1", "content": [], "usage": READ | {"output_tokens": 1}}}
END = {
    "type": "message_delta",
    "delta": {"stop_reason": "tool_use"},
    "usage": {"input_tokens": None, "output_tokens": 7},
}


def agent(server, **settings):
    return agent_of("anthropic", base_url=server.url, **settings)


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}


def sent(request, **settings):
    with ChatServer(MESSAGE) as server:
        assert agent(server, **settings).reply(request) == REPLY
    return server.requests[0]


def test_a_request_and_its_reply_with_cached_tokens_counted():
    request = Request.of("Hello", system="Be brief.", max_tokens=7, stop=("END",), logprobs=5, options={"seed": 1})
    assert sent(request, options={"top_k": 3, "max_tokens": 999, "stream": True, "messages": []}) == {
        "model": "m",
        "max_tokens": 7,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "Hello"}],
        "stop_sequences": ["END"],
        "temperature": 0,
        "top_k": 3,
    }


def test_tools_are_translated():
    turns = (*HELLO.messages, Message("assistant", "", (CALL,)), Message("tool", "seen", tool_call_id="c1"))
    tool = {"type": "function", "function": {"name": "look", "description": "Looks."}}
    body = sent(Request(turns, tools=(tool,), options={"tool_choice": "required", "parallel_tool_calls": False}))
    assert body["tools"] == [{"name": "look", "description": "Looks.", "input_schema": {"type": "object"}}]
    assert body["tool_choice"] == {"type": "any", "disable_parallel_tool_use": True}
    assert body["messages"][1:] == [
        {"role": "assistant", "content": [USE]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "seen"}]},
    ]


def test_a_schema_is_translated():
    wanted = {"type": "json_schema", "json_schema": {"name": "s", "schema": {"type": "object"}}}
    body = sent(replace(HELLO, options={"response_format": wanted}), options={"output_config": {"effort": "low"}})
    assert body["output_config"] == {"effort": "low", "format": {"type": "json_schema", "schema": {"type": "object"}}}


@pytest.mark.parametrize(
    "change", [{"tools": ({"type": "custom"},)}, {"options": {"response_format": {"type": "json_object"}}}]
)
def test_what_cannot_be_translated_is_not_sent(change):
    with ChatServer(MESSAGE) as server:
        assert isinstance(failure(agent(server).reply, replace(HELLO, **change)), Unsupported)
    assert server.requests == []


@pytest.mark.parametrize(("reason", "finish"), [("end_turn", "stop"), ("max_tokens", "length"), ("refusal", "refusal")])
def test_why_it_stopped(reason, finish):
    with ChatServer(MESSAGE | {"content": [], "stop_reason": reason}) as server:
        assert agent(server).reply(HELLO).finish == finish


def test_m9_a_refused_temperature_is_dropped_and_the_build_says_so():
    refusal = 400, {}, {"type": "error", "error": {"message": "`temperature` is deprecated for this model."}}
    with ChatServer(lambda request: refusal if "temperature" in request else MESSAGE) as server:
        claude = agent(server)
        assert [claude.reply(HELLO).build for _ in range(2)] == ["claude-1 (not greedy)"] * 2
    assert len(server.requests) == 3


def test_m11_a_streamed_reply_has_the_usage_of_a_plain_one():
    script = events(
        START,
        {"type": "ping"},
        *block(0, {"type": "thinking", "thinking": ""}, {"thinking": "Hm."}, {"signature": "s"}),
        *block(1, {"type": "text", "text": ""}, {"text": "Ye"}, {"text": "s"}),
        *block(2, USE | {"input": {}}, {"partial_json": '{"at"'}, {"partial_json": ": 1}"}),
        END,
        {"type": "message_stop"},
    )
    with RawServer(script) as server:
        *pieces, reply = agent(server).stream(HELLO)
    assert (reply, pieces[:3]) == (REPLY, [Piece(reasoning="Hm."), Piece("Ye"), Piece("s")])
    calls = [(call["index"], call["function"]["arguments"]) for piece in pieces for call in piece.tool_calls]
    assert calls == [(0, ""), (0, '{"at"'), (0, ": 1}")]


def test_m11_the_first_count_of_a_stream_is_not_taken_for_the_last():
    with RawServer(events(START, *block(0, USE | {"input": {}}), END | {"usage": None})) as server:
        *_, reply = agent(server).stream(HELLO)
    assert (reply.usage, reply.tool_calls[0]["function"]["arguments"]) == (None, "{}")


@pytest.mark.parametrize(
    ("ending", "said"),
    [((), "stopped before"), (({"type": "error", "error": {"message": "Overloaded"}},), "Overloaded")],
)
def test_a_stream_that_does_not_finish_is_no_short_reply(ending, said):
    with RawServer(events(START, *block(0, {"type": "text", "text": "Ye"}), *ending)) as server:
        error = failure(agent(server).stream, HELLO)
    assert (said in str(error), error.transient, error.may_be_billed) == (True, True, True)


def test_closing_a_stream_closes_its_connection():
    with RawServer(events(START), then=events(*block(0, {"type": "text", "text": "more"}))) as server:
        stream = agent(server).stream(HELLO)
        assert next(stream) == Piece("more")
        stream.close()
        assert server.left.wait(30)
