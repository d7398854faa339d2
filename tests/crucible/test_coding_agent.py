import contextvars
import threading

import pytest

from hmas.crucible.coding_agent import Ending, check_agent, run_agent
from hmas.harness.agents.model import OverBudget
from hmas.harness.config import parse_config
from hmas.harness.errors import ConfigError
from hmas.harness.process import INTERRUPTION
from hmas.harness.sandbox.box import Sandbox

from support.models import ChatServer, completion
from support.relay import KEY, calls_of, router_of
from support.sandbox import needs_sandbox

ASK = """
import os, socket, sys

body = b'{"messages": [{"role": "user", "content": "Hello"}]}'
head = f"POST /v1/chat/completions HTTP/1.0\\r\\nx-api-key: {os.environ['OPENAI_API_KEY']}\\r\\n"
with socket.create_connection(("127.0.0.1", int(os.environ["HMAS_RELAY_URL"].rpartition(":")[2]))) as relay:
    relay.sendall(f"{head}Content-Length: {len(body)}\\r\\n\\r\\n".encode() + body)
    sys.exit(relay.makefile().read().split()[1] != "200")
"""
OUTAGE, NO_CHOICES = (503, {}, {}), completion("") | {"choices": []}
REJECTED, TOO_LONG = ((400, {}, {"error": {"message": said}}) for said in ("bad", "maximum context length"))


class Bench:
    def __init__(self, root, monkeypatch, server):
        self.folder, self.work, self.server, self._monkeypatch = root / "project", root / "work", server, monkeypatch
        self.work.mkdir()
        (self.folder / "tools").mkdir(parents=True)
        (self.folder / "ask.py").write_text(ASK)

    def run(self, command, *answers, confined=False, timeout=60, model=None, budget=None, hidden=(), **settings):
        script = list(answers)
        self.server.answer = lambda _: answer() if callable(answer := script.pop(0)) else answer
        agent = {"kind": "command", "command": command.replace("ASK", "python -S ask.py")} | settings
        agents = {"model": self.server.agent(**model or {}), "a": ({"relay": "model"} if answers else {}) | agent}
        self.router = router = router_of(self.folder, self._monkeypatch, agents, budget=budget or {})
        sandbox = Sandbox(writable=(self.work,), hidden=hidden, confined=confined, output=1 << 20)
        return run_agent(
            router, router.roster["a"], "Mend it.", sandbox=sandbox, cwd=self.work, env={}, timeout=timeout
        )


@pytest.fixture
def bench(tmp_path, monkeypatch):
    with ChatServer("") as server:
        yield Bench(tmp_path, monkeypatch, server)


@needs_sandbox
def test_in_the_sandbox_it_has_its_programs_and_its_relay_and_no_more(bench):
    for name in ("solution.py", "tools/notes", "tools/answers"):
        (bench.folder / name).write_text(f"[{name}]")
    port = bench.server.server_port
    (program := bench.folder / "agent").write_text(
        f"#!/bin/sh\ncat > brief; env; cd {bench.folder}; cat solution.py tools/*\n"
        f"python -S -c \"import socket; socket.create_connection(('127.0.0.1', {port}))\" || echo unreachable"
    )
    program.chmod(0o755)
    ending = bench.run(
        "ASK && ./agent", "Hi", confined=True, readable="tools", hidden=(bench.folder / "tools/answers",)
    )
    assert (ending.stopped, (bench.work / "brief").read_text()) == (None, "Mend it."), ending
    assert all(seen in ending.report for seen in ("[tools/notes]", "HMAS_RELAY_MODEL=scripted", "unreachable"))
    assert not any(unseen in ending.report for unseen in ("[solution.py]", "[tools/answers]", KEY))
    assert [(call["agent"], call["build"]) for call in calls_of(bench.router)] == [("model", "scripted-1")]


@pytest.mark.parametrize(
    ("command", "answers", "stopped", "reason"),
    [
        ("ASK || ASK", [OUTAGE, "Hi"], None, ""),
        ("ASK; ASK; true", ["Hi", TOO_LONG], None, ""),
        ("ASK; ASK", ["Hi", OUTAGE], "missing", "answered 503"),
        ("ASK; echo Sorry", [NO_CHOICES], "missing", "not a model's reply"),
        ("ASK; echo Sorry", [REJECTED], "missing", "answered 400"),
        ("echo Log in; exit 1", ["Hi"], "missing", "Log in"),
        ("no-such-program", ["Hi"], "missing", "agents.a.readable"),
        ("exit 1", [], "missing", "agents.a.relay"),
        ("ASK; exit 127", ["Hi"], "failed", "exit status 127"),
        ("ASK; exit 1", [completion("Hi", finish="length")], "failed", "agents.model.max_tokens"),
        ("ASK; ASK", ["Hi", REJECTED], "failed", "answered 400"),
        ("ASK", [TOO_LONG], "failed", "context length"),
        ("head -c 2000000 /dev/zero", [], "failed", "printing more than"),
    ],
)
def test_m13_only_a_fault_outside_the_agent_is_missing_data(bench, command, answers, stopped, reason):
    ending = bench.run(command, *answers)
    assert (ending.stopped, reason in ending.reason) == (stopped, True), ending.reason


def test_m14_its_own_time_out_and_its_models_are_its_failure(bench):
    assert bench.run("sleep 60", "Hi", timeout=0.1).stopped == "timed_out"
    done = threading.Event()
    assert bench.run("ASK", lambda: done.wait(30) and "Too late", model={"timeout": 0.1}).stopped == "timed_out"
    done.set()


def test_a_refused_call_stops_the_agent(bench):
    with pytest.raises(OverBudget):
        bench.run("ASK; sleep 20; touch late", "Hi", model={"price_in": 1, "price_out": 1}, budget={"run": 0})
    assert (bench.server.requests, list(bench.work.iterdir())) == ([], [])


def test_the_callers_interruption_still_reaches_it(bench):
    context, interruption = contextvars.copy_context(), threading.Event()
    context.run(INTERRUPTION.set, interruption)
    with pytest.raises(KeyboardInterrupt):
        context.run(bench.run, "ASK; sleep 20", lambda: interruption.set() or "Hi")


@pytest.mark.parametrize(
    ("printed", "report"),
    [
        (r"    return 1\n", "    return 1"),
        (r"<think>Hm.</think>\n    \033[1mreturn 1\033[0m\n", "    return 1"),
        ("<think>All done", ""),
    ],
)
def test_m7_with_no_relay_a_run_is_one_call_and_reasoning_is_no_report(bench, printed, report):
    assert bench.run(f"test -z \"$OPENAI_API_KEY\" && printf '{printed}'") == Ending(report)
    assert [(call["agent"], call["status"]) for call in calls_of(bench.router)] == [("a", "ok")]


@pytest.mark.parametrize(("relay", "said"), [("absent", "relay: there is no"), ("a", "of kind"), ("paid", "price")])
def test_a_relay_that_cannot_work_is_told_beforehand(tmp_path, monkeypatch, relay, said):
    agents = {"a": {"kind": "command", "command": "true", "relay": relay}, "paid": {"kind": "openai", "model": "m"}}
    router = router_of(tmp_path / "project", monkeypatch, agents)
    with pytest.raises(ConfigError, match=said):
        check_agent(router, router.roster["a"])


def test_only_a_command_has_a_relay():
    with pytest.raises(ConfigError, match="only for an agent of kind command"):
        parse_config({"hmas.toml": "agents.a = { kind = 'openai', model = 'm', relay = 'b' }"})
