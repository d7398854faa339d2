"""A request, which is in OpenAI's terms, in Anthropic's."""

import json

from hmas.harness.agents.kinds.endpoint import Body
from hmas.harness.agents.model import Json, Message, Request, Unsupported

_TOOL_CHOICES = {"auto": "auto", "required": "any"}


def translated(request: Request, base: Body) -> Body:
    """Options that only tune the sampling, and that Anthropic lacks, are left out."""
    try:
        asked = {
            "system": "\n\n".join(each.content for each in request.messages if each.role == "system"),
            "messages": [_turn(each) for each in request.messages if each.role != "system"],
            "stop_sequences": list(request.stop),
            "tools": [_tool(tool["function"]) for tool in request.tools],
            "tool_choice": request.tools and _tool_choice(request.options),
            "output_config": base.get("output_config", {}) | _output_format(request.options.get("response_format")),
        }
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unsupported(f"A tool, a tool call or an option has no form in Anthropic's API ({error!r}).") from None
    return base | {field: value for field, value in asked.items() if value} | _sampling(request)


def _sampling(request: Request) -> Body:
    """Models that take either of the two refuse both together."""
    if request.temperature is not None:
        return {"temperature": min(request.temperature, 1.0)}
    return {"top_p": request.options["top_p"]} if "top_p" in request.options else {}


def _turn(message: Message) -> Body:
    """The API joins neighbouring turns of one role, such as the results of parallel calls."""
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}
        return {"role": "user", "content": [result]}
    if not message.tool_calls:
        return {"role": message.role, "content": message.content}
    said = [{"type": "text", "text": message.content}] if message.content.strip() else []
    return {"role": message.role, "content": [*said, *map(_tool_use, message.tool_calls)]}


def _tool_use(call: Json) -> Body:
    arguments = json.loads(call["function"].get("arguments") or "{}")
    return {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": arguments}


def _tool(function: Json) -> Body:
    tool = {"name": function["name"], "input_schema": function.get("parameters") or {"type": "object"}}
    return tool | {key: function[key] for key in ("description", "strict") if function.get(key)}


def _tool_choice(options: Json) -> Body:
    choice = options.get("tool_choice") or "auto"
    if choice == "none":
        return {"type": "none"}
    one_at_a_time = {"disable_parallel_tool_use": True} if options.get("parallel_tool_calls") is False else {}
    if isinstance(choice, str):
        return {"type": _TOOL_CHOICES[choice], **one_at_a_time}
    return {"type": "tool", "name": choice["function"]["name"], **one_at_a_time}


def _output_format(wanted: Json | None) -> Body:
    if not wanted or wanted["type"] == "text":
        return {}
    if wanted["type"] != "json_schema":
        raise Unsupported("Anthropic's API holds a reply to JSON only by a schema. Use the format json_schema.")
    return {"format": {"type": "json_schema", "schema": wanted["json_schema"]["schema"]}}
