"""Write a reply in OpenAI's protocol, whole or as events."""

import json
import time
import uuid
from collections.abc import Iterator
from typing import Any

from hmas.harness.agents.model import Piece, Reply, Usage
from hmas.harness.agents.turn import Answer
from hmas.harness.serving.reading import Order

_IMPOSSIBLE = -9999.0
"""OpenAI's log-probability for a token that had no chance. JSON has no infinity."""


class Completion:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": order.model}

    def whole(self, answer: Answer) -> dict[str, Any]:
        reply = answer.reply
        content = reply.text or (None if reply.tool_calls else "")
        choice = {"index": 0, "message": {"role": "assistant", "content": content} | _said(reply)} | self._end(reply)
        body = {"object": "chat.completion", "choices": [choice], "usage": _usage(reply.usage), "hmas": _bill(answer)}
        return self._head | body

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def piece(self, piece: Piece) -> bytes:
        return self._chunk(_said(piece))

    def closing(self, answer: Answer) -> Iterator[bytes]:
        yield self._event([{"index": 0, "delta": {}} | self._end(answer.reply)], hmas=_bill(answer))
        if self._order.wants_usage:
            yield self._event([], usage=_usage(answer.reply.usage))
        yield b"data: [DONE]\n\n"

    def _chunk(self, delta: dict[str, Any]) -> bytes:
        return self._event([{"index": 0, "delta": delta, "logprobs": None, "finish_reason": None}])

    def _event(self, choices: list[dict[str, Any]], **more: object) -> bytes:
        return event(self._head | {"object": "chat.completion.chunk", "choices": choices} | more)

    def _end(self, reply: Reply) -> dict[str, Any]:
        finish = "content_filter" if reply.finish == "refusal" else reply.finish
        return {"logprobs": self._logprobs(reply), "finish_reason": finish}

    def _logprobs(self, reply: Reply) -> dict[str, Any] | None:
        """The router may have asked for more than the client did, to measure the margin."""
        if not (self._order.logprobs and reply.tokens):
            return None
        most = self._order.top_logprobs or 0
        content = [
            _token(token.text, token.logprob) | {"top_logprobs": [_token(*rival) for rival in token.likeliest[:most]]}
            for token in reply.tokens
        ]
        return {"content": content, "refusal": None}


def encoded(document: object) -> bytes:
    return json.dumps(document, allow_nan=False).encode()


def event(document: object) -> bytes:
    return b"data: %s\n\n" % encoded(document)


def _said(part: Piece | Reply) -> dict[str, Any]:
    said = {"content": part.text, "reasoning_content": part.reasoning, "tool_calls": list(map(dict, part.tool_calls))}
    return {key: value for key, value in said.items() if value}


def _token(text: str, logprob: float) -> dict[str, Any]:
    return {"token": text, "logprob": max(_IMPOSSIBLE, logprob), "bytes": list(text.encode(errors="replace"))}


def _usage(usage: Usage | None) -> dict[str, int] | None:
    if usage is None:
        return None
    read, written = usage.input_tokens, usage.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _bill(answer: Answer) -> dict[str, Any]:
    return {
        "agent": answer.agent.name,
        "build": answer.reply.build,
        "calls": len(answer.calls),
        "cost": round(answer.cost, 9),
        "estimated": any(call.estimated for call in answer.calls),
        "unsure": answer.unsure,
    }
