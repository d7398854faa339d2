"""A chat completion, put together from one body or from the chunks of a stream."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from hmas.harness.agents.model import Json, Piece, Reply, Token, Usage, split_reasoning

_FINISHES: dict[str, Literal["length", "tool_calls", "refusal"]] = {
    "length": "length",
    "model_length": "length",
    "tool_calls": "tool_calls",
    "function_call": "tool_calls",
    "content_filter": "refusal",
}
_OPEN, _CLOSE = "<think>", "</think>"


class Completion:
    """What is not of the protocol raises the error that Python has for it."""

    def __init__(self) -> None:
        self.model = self.fingerprint = ""
        self._content = self._reasoning = self._finish = ""
        self._is_refusal = False
        self._usage: Usage | None = None
        self._tokens: list[Token] = []
        self._calls: dict[int, dict[str, Any]] = {}
        self._told = Piece()

    @classmethod
    def whole(cls, document: Json) -> Self:
        choice = document["choices"][0]
        calls = [call | {"index": index} for index, call in enumerate(choice["message"].get("tool_calls") or ())]
        completion = cls()
        delta, finish = choice["message"] | {"tool_calls": calls}, choice.get("finish_reason") or "stop"
        completion.add({**document, "choices": [choice | {"delta": delta, "finish_reason": finish}]})
        return completion

    @property
    def is_finished(self) -> bool:
        return self._finish not in ("", "error", "abort", "insufficient_system_resource")

    def add(self, chunk: Json) -> Piece:
        self.model = chunk.get("model") or self.model
        self.fingerprint = chunk.get("system_fingerprint") or self.fingerprint
        self._usage = _usage(chunk.get("usage")) or self._usage
        choice = (chunk.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        self._finish = str(choice.get("finish_reason") or self._finish)
        self._is_refusal |= bool(delta.get("refusal"))
        self._content += _text(delta.get("content") or delta.get("refusal"))
        self._reasoning += (reasoning := _text(delta.get("reasoning_content") or delta.get("reasoning")))
        self._tokens += tokens_of(choice.get("logprobs") or chunk.get("completion_probabilities"))
        calls = tuple(map(self._add_call, delta.get("tool_calls") or ()))
        new = self._untold(_without_half_a_tag(self._content))
        return Piece(new.text, reasoning + new.reasoning, calls)

    def rest(self) -> Piece:
        """What was held back, in case it began a tag."""
        return self._untold(self._content)

    def reply(self) -> Reply:
        text, reasoning = split_reasoning(self._content)
        usual: Literal["tool_calls", "stop"] = "tool_calls" if self._calls else "stop"
        return Reply(
            text,
            self._usage,
            finish="refusal" if self._is_refusal else _FINISHES.get(self._finish, usual),
            reasoning=self._reasoning + reasoning,
            tokens=tuple(self._tokens),
            tool_calls=tuple(self._calls.values()),
        )

    def _untold(self, content: str) -> Piece:
        """Reasoning whose block the template opened looks like an answer until it ends, and is passed on as one."""
        text, reasoning = split_reasoning(content) if content.lstrip().startswith(_OPEN) else (content, "")
        told, self._told = self._told, Piece(text, reasoning)
        return Piece(text[len(told.text) :], reasoning[len(told.reasoning) :])

    def _add_call(self, part: Json) -> Json:
        index = part.get("index")
        if index is None:
            index = max(len(self._calls) - (not part.get("id")), 0)
        call = self._calls.setdefault(index, {"id": "", "type": "function", "function": {"name": "", "arguments": ""}})
        function = part.get("function") or {}
        call["id"] = part.get("id") or call["id"]
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += function.get("arguments") or ""
        return {**part, "index": index}


def tokens_of(logprobs: Any) -> list[Token]:
    """From the chat shape, or from the parallel lists of the older one. Any other is as good as none."""
    try:
        if isinstance(logprobs, Mapping) and "token_logprobs" in logprobs:
            rivals = logprobs.get("top_logprobs") or [None] * len(logprobs["tokens"])
            places = zip(logprobs["tokens"], logprobs["token_logprobs"], rivals, strict=True)
            return [_token(text, logprob, (others or {}).items()) for text, logprob, others in places]
        places = logprobs["content"] if isinstance(logprobs, Mapping) else logprobs
        return [
            _token(*_scored(at), map(_scored, at.get("top_logprobs") or at.get("top_probs") or ())) for at in places
        ]
    except (AttributeError, LookupError, TypeError, ValueError):
        return []


def _scored(entry: Json) -> tuple[str, Any]:
    """llama-server can give probabilities in place of their logarithms."""
    return entry["token"], entry["logprob"] if "logprob" in entry else math.log(entry["prob"] or math.ulp(0))


def _token(text: str, logprob: Any, rivals: Iterable[tuple[str, Any]]) -> Token:
    known = [(str(rival), float(score)) for rival, score in rivals if score is not None and math.isfinite(score)]
    if not math.isfinite(logprob):
        raise ValueError(logprob)
    return Token(str(text), float(logprob), tuple(sorted(known, key=lambda rival: -rival[1])))


def _usage(counts: Any) -> Usage | None:
    if not isinstance(counts, Mapping):
        return None
    read, written, total = (counts.get(f"{name}_tokens") for name in ("prompt", "completion", "total"))
    if not (isinstance(read, int) and isinstance(written, int)):
        return None
    # Some servers count reasoning only in the total.
    return Usage(read, max(written, total - read) if isinstance(total, int) else written)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _without_half_a_tag(content: str) -> str:
    start = content.lstrip()
    if _OPEN.startswith(start):
        return ""
    if start.startswith(_OPEN) and _CLOSE not in content:
        return next(
            (content.removesuffix(_CLOSE[:n]) for n in range(1, len(_CLOSE)) if content.endswith(_CLOSE[:n])), content
        )
    return content
