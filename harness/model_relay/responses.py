"""OpenAI's Responses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hmas.harness.agents.kinds.endpoint import OPENAI, Body
from hmas.harness.agents.kinds.failures import Malformed
from hmas.harness.agents.model import Json, Reply, Usage
from hmas.harness.model_relay.wire import Heard, Redact, Wire, picked, refuse_any, text_only, with_tools

_FIELDS = {"temperature", "top_p", "text", "tool_choice", "parallel_tool_calls", "truncation", "prompt_cache_key"}
_KEPT_BY_THE_SERVER = ("previous_response_id", "conversation", "prompt", "background")
_PARTS = {"input_text": {"text"}, "output_text": {"text", "annotations"}, "refusal": {"refusal"}}
_OWN_TOOLS = ("function", "custom", "namespace", "local_shell", "apply_patch")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "apply_patch_call")
_ITEMS = {*_CALLS, *(f"{call}_output" for call in _CALLS), "tool_search_call", "tool_search_output"}
_ITEMS |= {"message", "reasoning", "additional_tools"}
_CARRIED_REASONING = "reasoning.encrypted_content"
_ENDS = ("completed", "incomplete")
_BEFORE_ITS_PIECES: dict[str, Body] = {"message": {"content": []}, "function_call": {"arguments": ""}}


def _screened(request: Json, cap: int, redact: Redact) -> Body:
    refuse_any(request, _KEPT_BY_THE_SERVER)
    said = request["input"]
    body = picked(request, _FIELDS) | {"store": False}
    body["input"] = redact(said) if isinstance(said, str) else [_item(item, redact) for item in said]
    if request.get("instructions"):
        body["instructions"] = redact(request["instructions"])
    if request.get("reasoning"):
        body["reasoning"] = picked(request["reasoning"], ("effort", "summary", "context"))
    if _CARRIED_REASONING in (request.get("include") or ()):
        body["include"] = [_CARRIED_REASONING]
    return with_tools(body, _own_tools(request.get("tools") or ()), request)


def _item(item: Json, redact: Redact) -> Json:
    kind = item.get("type") or ("message" if "role" in item else "item_reference")
    if kind not in _ITEMS:
        raise Malformed(f"The relay does not pass on input of the type {str(kind)[:60]!r}.")
    kept = dict(item)
    if "tools" in item:
        kept["tools"] = _own_tools(item["tools"])
    plain = "output_text" if item.get("role") == "assistant" else "input_text"
    kinds = {"reasoning_text": {"text"}} if kind == "reasoning" else _PARTS
    for field in item.keys() & {"content", "output"}:
        kept[field] = text_only(item[field], kinds=kinds, plain=plain, redact=redact)
    return kept


def _own_tools(tools: Iterable[Json]) -> list[Json]:
    """Those that the agent runs itself."""
    return [
        {**tool, "tools": _own_tools(tool["tools"])} if "tools" in tool else tool
        for tool in tools
        if tool["type"] in _OWN_TOOLS or (tool["type"], tool.get("execution")) == ("tool_search", "client")
    ]


def _read(heard: Heard) -> Reply | None:
    if isinstance(heard, list):
        if (status := heard[-1]["type"].removeprefix("response.")) not in _ENDS:
            return None
        output = [event["item"] for event in heard if event["type"] == "response.output_item.done"]
        heard = heard[-1]["response"] | {"output": output, "status": status}
    status = heard.get("status") or "completed"
    if status not in _ENDS or (status == "completed" and not heard["output"]):
        return None
    counts = [(heard.get("usage") or {}).get(f"{name}_tokens") for name in ("input", "output")]
    return Reply(
        "".join(part["text"] for item in heard["output"] for _, part in _texts(item)),
        Usage(counts[0], counts[1]) if isinstance(counts[0], int) and isinstance(counts[1], int) else None,
        build=str(heard.get("model") or ""),
        finish="length" if status == "incomplete" else "stop",
        tool_calls=tuple(item for item in heard["output"] if item["type"] in _CALLS),
    )


def _texts(item: Json) -> list[tuple[int, Json]]:
    parts = item["content"] if item["type"] == "message" else ()
    return [(index, part) for index, part in enumerate(parts) if part["type"] == "output_text"]


def _events(response: Json) -> Iterator[Json]:
    opening: Body = {**response, "status": "in_progress", "output": [], "usage": None}
    events: list[Body] = [{"type": "response.created", "response": opening}]
    for index, item in enumerate(response["output"]):
        events += (event | {"output_index": index} for event in _of_item(item))
    events.append({"type": f"response.{response.get('status') or 'completed'}", "response": response})
    return (event | {"sequence_number": number} for number, event in enumerate(events))


def _of_item(item: Json) -> Iterator[Body]:

    yield {"type": "response.output_item.added", "item": {**item, **_BEFORE_ITS_PIECES.get(item["type"], {})}}
    for index, part in _texts(item):
        place = {"item_id": item.get("id"), "content_index": index}
        yield {"type": "response.content_part.added", "part": {**part, "text": ""}, **place}
        yield {"type": "response.output_text.delta", "delta": part["text"], "logprobs": [], **place}
        yield {"type": "response.output_text.done", "text": part["text"], "logprobs": [], **place}
        yield {"type": "response.content_part.done", "part": part, **place}
    if item["type"] == "function_call":
        place = {"item_id": item.get("id")}
        yield {"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place}
        yield {"type": "response.function_call_arguments.done", **picked(item, ("name", "arguments")), **place}
    yield {"type": "response.output_item.done", "item": item}


RESPONSES = Wire(
    provider=replace(OPENAI, path="/responses"),
    cap_fields=("max_output_tokens",),
    conversation="input",
    takes_options=False,
    screened=_screened,
    read=_read,
    events=_events,
)
