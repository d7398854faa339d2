"""Anthropic's Messages API."""

from collections.abc import Generator, Mapping
from dataclasses import replace

from hmas.harness.agents.kinds.anthropic_reply import Blocks
from hmas.harness.agents.kinds.anthropic_request import translated
from hmas.harness.agents.kinds.endpoint import ANTHROPIC, Body, Endpoint
from hmas.harness.agents.kinds.quirks import Quirks
from hmas.harness.agents.model import Json, Piece, Reply, Request
from hmas.harness.agents.roster import AgentSpec

_RESERVED = {"model", "max_tokens", "messages", "system", "tools", "stream"}


class AnthropicAgent:
    def __init__(self, spec: AgentSpec) -> None:
        self._spec = spec
        self._quirks = Quirks(("temperature", "top_p"))
        self._endpoint = Endpoint(spec, ANTHROPIC, self._quirks.mend)

    def reply(self, request: Request) -> Reply:
        return self._whole(self._endpoint.post(self._body(request)), request)

    def _whole(self, document: Json, request: Request) -> Reply:
        with self._endpoint.reading():
            return self._reply(Blocks.whole(document), request)

    def stream(self, request: Request) -> Generator[Piece | Reply, None, None]:
        blocks = Blocks()
        with self._endpoint.events(self._body(request)) as events:
            if isinstance(events, Mapping):
                yield self._whole(events, request)
                return
            for event in events:
                with self._endpoint.reading():
                    piece = blocks.add(event)
                if piece != Piece():
                    yield piece
            if not blocks.is_finished:
                raise self._endpoint.cut_short()
        yield self._reply(blocks, request)

    def _body(self, request: Request) -> Body:
        settings = self._spec.settings
        body = {field: value for field, value in settings.options.items() if field not in _RESERVED}
        body |= {"model": self._spec.model, "max_tokens": request.max_tokens or settings.max_tokens}
        return self._quirks.without_refused(translated(request, body))

    def _reply(self, blocks: Blocks, request: Request) -> Reply:
        return replace(blocks.reply(), build=self._quirks.build(request, blocks.model or self._spec.model))
