"""Read a request of OpenAI's protocol. A field that is not listed here is refused, since it may raise the price."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError
from pydantic_core import from_json

from hmas.harness.agents.model import Message, Request
from hmas.harness.serving.refusals import Refusal
from hmas.harness.text import shortened

_MOST_TOKENS = 10_000_000


class _Part(BaseModel):
    """Clients send back whole replies, with keys of their own. Only those that are named here go any further."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="ignore")


def _as_text(content: object) -> object:
    if not isinstance(content, list):
        return content
    texts = [part.get(part["type"]) if _is_text(part) else None for part in content]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("only text is served: the cost of an image, a sound or a file cannot be reserved")
    return "\n".join(map(str, texts))


def _is_text(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in ("text", "refusal")


def _only_one(count: object) -> object:
    if count not in (1, None):
        raise ValueError("only one reply is served for a request; send several requests")
    return count


class _Called(_Part):
    name: str
    arguments: str


class _ToolCall(_Part):
    id: str
    type: Literal["function"] = "function"
    function: _Called


class _Function(_Part):
    name: str
    description: str | None = None
    parameters: dict[str, JsonValue] | None = None
    strict: bool | None = None


class _Tool(_Part):
    type: Literal["function"]
    function: _Function


class _Message(_Part):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[str | None, BeforeValidator(_as_text)] = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None

    @property
    def message(self) -> Message:
        role = "system" if self.role == "developer" else self.role
        calls = tuple(call.model_dump() for call in self.tool_calls or ())
        return Message(role, self.content or "", calls, self.tool_call_id)


class _StreamOptions(_Part):
    include_usage: bool | None = None


class _Options(_Part):
    """Passed on as they are."""

    frequency_penalty: float | None = None
    logit_bias: dict[str, int | float] | None = None
    min_p: float | None = None
    parallel_tool_calls: bool | None = None
    presence_penalty: float | None = None
    reasoning_effort: str | None = None
    response_format: dict[str, JsonValue] | None = None
    seed: int | None = None
    tool_choice: JsonValue = None
    top_k: int | None = None
    top_p: float | None = None
    verbosity: str | None = None


class Order(_Options):
    model_config = ConfigDict(extra="allow")

    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=1, le=_MOST_TOKENS)
    max_completion_tokens: int | None = Field(None, ge=1, le=_MOST_TOKENS)
    temperature: float | None = Field(None, ge=0, le=2)
    stop: Annotated[list[str] | None, BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop)] = None
    logprobs: bool | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)
    tools: list[_Tool] | None = None

    # Accepted and dropped, because clients send them unasked.
    n: Annotated[int | None, BeforeValidator(_only_one)] = None
    modalities: list[Literal["text"]] | None = None
    service_tier: Literal["auto", "default"] | None = None
    metadata: Any = None
    prompt_cache_key: Any = None
    safety_identifier: Any = None
    store: Any = None
    user: Any = None

    @property
    def wants_usage(self) -> bool:
        return bool(self.stream_options and self.stream_options.include_usage)

    @property
    def request(self) -> Request:
        return Request(
            tuple(each.message for each in self.messages),
            max_tokens=min(filter(None, (self.max_tokens, self.max_completion_tokens)), default=None),
            temperature=self.temperature,
            stop=tuple(filter(None, self.stop or ())),
            logprobs=(self.top_logprobs or 1) if self.logprobs else 0,
            tools=tuple(tool.model_dump(exclude_none=True) for tool in self.tools or ()),
            options=self.model_dump(include=set(_Options.model_fields), exclude_none=True),
        )


def read_order(body: bytes) -> Order:
    try:
        order = Order.model_validate_json(body)
        from_json(body, allow_inf_nan=False)
    except ValidationError as error:
        first = error.errors()[0]
        raise _bad(".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")) from None
    except ValueError as error:
        raise _bad("", f"Invalid JSON: {error}") from None
    for name, value in (order.model_extra or {}).items():
        if value is not None:
            raise _bad(name, "this field is not served, since what it costs cannot be reserved; leave it out")
    if order.top_logprobs and not order.logprobs:
        raise _bad("top_logprobs", "it needs logprobs to be true")
    for index, message in enumerate(order.messages):
        if message.content is None and message.role != "assistant":
            raise _bad(f"messages.{index}.content", "it is missing")
        if message.role == "tool" and message.tool_call_id is None:
            raise _bad(f"messages.{index}.tool_call_id", "a tool's result must name the call that it answers")
    return order


def _bad(place: str, cause: str) -> Refusal:
    place = shortened(place, 100)
    return Refusal(400, "invalid_request", f"{place or 'The body'}: {cause}.", param=place or None)
