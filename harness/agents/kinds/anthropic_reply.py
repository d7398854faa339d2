"""A message of Anthropic's, put together from one body or from the events of a stream."""

import json
from typing import Any, Literal, Self

from hmas.harness.agents.model import Json, Piece, Reply, Usage

_FINISHES: dict[str, Literal["length", "tool_calls", "refusal"]] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "tool_use": "tool_calls",
    "refusal": "refusal",
    "schema_enforcement_failed": "refusal",
}
_CACHED = ("cache_creation_input_tokens", "cache_read_input_tokens")


class Blocks:
    """What is not of the protocol raises the error that Python has for it."""

    def __init__(self) -> None:
        self.model = ""
        self._text = self._thinking = self._stop_reason = ""
        self._counts: dict[str, int] = {}
        self._calls: dict[int, dict[str, Any]] = {}

    @classmethod
    def whole(cls, message: Json) -> Self:
        blocks = cls()
        blocks._note(message, message.get("usage"))
        for index, block in enumerate(message["content"]):
            blocks._open(index, block)
            blocks._close(index)
        return blocks

    @property
    def is_finished(self) -> bool:
        return bool(self._stop_reason)

    def add(self, event: Json) -> Piece:
        match event["type"]:
            case "message_start":
                self._note(event["message"], event["message"].get("usage"))
                self._counts.pop("output_tokens", None)  # Only a count of the first few.
                self._stop_reason = ""  # Some proxies give it here, before the reply is whole.
            case "message_delta":
                self._note(event["delta"], event.get("usage"))
            case "content_block_start":
                return self._open(event["index"], event["content_block"])
            case "content_block_delta" if event["index"] in self._calls:
                return self._add_arguments(event["index"], event["delta"].get("partial_json", ""))
            case "content_block_delta":
                return self._add_words(event["delta"])
            case "content_block_stop":
                return self._close(event["index"])
        return Piece()

    def reply(self) -> Reply:
        finish = _FINISHES.get(self._stop_reason) or "stop"
        calls = tuple(self._calls.values())
        return Reply(self._text, self._usage(), finish=finish, reasoning=self._thinking, tool_calls=calls)

    def _usage(self) -> Usage | None:
        if not {"input_tokens", "output_tokens"} <= self._counts.keys():
            return None
        cached = sum(self._counts.get(name, 0) for name in _CACHED)
        return Usage(self._counts["input_tokens"] + cached, self._counts["output_tokens"])

    def _note(self, message: Json, counts: Json | None) -> None:
        self.model = message.get("model") or self.model
        self._stop_reason = str(message.get("stop_reason") or self._stop_reason)
        self._counts |= {name: count for name, count in (counts or {}).items() if isinstance(count, int)}

    def _open(self, index: int, block: Json) -> Piece:
        if block["type"] != "tool_use":
            return self._add_words(block)
        function = {"name": block["name"], "arguments": json.dumps(block["input"]) if block.get("input") else ""}
        call = self._calls[index] = {"id": block["id"], "type": "function", "function": function}
        return Piece(tool_calls=({**call, "index": len(self._calls) - 1, "function": dict(function)},))

    def _close(self, index: int) -> Piece:
        has_no_arguments = index in self._calls and not self._calls[index]["function"]["arguments"]
        return self._add_arguments(index, "{}") if has_no_arguments else Piece()

    def _add_words(self, part: Json) -> Piece:
        piece = Piece(part.get("text", ""), part.get("thinking", ""))
        self._text += piece.text
        self._thinking += piece.reasoning
        return piece

    def _add_arguments(self, index: int, part: str) -> Piece:
        self._calls[index]["function"]["arguments"] += part
        return Piece(tool_calls=({"index": list(self._calls).index(index), "function": {"arguments": part}},))
