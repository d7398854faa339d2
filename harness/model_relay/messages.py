"""Anthropic's Messages."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hmas.harness.agents.kinds.anthropic_reply import Blocks
from hmas.harness.agents.kinds.endpoint import ANTHROPIC, Body
from hmas.harness.agents.model import Json, Reply
from hmas.harness.model_relay.wire import Heard, Redact, Wire, picked, refuse_any, text_only, with_tools

_FIELDS = {"temperature", "top_p", "top_k", "stop_sequences", "tool_choice", "output_config", "cache_control"}
_KEPT_BY_THE_SERVER = ("container", "thread", "resumption")
_BLOCKS = {
    "text": {"text", "cache_control"},
    "thinking": {"thinking", "signature"},
    "redacted_thinking": {"data"},
    "tool_use": {"id", "name", "input", "cache_control"},
    "tool_result": {"tool_use_id", "content", "is_error", "cache_control"},
    "tool_reference": {"tool_name"},
}
_OWN_TOOLS = r"custom|(bash|text_editor|memory)_\d+"
_HARMLESS_BETAS = r"(claude-code|interleaved-thinking|effort|structured-outputs)-[0-9-]+"
_LEAST_THINKING = 1024


def harmless_betas(header: str) -> dict[str, str]:
    """Others switch on tools of the server's, other models or higher prices."""
    names = [name for written in header.split(",") if re.fullmatch(_HARMLESS_BETAS, name := written.strip())]
    return {"anthropic-beta": ",".join(names)} if names else {}


def _screened(request: Json, cap: int, redact: Redact) -> Body:
    def screened(content: Any) -> Any:
        return text_only(content, kinds=_BLOCKS, plain="text", redact=redact)

    refuse_any(request, _KEPT_BY_THE_SERVER)
    body = picked(request, _FIELDS) | _thinking_within(request.get("thinking"), cap)
    body["messages"] = [{"role": each["role"], "content": screened(each["content"])} for each in request["messages"]]
    if request.get("system"):
        body["system"] = screened(request["system"])
    tools = [tool for tool in request.get("tools") or () if re.fullmatch(_OWN_TOOLS, tool.get("type") or "custom")]
    return with_tools(body, tools, request)


def _thinking_within(thinking: Json | None, cap: int) -> Body:
    """The API refuses a budget for thinking that is not below the cap."""
    if not thinking or thinking.get("budget_tokens", 0) < cap:
        return {"thinking": thinking} if thinking else {}
    return {"thinking": {**thinking, "budget_tokens": cap - 1}} if cap > _LEAST_THINKING else {}


def _read(heard: Heard) -> Reply | None:
    blocks = Blocks() if isinstance(heard, list) else Blocks.whole(heard)
    for event in heard if isinstance(heard, list) else ():
        blocks.add(event)
    return replace(blocks.reply(), build=str(blocks.model)) if blocks.is_finished else None


def _events(message: Json) -> Iterator[Json]:
    usage = message.get("usage") or {"input_tokens": 0, "output_tokens": 0}
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None, "usage": usage}}
    for index, block in enumerate(message["content"]):
        opening, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **opening}}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": picked(message, ("stop_reason", "stop_sequence")), "usage": usage}
    yield {"type": "message_stop"}


def _in_pieces(block: Json) -> tuple[Body, list[Body]]:
    if block["type"] == "tool_use":
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block.get("input") or {})}]
    fields = [field for field in ("text", "thinking", "signature") if field in block]
    return dict.fromkeys(fields, ""), [{"type": f"{field}_delta", field: block[field]} for field in fields]


MESSAGES = Wire(
    provider=ANTHROPIC,
    cap_fields=("max_tokens",),
    conversation="messages",
    takes_options=True,
    screened=_screened,
    read=_read,
    events=_events,
)
