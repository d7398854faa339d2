"""OpenAI's Chat Completions."""

from collections.abc import Iterator
from dataclasses import replace

from hmas.harness.agents.kinds.completion import Completion
from hmas.harness.agents.kinds.endpoint import OPENAI, Body
from hmas.harness.agents.model import Json, Reply
from hmas.harness.model_relay.wire import Heard, Redact, Wire, picked, text_only, with_tools

_FIELDS = {"temperature", "top_p", "top_k", "min_p", "seed", "stop", "frequency_penalty", "presence_penalty"}
_FIELDS |= {"repetition_penalty", "logprobs", "top_logprobs", "response_format", "reasoning_effort", "verbosity"}
_FIELDS |= {"tool_choice", "parallel_tool_calls", "functions", "function_call", "prompt_cache_key"}
_OF_A_MESSAGE = {"role", "name", "refusal", "tool_calls", "tool_call_id", "function_call"}
_OF_A_MESSAGE |= {"reasoning", "reasoning_content", "reasoning_details"}
_PARTS = {"text": {"text", "cache_control"}, "refusal": {"refusal"}}
_OWN_TOOLS = ("function", "custom")


def _screened(request: Json, cap: int, redact: Redact) -> Body:
    messages = [
        picked(message, _OF_A_MESSAGE)
        | {"content": text_only(message.get("content"), kinds=_PARTS, plain="text", redact=redact)}
        for message in request["messages"]
    ]
    tools = [tool for tool in request.get("tools") or () if tool["type"] in _OWN_TOOLS]
    return with_tools(picked(request, _FIELDS) | {"messages": messages}, tools, request)


def _read(heard: Heard) -> Reply | None:
    completion = Completion() if isinstance(heard, list) else Completion.whole(heard)
    for chunk in heard if isinstance(heard, list) else ():
        completion.add(chunk)
    build = f"{completion.model} {completion.fingerprint}".strip()
    return replace(completion.reply(), build=build) if completion.is_finished else None


def _events(document: Json) -> Iterator[Json]:
    head = picked(document, ("id", "created", "model", "system_fingerprint")) | {"object": "chat.completion.chunk"}
    choice = document["choices"][0]
    calls = [call | {"index": index} for index, call in enumerate(choice["message"].get("tool_calls") or ())]
    delta = choice["message"] | ({"tool_calls": calls} if calls else {})
    yield head | {"choices": [{"index": 0, "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}]}
    # The usage comes with the last choice, since a client that did not ask for it expects one in every chunk.
    last: Body = {"index": 0, "delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}
    yield head | {"choices": [last]} | picked(document, ("usage",))


CHAT = Wire(
    provider=OPENAI,
    cap_fields=("max_tokens", "max_completion_tokens"),
    conversation="messages",
    takes_options=True,
    screened=_screened,
    read=_read,
    events=_events,
    end_of_stream="data: [DONE]\n\n",
)
