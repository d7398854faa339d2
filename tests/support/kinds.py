"""Agents without a router, and a server that can break the protocol."""

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest

from hmas.harness.agents.model import AgentError
from hmas.harness.agents.roster import AgentSpec
from hmas.harness.agents.settings import AgentSettings
from hmas.harness.plugins import registered

from support.models import ChatServer


def agent_of(kind, *, key_variable=None, is_personal=True, folder=Path(), **settings):
    spec = AgentSpec("a", AgentSettings(kind=kind, **{"model": "m"} | settings), folder, key_variable, is_personal)
    return registered("agent_kinds")[kind].load()(spec)


def failure(call, *arguments):
    """Of a plain call, or of a stream that is read to its end."""
    with pytest.raises(AgentError) as caught:
        list(call(*arguments))
    return caught.value


def events(*documents):
    named = (f"event: {each['type']}\n" if "type" in each else "" for each in documents)
    return "".join(f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, documents, strict=True))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


class RawServer(ChatServer):
    """Sends `answer` as it is, after the head of a 200. With `then`, it repeats that until the client has `left`."""

    def __init__(self, answer, *, content_type="text/event-stream", head="", then=""):
        self.head, self.then, self.left = f"Content-Type: {content_type}\r\n{head}", then, threading.Event()
        super().__init__(answer)
        self.RequestHandlerClass = _RawHandler


class _RawHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(request := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with contextlib.suppress(ConnectionError):
            self.wfile.write(f"HTTP/1.0 200 OK\r\n{server.head}\r\n{server.answer(request)}".encode())
            while server.then and not server.left.wait(0.02):
                self.wfile.write(server.then.encode())
        server.left.set()
