"""OpenAI, or any server of its Chat Completions protocol."""

from collections.abc import Generator, Mapping
from dataclasses import replace

from hmas.harness.agents.kinds.completion import Completion
from hmas.harness.agents.kinds.endpoint import OPENAI, Body, Endpoint
from hmas.harness.agents.kinds.failures import Complaint
from hmas.harness.agents.kinds.quirks import Quirks, refuses
from hmas.harness.agents.model import Json, Message, Piece, Reply, Request
from hmas.harness.agents.roster import AgentSpec

_OTHER_CAP = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
# With any of these, `options` could spend more than was reserved. `n_predict` and `n_cmpl` are llama.cpp's.
COSTLY_OPTIONS = {*_OTHER_CAP, "n_predict", "n", "n_cmpl", "best_of"}
_RESERVED = COSTLY_OPTIONS | {"model", "messages", "tools", "stream", "stream_options"}


class OpenAiAgent:
    def __init__(self, spec: AgentSpec) -> None:
        self._spec = spec
        self._endpoint = Endpoint(spec, OPENAI, self._mend)
        self._quirks = Quirks(("temperature", "top_p", "stop", "logprobs", "top_logprobs", "stream_options"))
        # Other servers all know the old name, and some accept the new one and ignore it.
        usual = "max_completion_tokens" if self._endpoint.is_providers_own else "max_tokens"
        self._first_cap = self._cap = spec.settings.max_tokens_field or usual

    def reply(self, request: Request) -> Reply:
        return self._whole(self._endpoint.post(self._body(request)), request)

    def _whole(self, document: Json, request: Request) -> Reply:
        with self._endpoint.reading():
            completion = Completion.whole(document)
        if not completion.is_finished:
            raise self._endpoint.cut_short()
        return self._reply(completion, request)

    def stream(self, request: Request) -> Generator[Piece | Reply, None, None]:
        completion = Completion()
        with self._endpoint.events(self._body(request, stream_options={"include_usage": True})) as chunks:
            if isinstance(chunks, Mapping):
                yield self._whole(chunks, request)
                return
            for chunk in chunks:
                with self._endpoint.reading():
                    piece = completion.add(chunk)
                if piece != Piece():
                    yield piece
            if not completion.is_finished:
                raise self._endpoint.cut_short()
        if (piece := completion.rest()) != Piece():
            yield piece
        yield self._reply(completion, request)

    def _body(self, request: Request, **more: object) -> Body:
        options = {**self._spec.settings.options, **request.options}
        asked = {
            "model": self._spec.model,
            "messages": [_written(message) for message in request.messages],
            self._cap: request.max_tokens or self._spec.settings.max_tokens,
            "temperature": request.temperature,
            "stop": list(request.stop) or None,
            "logprobs": bool(request.logprobs) or None,
            "top_logprobs": request.logprobs or None,
            "tools": list(request.tools) or None,
        }
        body = {field: value for field, value in options.items() if field not in _RESERVED}
        body |= {field: value for field, value in asked.items() if value is not None}
        return self._quirks.without_refused(body | more)

    def _mend(self, body: Body, complaint: Complaint) -> Body | None:
        first = self._first_cap
        if first in body and not self._spec.settings.max_tokens_field and refuses(complaint, first):
            self._cap = _OTHER_CAP[first]
            return {self._cap if field == first else field: value for field, value in body.items()}
        return self._quirks.mend(body, complaint)

    def _reply(self, completion: Completion, request: Request) -> Reply:
        build = self._quirks.build(request, completion.model or self._spec.model, completion.fingerprint)
        return replace(completion.reply(), build=build)


def _written(message: Message) -> Body:
    rest = {"tool_calls": list(message.tool_calls), "tool_call_id": message.tool_call_id}
    return {"role": message.role, "content": message.content} | {key: value for key, value in rest.items() if value}
