"""The relay's HTTP server, on a Unix socket or on loopback."""

import contextlib
import hmac
import socket
import socketserver
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from hmas.harness.agents.kinds.failures import Malformed
from hmas.harness.agents.model import AgentError, TooLong
from hmas.harness.model_relay.relay import Relay, Response
from hmas.harness.model_relay.upstream import BODY_LIMIT
from hmas.harness.text import MEGABYTE

_AT_ONCE = 16
_LONGEST_SILENCE = 60.0
_POLL = 0.05


@contextlib.contextmanager
def behind_socket(relay: Relay, path: Path) -> Iterator[None]:
    """Whoever can open `path` may call. By the end, every call has been settled."""
    with _Server(relay, socket.AF_UNIX, str(path), key=None).serving():
        yield


@contextlib.contextmanager
def on_loopback(relay: Relay, *, key: str) -> Iterator[int]:
    """Yields the port. Any user of the machine can reach that, so a request must bring `key`."""
    server = _Server(relay, socket.AF_INET, ("127.0.0.1", 0), key=key)
    with server.serving():
        yield server.socket.getsockname()[1]


class _Server(socketserver.ThreadingTCPServer):
    request_queue_size = 128

    def __init__(self, relay: Relay, family: socket.AddressFamily, address: Any, *, key: str | None) -> None:
        self.relay, self.key, self.address_family = relay, key, family
        self._open: set[socket.socket] = set()
        super().__init__(address, _Handler)

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        threading.Thread(target=self.serve_forever, args=(_POLL,), daemon=True).start()
        try:
            yield
        finally:
            self.relay.is_over.set()
            self.shutdown()
            for connection in self._open.copy():
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self.server_close()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Further connections wait their turn: each costs a thread and a body, outside the sandbox's limits."""
        while len(self._open) >= _AT_ONCE:
            if self.relay.is_over.wait(_POLL):
                return False
        self._open.add(request)
        return True

    def shutdown_request(self, request: Any) -> None:
        super().shutdown_request(request)
        self._open.discard(request)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    timeout = _LONGEST_SILENCE

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            self.handle_one_request()

    def do_POST(self) -> None:
        response = self._response()
        data = response.text.encode(errors="replace")
        self.send_response(response.status)
        for name, value in {**response.headers, "Content-Length": str(len(data)), "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _response(self) -> Response:
        # Read first: to close a connection with unread bytes resets it, and the client may never see why.
        relay, body = self.server.relay, self._body()
        if not self._has_key():
            return Response.refusal(401, "Send the key that is in OPENAI_API_KEY and ANTHROPIC_API_KEY.")
        if isinstance(body, AgentError):
            return relay.refuse(body)
        return relay.respond(self.command, self.path, body, betas=self.headers.get("anthropic-beta", ""))

    def _body(self) -> bytes | AgentError:
        try:
            if "Transfer-Encoding" in self.headers:
                return self._chunks()
            return self._bytes(int(self.headers.get("Content-Length", 0)), BODY_LIMIT)
        except TooLong as error:
            return error
        except ValueError:
            return Malformed("The length of the request cannot be read.")

    def _has_key(self) -> bool:
        given = (self.headers.get("Authorization", "").removeprefix("Bearer "), self.headers.get("x-api-key", ""))
        key = self.server.key
        return key is None or any(hmac.compare_digest(each.encode(), key.encode()) for each in given)

    def _chunks(self) -> bytes:
        body = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            body += self._bytes(size, BODY_LIMIT - len(body))
            self.rfile.readline(2)
        self.rfile.readline(2)
        return bytes(body)

    def _bytes(self, size: int, room: int) -> bytes:
        if size < 0:
            raise ValueError(size)
        if size > room:
            raise TooLong(f"The request is over the relay's limit of {BODY_LIMIT / MEGABYTE:g} MB.")
        return self.rfile.read(size)
