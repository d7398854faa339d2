"""What the openai and anthropic kinds share: keys, time limits, and the meaning of each failure."""

import email.utils
import socket
import sys
import time
import traceback

import pytest

from hmas.harness.agents.kinds.failures import retry_after
from hmas.harness.agents.model import Request, Unsupported
from hmas.harness.extras import MissingExtraError

from support.kinds import RawServer, agent_of, failure, free_port
from support.models import ChatServer

HELLO = Request.of("Hello", max_tokens=10)
KEY = "the-agents-own"
AMBIENT = {
    **dict.fromkeys(("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"), "ambient"),
    **dict.fromkeys(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"), "ambient"),
    **dict.fromkeys(("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"), "Authorization: ambient\nX-Own: ambient"),
}


@pytest.fixture(params=["openai", "anthropic"])
def kind(request, monkeypatch):
    monkeypatch.setenv("OWN", KEY)
    return request.param


def refusal(status, message="no", headers=None, **labels):
    return status, headers or {}, {"error": {"message": message, **labels}}


@pytest.mark.parametrize("variable", [None, "OWN"])
def test_only_the_agents_own_key_is_sent(kind, variable, monkeypatch):
    for name, value in AMBIENT.items():
        monkeypatch.setenv(name, value)
    with ChatServer(refusal(401)) as server:
        agent = agent_of(kind, base_url=server.url, key_variable=variable)
        failure(agent.reply, HELLO)
        failure(agent.stream, HELLO)
    assert len(server.headers) == 2
    for headers in server.headers:
        assert "ambient" not in str(headers)
        keys = [value for name, value in headers.items() if name.lower() in ("authorization", "x-api-key")]
        assert [key.removeprefix("Bearer ") for key in keys] == ([KEY] if variable else [])


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"key_variable": "OWN"}, "The key in OWN was sent"),
        ({"key_variable": "UNSET"}, "No key was sent: set UNSET"),
        ({}, "agents.a.api_key_env"),
        ({"is_personal": False}, "In your personal file"),
    ],
)
def test_a_401_says_what_was_sent(kind, settings, advice):
    with ChatServer(refusal(401)) as server:
        message = str(failure(agent_of(kind, base_url=server.url, **settings).reply, HELLO))
    assert advice in message
    assert str(server.server_port) in message


def test_an_error_holds_neither_the_key_nor_control_characters(kind):
    with ChatServer(refusal(401, f"\x1b]0;title\x07{KEY} is wrong")) as server:
        error = failure(agent_of(kind, base_url=server.url, key_variable="OWN").reply, HELLO)
    assert "[key] is wrong" in str(error)
    assert str(error).isprintable()
    assert KEY not in "".join(traceback.format_exception(error))


def test_a_missing_or_mangled_key_is_told_before_any_connection(kind, monkeypatch):
    error = failure(lambda: agent_of(kind))
    assert (f"Set {kind.upper()}_API_KEY" in str(error), error.may_be_billed) == (True, False)
    monkeypatch.setenv("OWN", "first\nsecond")
    assert "OWN has a line break" in str(failure(lambda: agent_of(kind, key_variable="OWN")))


def test_a_missing_client_names_the_extra(kind, monkeypatch):
    monkeypatch.setitem(sys.modules, kind, None)
    with pytest.raises(MissingExtraError, match="`models` extra"):
        agent_of(kind, key_variable="OWN")


def test_neither_a_redirect_nor_a_proxy_takes_a_call_elsewhere(kind, monkeypatch):
    with ChatServer("taken") as other, ChatServer((307, {"Location": other.url}, {})) as server:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        error = failure(agent_of(kind, base_url=server.url, key_variable="OWN").reply, HELLO)
    assert (len(server.requests), other.requests, error.transient) == (1, [], False)
    assert f"redirects to {other.url}" in str(error)


@pytest.mark.parametrize(
    ("answer", "transient", "may_be_billed"),
    [
        (refusal(400), False, False),
        (refusal(404), False, False),
        (refusal(429), True, False),
        (refusal(429, code="insufficient_quota"), False, False),
        (refusal(500), True, True),
        (refusal(503), True, False),
        (refusal(504), True, True),
        (refusal(529), True, False),
    ],
)
def test_a_status_says_whether_to_retry_and_whether_to_charge(kind, answer, transient, may_be_billed):
    with ChatServer(answer) as server:
        error = failure(agent_of(kind, base_url=server.url).reply, HELLO)
    assert (error.transient, error.may_be_billed, len(server.requests)) == (transient, may_be_billed, 1)
    assert not isinstance(error, Unsupported)


@pytest.mark.parametrize(
    "answer",
    [
        refusal(400, code="context_length_exceeded"),
        refusal(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        refusal(400, type="exceed_context_size_error"),
        (400, {}, {"object": "error", "message": "This model's maximum context length is 4096 tokens."}),
        (400, {}, {"error": "gemma does not support tools"}),
        refusal(413),
    ],
)
def test_too_long_a_prompt_or_a_missing_feature_is_unsupported(kind, answer):
    with ChatServer(answer) as server:
        assert isinstance(failure(agent_of(kind, base_url=server.url).reply, HELLO), Unsupported)


def test_the_wait_that_a_server_asks_for(kind):
    with ChatServer(refusal(429, headers={"Retry-After": "7"})) as server:
        assert failure(agent_of(kind, base_url=server.url).stream, HELLO).retry_after == 7
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({"retry-after-ms": "soon", "retry-after": "1.5"}) == 1.5
    assert 3000 < retry_after({"retry-after": email.utils.formatdate(time.time() + 3600, usegmt=True)}) <= 3600
    assert retry_after({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert {retry_after({"retry-after": junk}) for junk in ("", "-3", "nan", "inf", "soon")} == {None}


def test_no_connection_costs_nothing(kind):
    error = failure(agent_of(kind, base_url=f"http://127.0.0.1:{free_port()}").reply, HELLO)
    assert (error.transient, error.may_be_billed, "Start the server" in str(error)) == (True, False, True)


@pytest.mark.parametrize("method", ["reply", "stream"])
def test_the_time_limit_holds_against_a_trickle_and_against_silence(kind, method):
    with RawServer("", then="\n") as trickle, socket.create_server(("127.0.0.1", 0)) as silent:
        for url in (trickle.url, f"http://127.0.0.1:{silent.getsockname()[1]}"):
            error = failure(getattr(agent_of(kind, base_url=url, timeout=0.3), method), HELLO)
            assert "raise agents.a.timeout" in str(error)
            assert not error.transient


@pytest.mark.parametrize("method", ["reply", "stream"])
@pytest.mark.parametrize(
    ("content_type", "body", "said"),
    [
        ("text/html", "<html>Log in</html>", "not a model's reply"),
        ("application/json", '{"choices": [', "not a model's reply"),
        ("application/json", "[]", "not a model's reply"),
        ("application/json", '{"choices": []}', ""),
        ("application/json", '{"error": {"message": "upstream fell over"}}', "upstream fell over"),
    ],
)
def test_a_200_that_is_no_reply_is_an_error(kind, method, content_type, body, said):
    with RawServer(body, content_type=content_type) as server:
        error = failure(getattr(agent_of(kind, base_url=server.url), method), HELLO)
    assert (said in str(error), error.may_be_billed) == (True, True)


@pytest.mark.parametrize("method", ["reply", "stream"])
def test_a_broken_connection_may_be_billed(kind, method):
    with RawServer(": half", head="Content-Length: 999\r\n") as server:
        error = failure(getattr(agent_of(kind, base_url=server.url), method), HELLO)
    assert ("broke the connection" in str(error), error.transient, error.may_be_billed) == (True, True, True)
