"""What the relay knows of one API, and the parts of screening a request that all of them share."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hmas.harness.agents.kinds.endpoint import Body, Provider
from hmas.harness.agents.kinds.failures import Malformed
from hmas.harness.agents.model import Json, Reply

LEFT_OUT = "[Left out: the relay passes on text only.]"

Heard = Json | list[Json]
"""A whole reply, or the events of one."""
Redact = Callable[[str], str]


@dataclass(frozen=True, kw_only=True)
class Wire:
    """Its functions raise the error that Python has for a body that is not of the protocol.

    Requests are rebuilt from what is known to be harmless, so a feature that a provider adds later is left out.
    """

    provider: Provider
    cap_fields: tuple[str, ...]
    """Where a request limits its output tokens. Every server knows the first name, and the provider the last."""
    conversation: str
    """The field that holds it."""
    takes_options: bool
    """Whether an agent's `options` are written for this API."""
    screened: Callable[[Json, int, Redact], Body]
    """From a request and its cap: all that may go on, but for the model and the cap."""
    read: Callable[[Heard], Reply | None]
    """None if the reply is not finished."""
    events: Callable[[Json], Iterable[Json]]
    """A whole reply as a stream."""
    end_of_stream: str = ""


def picked(document: Json, fields: Collection[str]) -> Body:
    return {field: value for field, value in document.items() if field in fields}


def refuse_any(request: Json, fields: Iterable[str]) -> None:
    """For fields that cannot be left out without changing what is asked."""
    if named := [field for field in fields if request.get(field)]:
        raise Malformed(f"The relay does not pass on `{named[0]}`: send the whole conversation with each request.")


def with_tools(body: Body, tools: list[Json], request: Json) -> Body:
    """Servers refuse an empty list of tools, and a choice among none."""
    if tools:
        return body | {"tools": tools}
    return picked(body, body.keys() - {"tool_choice", "parallel_tool_calls"}) if request.get("tools") else body


def text_only(content: Any, *, kinds: Mapping[str, Collection[str]], plain: str, redact: Redact) -> Any:
    """A file or an image may be fetched by the server, and may cost more tokens than it has bytes.

    `kinds` gives the fields of each kind of part that may stay. Any other becomes a note, of the kind `plain`.
    """
    if content is None or isinstance(content, str):
        return content and redact(content)
    parts = []
    for part in content:
        if part["type"] not in kinds:
            parts.append({"type": plain, "text": LEFT_OUT})
            continue
        kept = picked(part, {"type", *kinds[part["type"]]})
        for field in kept.keys() & {"text", "content"}:
            kept[field] = text_only(kept[field], kinds=kinds, plain=plain, redact=redact)
        parts.append(kept)
    return parts
