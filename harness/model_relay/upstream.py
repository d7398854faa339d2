"""One request of an agent's, screened, sent to the configured model and metered."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from hmas.harness.agents.kinds.endpoint import Body, Endpoint
from hmas.harness.agents.kinds.failures import Complaint, Malformed
from hmas.harness.agents.kinds.openai import COSTLY_OPTIONS
from hmas.harness.agents.kinds.quirks import refuses
from hmas.harness.agents.meter import Call
from hmas.harness.agents.model import AgentError, Json, Reply, TimedOut, Usage
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.agents.turn import note_usage
from hmas.harness.model_relay.wire import Heard, Wire, picked
from hmas.harness.process import INTERRUPTION
from hmas.harness.redaction import MASK
from hmas.harness.text import MEGABYTE, shortened

BODY_LIMIT = 16 * MEGABYTE

# What a server adds to the bytes that it is sent: its template, and its words about tools.
_FRAMING = 2048
_KEPT_OF_A_TEXT = 2000
_NOT_FOR_OPTIONS = COSTLY_OPTIONS | {"system", "tools", "stream", "stream_options"}


@dataclass(frozen=True)
class Passed:
    """A reply, in the form that the agent asked for."""

    text: str
    content_type: str
    was_cut: bool


class Upstream:
    """Any thread may use it."""

    def __init__(self, router: Router, model: AgentSpec, wire: Wire) -> None:
        self._router, self._model, self._wire = router, model, wire
        self._endpoint = Endpoint(model, wire.provider, self._mend)
        chosen = model.settings.max_tokens_field
        usual = wire.cap_fields[-1 if self._endpoint.is_providers_own else 0]
        self._cap_field = chosen if chosen and chosen in wire.cap_fields else usual

    def pass_on(self, request: Json, headers: Mapping[str, str]) -> Passed:
        try:
            body, cap = self._body(request)
            size = len(json.dumps(body, ensure_ascii=False, allow_nan=False, default=str).encode(errors="replace"))
            call = Call(self._model.name, transcript={"request": self._gist(body)})
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            raise Malformed(f"The body is not a request to {self._wire.provider.path}.") from None
        with self._router.engaged(self._model, None, call, Usage(size + _FRAMING, cap)):
            heard = self._heard(body, headers)
            with self._endpoint.reading():
                if (reply := self._wire.read(heard)) is None:
                    raise self._endpoint.cut_short()
                self._note(reply, call, cap)
                text = self._as_stream(heard) if request.get("stream") else self._as_document(heard)
        content_type = "text/event-stream" if request.get("stream") else "application/json"
        return Passed(self._without_key(text), content_type, reply.finish == "length")

    def _body(self, request: Json) -> tuple[Body, int]:
        wire, settings = self._wire, self._model.settings
        asked = [request.get(field) for field in wire.cap_fields]
        cap = min([settings.max_tokens, *(each for each in asked if type(each) is int and each > 0)])
        screened = wire.screened(request, cap, self._router.redactor.text)
        options = picked(settings.options, settings.options.keys() - _NOT_FOR_OPTIONS) if wire.takes_options else {}
        return options | screened | {"model": self._model.model, self._cap_field: cap}, cap

    def _heard(self, body: Body, headers: Mapping[str, str]) -> Heard:
        try:
            return self._endpoint.heard_out(body, headers=headers, limit=BODY_LIMIT)
        except TimedOut:
            if (interruption := INTERRUPTION.get()) and interruption.is_set():
                raise AgentError("it was cut off, since the agent that asked had ended") from None
            raise

    def _mend(self, body: Body, complaint: Complaint) -> Body | None:
        old, new = self._wire.cap_fields[0], self._wire.cap_fields[-1]
        if old == new or old not in body or self._model.settings.max_tokens_field or not refuses(complaint, old):
            return None
        self._cap_field = new
        return {new if field == old else field: value for field, value in body.items()}

    def _gist(self, body: Body) -> Json:
        """Each request repeats the conversation, so only its newest part is kept."""
        said = body[self._wire.conversation]
        sampling = picked(body, ("temperature", "top_p", "seed", "reasoning", "reasoning_effort", "thinking"))
        return {
            "path": self._wire.provider.path,
            "sampling": self._excerpt(sampling),
            "newest": self._excerpt(said[-1:] if isinstance(said, list) else said),
        }

    def _note(self, reply: Reply, call: Call, cap: int) -> None:
        call.build = self._without_key(reply.build) or self._model.model
        said = {"text": self._excerpt(reply.text), "tool_calls": self._excerpt(reply.tool_calls)}
        call.transcript["reply"] = said | {"finish": reply.finish}
        note_usage(call, reply.usage, cap)

    def _excerpt(self, said: object) -> str:
        text = said if isinstance(said, str) else json.dumps(said, default=str)
        return shortened(self._router.redactor.text(self._without_key(text)), _KEPT_OF_A_TEXT)

    def _as_stream(self, heard: Heard) -> str:
        events = heard if isinstance(heard, list) else self._wire.events(heard)
        return "".join(map(_framed, events)) + self._wire.end_of_stream

    def _as_document(self, heard: Heard) -> str:
        if isinstance(heard, list):
            raise AgentError(f"{self._endpoint.url} streamed a reply that was asked for whole.")
        return json.dumps(heard)

    def _without_key(self, text: str) -> str:
        key = self._model.key or ""
        # A local server is often given a word for a key, such as EMPTY, and hiding that would mangle the model's code.
        is_placeholder = len(key) < 6 or (key.isalpha() and len(key) < 12)
        return text if is_placeholder else text.replace(json.dumps(key)[1:-1], MASK).replace(key, MASK)


def _framed(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
