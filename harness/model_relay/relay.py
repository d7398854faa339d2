"""What one agent's requests are answered with, and how its calls went."""

import contextvars
import json
import math
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from hmas.harness.agents.kinds.failures import Malformed
from hmas.harness.agents.model import AgentError, Json, OverBudget, TimedOut, TooLong, Unsupported
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.router import Router
from hmas.harness.errors import ConfigError
from hmas.harness.model_relay.chat import CHAT
from hmas.harness.model_relay.messages import MESSAGES, harmless_betas
from hmas.harness.model_relay.responses import RESPONSES
from hmas.harness.model_relay.upstream import Upstream
from hmas.harness.process import INTERRUPTION

_WIRES = {"/chat/completions": CHAT, "/responses": RESPONSES, "/messages": MESSAGES}
_BYTES_IN_A_TOKEN = 4


@dataclass(frozen=True)
class Response:
    status: int
    text: str
    headers: Mapping[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})

    @classmethod
    def refusal(cls, status: int, message: str, *, code: str | None = None, wait: float | None = None) -> "Response":
        """In a shape that the clients of both providers read."""
        error = {"type": "invalid_request_error" if status < 500 else "api_error", "code": code, "message": message}
        headers = {"Content-Type": "application/json"} | ({} if wait is None else {"Retry-After": str(math.ceil(wait))})
        return cls(status, json.dumps({"type": "error", "error": error}), headers)


def model_behind(router: Router, spec: AgentSpec) -> AgentSpec | None:
    """The agent that `spec.settings.relay` names. Raises a ConfigError if it cannot be relayed to."""
    if (name := spec.settings.relay) is None:
        return None
    if name not in router.roster or router.roster[name].settings.kind not in ("openai", "anthropic"):
        raise ConfigError(
            f"agents.{spec.name}.relay: there is no agent {name!r} of kind openai or anthropic. Name one that is."
        )
    model = router.roster[name]
    _ = model.prices
    return model


def blames_the_request(error: AgentError) -> bool:
    return isinstance(error, Malformed | Unsupported)


class Relay:
    """For one run of one agent. Any thread may use it."""

    def __init__(self, router: Router, model: AgentSpec) -> None:
        self.model = model
        self.answered = 0
        self.was_cut = False
        """The latest reply stopped at the cap."""
        self.failure: AgentError | None = None
        """Of the latest call, unless that was answered."""
        self.fatal: Exception | None = None
        """Why the agent must be stopped: a spent budget, or a fault of ours."""
        self.is_over = threading.Event()
        """Once it is set, calls under way are cut off, and no more are made."""
        self._noting = threading.Lock()
        self._upstreams = {
            path: Upstream(router, model, wire)
            for path, wire in _WIRES.items()
            if wire.provider.package == model.settings.kind
        }

    def respond(self, method: str, target: str, body: bytes, *, betas: str = "") -> Response:
        """Nothing of the target goes on: it only picks one of the APIs. Clients differ on whether they add /v1."""
        path = re.sub(r"^(/+v1)*/*", "/", target.partition("?")[0].rstrip("/"))
        if method == "POST" and path in _WIRES:
            return self._call(path, body, betas)
        if method == "POST" and path in ("/messages/count_tokens", "/responses/input_tokens"):
            return Response(200, json.dumps({"input_tokens": len(body) // _BYTES_IN_A_TOKEN + 1}))
        if method == "GET" and path == "/models":
            listed = {"id": self.model.model, "object": "model", "type": "model"}
            return Response(200, json.dumps({"object": "list", "data": [listed], "has_more": False}))
        return Response.refusal(404, f"The relay passes on only {self._paths}.")

    def refuse(self, error: AgentError) -> Response:
        with self._noting:
            if not self.is_over.is_set():
                self.failure = error
        if blames_the_request(error):
            return Response.refusal(400, str(error), code="context_length_exceeded" if type(error) is TooLong else None)
        # The server's own words stay outside: they can name the account, or part of its key.
        if isinstance(error, TimedOut):
            return Response.refusal(504, "The model did not finish in time.")
        if error.transient or error.may_be_billed:
            return Response.refusal(503, "The model's server failed.", wait=error.retry_after)
        return Response.refusal(400, "The model's server refuses the relay's calls.")

    @property
    def _paths(self) -> str:
        return " and ".join(f"POST /v1{path}" for path in self._upstreams)

    def _call(self, path: str, body: bytes, betas: str) -> Response:
        if self.is_over.is_set():
            return Response.refusal(400, "The attempt is over.")
        context = contextvars.copy_context()
        context.run(INTERRUPTION.set, self.is_over)
        try:
            passed = context.run(self._upstream(path).pass_on, _parsed(body), harmless_betas(betas))
        except Exception as error:
            if isinstance(error, AgentError) and not isinstance(error, OverBudget):
                return self.refuse(error)
            self.fatal = self.fatal or error
            return Response.refusal(400, "The attempt is over.")
        with self._noting:
            self.answered += 1
            self.failure, self.was_cut = None, passed.was_cut
        return Response(200, passed.text, {"Content-Type": passed.content_type})

    def _upstream(self, path: str) -> Upstream:
        if path not in self._upstreams:
            kind = self.model.settings.kind
            raise Malformed(f"agents.{self.model.name} is of kind {kind}, so the relay passes on only {self._paths}.")
        return self._upstreams[path]


def _parsed(body: bytes) -> Json:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise Malformed("The body is not a JSON object. Send it uncompressed.")
    return request
