"""Clients that leave, and a server that is stopped."""

import contextlib
import json
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import httpx
import openai
import pytest

from hmas.harness.errors import InputError
from hmas.harness.serving import server
from hmas.harness.serving.leaving import LeavableRouter

from support import HMAS
from support.models import configure


class Trickle(BaseHTTPRequestHandler):
    """It sends `at_once` pieces, waits for `go_on`, and then writes until the connection is closed."""

    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["Content-Length"])))
        piece = b'data: {"choices": [{"index": 0, "delta": {"content": "la"}}]}\n\n'
        with contextlib.suppress(ConnectionError):
            self.wfile.write(
                b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + piece * self.server.at_once
            )
            self.server.go_on.wait()
            while not self.server.was_cut.wait(0.02):
                self.wfile.write(piece)
        self.server.was_cut.set()


def trickling(site, *, at_once):
    backend = site.backend
    backend.RequestHandlerClass, backend.at_once = Trickle, at_once
    backend.go_on, backend.was_cut = threading.Event(), threading.Event()
    site.stack.callback(lambda: (backend.go_on.set(), backend.was_cut.set()))
    return backend


def sent(site, **fields):
    connection = HTTPConnection(urlsplit(site.url).netloc)
    connection.request(
        "POST", "/v1/chat/completions", json.dumps(site.body(**fields)), {"Content-Type": "application/json"}
    )
    return contextlib.closing(connection)


def assert_abandoned(site):
    (call,) = site.eventually(lambda: site.rows("calls"))
    reservation, settlement = site.rows("charges")
    assert (call["status"], call["estimated"], settlement["settles"]) == ("abandoned", 1, reservation["id"])
    assert call["cost"] == pytest.approx(reservation["nanos"] / 1e9)


@pytest.mark.parametrize("at_once", [0, 1])
def test_m12_a_stream_is_settled_when_its_client_leaves_though_the_backend_is_silent(site, at_once):
    backend = trickling(site.serve(""), at_once=at_once)
    with sent(site, stream=True) as connection:
        site.eventually(lambda: backend.requests)
        if at_once:
            with connection.getresponse() as response:
                assert any(b'"la"' in line for line in response)
    assert_abandoned(site)
    backend.go_on.set()
    assert backend.was_cut.wait(60)
    assert site.told == []


def test_a_plain_call_is_heard_out_when_its_client_leaves_and_is_not_escalated(site, monkeypatch):
    has_left, call_no_more = threading.Event(), LeavableRouter.call_no_more
    monkeypatch.setattr(LeavableRouter, "call_no_more", lambda router: (call_no_more(router), has_left.set()))
    empty, above = site.upstream(lambda _: (has_left.wait(60), "")[1]), site.upstream("Hi")
    site.serve(agents={"a": empty.agent(), "b": above.agent()}, seats={"judge": ["a", "b"]})
    with sent(site):
        site.eventually(lambda: empty.requests)
    site.eventually(lambda: site.rows("calls"))
    site.stop()
    assert [(row["status"], row["input_tokens"]) for row in site.rows("calls")] == [("invalid", 10)]
    assert above.requests == []


def test_a_stop_settles_the_calls_that_outlast_the_grace(site, monkeypatch):
    monkeypatch.setattr(server, "GRACE", 0)
    trickling(site.serve(""), at_once=1)
    stream = site.ask(stream=True)
    site.stop()
    assert_abandoned(site)
    with pytest.raises(openai.APIError, match="shutting down"):
        list(stream)


@contextlib.contextmanager
def command(project):
    with subprocess.Popen([HMAS, "serve", "--port", "0", "--json"], cwd=project.root, stdout=-1, stderr=-1) as process:
        try:
            yield process, json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()


def refuses_connections(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) != 0


@pytest.mark.slow
def test_sigterm_lets_a_call_finish_and_is_no_failure(site):
    may_answer = threading.Event()
    backend = site.upstream(lambda _: (may_answer.wait(60), "Hi")[1])
    configure(site.project, agents={"judge": backend.agent()})
    with command(site.project) as (process, url), ThreadPoolExecutor() as pool:
        reply = pool.submit(httpx.post, f"{url}/chat/completions", json=site.body(), trust_env=False, timeout=60)
        site.eventually(lambda: backend.requests)
        process.terminate()
        site.eventually(lambda: refuses_connections(url))
        may_answer.set()
        assert (reply.result().status_code, process.communicate(), process.returncode) == (200, (b"", b""), 0)
    assert [row["status"] for row in site.rows("calls")] == ["ok"]
    assert "hmas.serve" not in site.project.hmas("health").stdout


@pytest.mark.slow
def test_health_tells_of_a_server_that_was_killed_until_one_ends_in_good_order(project):
    with command(project):
        pass
    assert "hmas.serve started" in project.hmas("health").stdout
    with command(project) as (process, _):
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 0)
    assert "Component hmas.serve" not in project.hmas("health").stdout


def test_it_does_not_start_where_it_should_not(site):
    taken = urlsplit(site.serve("Hi").url).port
    for advice, arguments in {
        "HMAS_SERVE_TOKEN": {"host": "0.0.0.0", "port": taken},
        "is in use": {"port": taken},
        "of kind openai": {"warm": ["paid"]},
        "no agent 'pad'": {"warm": ["pad"]},
    }.items():
        with pytest.raises(InputError, match=advice):
            server.serving(site.router, tell=print, **{"host": "127.0.0.1", "port": 0} | arguments).__enter__()
    assert len(site.rows("beats")) == 1
