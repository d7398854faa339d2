"""One agent's server, reached through its provider's own client."""

import contextlib
import importlib
import json
import os
import re
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from hmas.harness.agents.kinds.deadline import Deadline
from hmas.harness.agents.kinds.failures import Complaint, error_in_reply, error_of_status, quoted
from hmas.harness.agents.model import AgentError, Json, TimedOut
from hmas.harness.agents.roster import AgentSpec, is_loopback
from hmas.harness.extras import require_extra
from hmas.harness.text import MEGABYTE

# The clients add headers from the environment and from files. Only these leave, and then the agent's own key.
_HARMLESS_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
_HARMLESS_HEADERS |= {"anthropic-version"}
_MENDABLE = (400, 403, 422)
_LONGEST_CONNECT = 10.0
_LONGEST_READ = 86400.0
_DEADLINE: ContextVar[Deadline] = ContextVar("deadline")
_OWN_HEADERS: ContextVar[Mapping[str, str]] = ContextVar("own_headers")

Body = dict[str, Any]
Mend = Callable[[Body, Complaint], Body | None]
"""Given a request that was refused as malformed, another way to write it, if there is one."""


@dataclass(frozen=True)
class Provider:
    package: str
    client: str
    url: str
    path: str
    key_variable: str


OPENAI = Provider("openai", "OpenAI", "https://api.openai.com/v1", "/chat/completions", "OPENAI_API_KEY")
ANTHROPIC = Provider("anthropic", "Anthropic", "https://api.anthropic.com", "/v1/messages", "ANTHROPIC_API_KEY")


class Endpoint:
    def __init__(self, spec: AgentSpec, provider: Provider, mend: Mend) -> None:
        self._spec, self._provider, self._mend = spec, provider, mend
        self.url = (spec.settings.base_url or provider.url).rstrip("/")
        if provider.path.startswith("/v1/"):  # Written as for the openai kind, the address would get a second /v1.
            self.url = self.url.removesuffix("/v1")
        self.is_providers_own = f"{self.url}/".startswith(f"https://{urlsplit(provider.url).hostname}/")
        self._key = self._checked_key()
        self._sdk = require_extra(provider.package, extra="models", needed_by=f"The {provider.package} kind of agent")
        try:
            self._client = self._new_client()
        except Exception as error:
            advice = "Check base_url, and the variables for proxies and certificates."
            raise AgentError(
                f"{self.url} cannot be called: {self._quoted(error)} {advice}", may_be_billed=False
            ) from None

    def post(self, body: Body) -> Json:
        with self._call() as deadline:
            return self._checked(self._send(body, deadline))

    def heard_out(self, body: Body, *, headers: Mapping[str, str], limit: int) -> Json | list[Json]:
        """As `post`, for a reply of at most `limit` bytes. Or all its events, from a server that streams unasked."""
        with self._call(headers) as deadline:
            stream = self._send(body, deadline, stream=True, stream_cls=self._sdk.Stream[object])
            with contextlib.closing(stream):
                data = bytearray()
                for part in stream.response.iter_bytes():
                    data += part
                    if len(data) > limit:
                        raise AgentError(f"{self.url} sent a reply of more than {limit / MEGABYTE:g} MB.")
            if deadline.has_passed:
                raise self.cut_short()
            if data.lstrip().startswith(b"{"):
                return self._checked(json.loads(data))
            return [self._checked(json.loads(line)) for line in re.findall(rb"(?m)^data: *(\{.*)", data)]

    @contextlib.contextmanager
    def events(self, body: Body) -> Iterator[Iterator[Json] | Json]:
        """Or the whole reply, from a server that does not stream. The connection is closed on the way out."""
        with self._call() as deadline:
            stream = self._send(body | {"stream": True}, deadline, stream=True, stream_cls=self._sdk.Stream[object])
            with contextlib.closing(stream):
                if re.match("text/html|application/json", stream.response.headers.get("content-type", "")):
                    yield self._checked(json.loads(stream.response.read()))
                else:
                    yield map(self._checked, stream)

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that takes a reply apart."""
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self._not_the_protocol() from None

    def cut_short(self) -> AgentError:
        return AgentError(f"{self.url} stopped before the reply was finished.", transient=True)

    def _checked_key(self) -> str | None:
        key, variable = self._spec.key, self._spec.key_variable or self._provider.key_variable
        if key is None and self.is_providers_own:
            raise AgentError(f"{self.url} needs a key. Set {variable}.", may_be_billed=False)
        if key and not re.fullmatch(r"[ -~]+", key):
            raise AgentError(f"{variable} has a line break or another character that no key has.", may_be_billed=False)
        return key

    def _new_client(self) -> Any:
        # httpx or httpx2, whichever this release of the client is built on.
        library = importlib.import_module(type(self._sdk.DEFAULT_CONNECTION_LIMITS).__module__.partition(".")[0])
        # A connection to each call, so that its deadline can cut it, and a stale one is never taken for a charge.
        limits = library.Limits(max_connections=None, max_keepalive_connections=0)
        # Loading the certificates takes longer than many calls, and plain HTTP needs none.
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if self.url.startswith("http://") else True
        http = library.Client(
            follow_redirects=False,
            limits=limits,
            # Given a transport, it takes no proxy from the environment.
            transport=library.HTTPTransport(limits=limits, verify=verify) if is_loopback(self.url) else None,
            event_hooks={"request": [self._before_sending]},
        )
        seconds = min(self._spec.settings.timeout, _LONGEST_READ)
        return getattr(self._sdk, self._provider.client)(
            api_key=self._key or "none",  # Without one, a client looks for its own.
            base_url=self.url,
            max_retries=0,
            timeout=self._sdk.Timeout(seconds, connect=min(seconds, _LONGEST_CONNECT)),
            http_client=http,
        )

    def _before_sending(self, request: Any) -> None:
        for name in set(request.headers) - _HARMLESS_HEADERS:
            del request.headers[name]
        request.headers.update(_OWN_HEADERS.get())
        if self._key:
            request.headers.update(self._client.auth_headers)
        request.extensions["trace"] = _DEADLINE.get().trace

    def _send(self, body: Body, deadline: Deadline, **how: Any) -> Any:
        _DEADLINE.set(deadline)
        # Text from a file that is not UTF-8 can hold half a surrogate pair, and options from TOML a date.
        body = json.loads(json.dumps(body, ensure_ascii=False, default=str).encode(errors="replace"))
        while True:
            deadline.was_sent = False
            try:
                return self._client.post(self._provider.path, body=body, cast_to=object, **how)
            except self._sdk.APIStatusError as error:
                if error.status_code not in _MENDABLE or not (mended := self._mend(body, Complaint.read(error.body))):
                    raise
                body = mended

    @contextlib.contextmanager
    def _call(self, headers: Mapping[str, str] | None = None) -> Iterator[Deadline]:
        """No error keeps its cause, which may hold the key."""
        _OWN_HEADERS.set(headers or {})
        with Deadline(self._spec.settings.timeout) as deadline:
            try:
                yield deadline
            except Exception as error:
                raise self._explained(error, deadline) from None

    def _explained(self, error: Exception, deadline: Deadline) -> AgentError:
        if isinstance(error, self._sdk.APIStatusError) and error.status_code >= 300:
            return self._refusal(error.status_code, Complaint.read(error.body), error.response.headers)
        if not deadline.was_sent and isinstance(error, self._sdk.APIConnectionError):
            return self._unreachable(self._quoted(error.__cause__ or error))
        if not deadline.was_sent:
            return AgentError(f"Nothing was sent to {self.url}: {self._quoted(error)}", may_be_billed=False)
        if deadline.has_passed or isinstance(error, self._sdk.APITimeoutError):
            limit = f"{self._spec.settings.timeout:g} s. If it needs longer, raise agents.{self._spec.name}.timeout."
            # Not transient: to try again would multiply the wait that the user allowed, and the charge.
            return TimedOut(f"{self.url} did not finish within {limit}")
        if isinstance(error, AgentError):
            return error
        if isinstance(error, self._sdk.APIError) and error.body:
            return self._reported(error.body)
        if isinstance(error, ValueError):
            return self._not_the_protocol()
        return AgentError(f"{self.url} broke the connection: {self._quoted(error.__cause__ or error)}", transient=True)

    def _unreachable(self, cause: str) -> AgentError:
        message = f"{self.url} cannot be reached: {cause}"
        if "certificate" in cause.lower():
            return AgentError(f"{message} If you trust its issuer, name that in SSL_CERT_FILE.", may_be_billed=False)
        advice = "Check the network." if self.is_providers_own else "Start the server, or correct base_url."
        return AgentError(f"{message} {advice}", transient=True, may_be_billed=False)

    def _checked(self, document: object) -> Json:
        if not isinstance(document, dict):
            raise self._not_the_protocol()
        if document.get("error"):
            raise self._reported(document)
        return document

    def _reported(self, body: object) -> AgentError:
        complaint = Complaint.read(body)
        return error_in_reply(f"{self.url} reported an error: {self._quoted(complaint.message)}", complaint)

    def _not_the_protocol(self) -> AgentError:
        return AgentError(
            f"{self.url}{self._provider.path} answered with something that is not a model's reply. Check base_url."
        )

    def _refusal(self, status: int, complaint: Complaint, headers: Any) -> AgentError:
        is_page = complaint.message.lstrip().startswith("<")
        said = f": {self._quoted(complaint.message)}" if complaint.message.strip() and not is_page else "."
        message = " ".join(filter(None, (f"{self.url} answered {status}{said}", self._advice(status, headers))))
        return error_of_status(message, status, complaint, headers)

    def _advice(self, status: int, headers: Any) -> str:
        if status in (401, 403):
            return self._about_the_key()
        if status in (404, 405):
            path = self._provider.path
            return f"Check that it has the model {self._spec.model!r}, and that base_url is what comes before {path}."
        if status < 400:
            target = self._quoted(headers.get("location", "elsewhere"))
            return f"It redirects to {target} Redirects are not followed: correct base_url."
        return ""

    def _about_the_key(self) -> str:
        variable, usual = self._spec.key_variable, self._provider.key_variable
        if variable:
            return f"The key in {variable} was sent: check it." if self._key else f"No key was sent: set {variable}."
        withheld = f" ({usual} is not for this server)" if os.environ.get(usual) else ""
        if self._spec.is_personal:
            return f"No key was sent{withheld}. Name its variable in agents.{self._spec.name}.api_key_env."
        return (
            "No key was sent, since a repository cannot choose where a secret goes. "
            "In your personal file, give an agent this base_url and an api_key_env."
        )

    def _quoted(self, said: object) -> str:
        return quoted(str(said) or type(said).__name__, key=self._key)
