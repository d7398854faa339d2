import json
import os
import pty
import signal
import subprocess

import pytest
from click.testing import CliRunner

from hmas.harness.agents.router import Router
from hmas.harness.cli.main import hmas
from hmas.harness.errors import HmasError
from hmas.harness.store.store import Store

from support import HMAS
from support.models import ChatServer, completion, configure

ECHO = {"kind": "command", "command": "cat"}
PRICED = {"price_in": 1000, "price_out": 2000}


@pytest.fixture
def run(project, monkeypatch):
    """In this process. An error comes back as its status and its message, as the real command gives them."""
    monkeypatch.chdir(project.root)

    def invoke(*arguments, stdin=None):
        done = CliRunner().invoke(hmas, arguments, input=stdin)
        if isinstance(done.exception, HmasError):
            return done.exception.exit_status, done.stdout, str(done.exception)
        assert done.exception is None or isinstance(done.exception, SystemExit), done.exception
        return done.exit_code, json.loads(done.stdout) if "--json" in arguments else done.stdout, done.stderr

    return invoke


def rows(project, sql):
    with Store.open_for_reading(Router.open(project.root).store) as store:
        return [tuple(row) for row in store.rows(sql)]


def test_with_nothing_configured_each_command_answers_and_writes_nothing(run, project):
    assert "[agents.local]" in run("agent", "list")[1]
    assert run("agent", "probe", "--json")[:2] == (0, {"agents": [], "hosts": [], "cost": 0})
    assert [seat["holders"] for seat in run("seat", "list", "--json")[1]["seats"]] == [[], [], []]
    assert "No calls" in run("spend")[1]
    assert not (project.root / ".git/hmas").exists()


def test_the_list_names_each_problem_and_calls_nothing(run, project):
    with ChatServer("unused") as server:
        agents = {
            "fine": server.agent(),
            "unpriced": server.agent(tier=2),
            "odd": {"kind": "telepathy", "tier": 0},
            "keyless": {"kind": "anthropic", "model": "claude-x"} | PRICED,
            "withheld": server.agent(api_key_env="MY_KEY"),
            "lost": ECHO | {"host": "attic"},
        }
        configure(project, agents=agents, seats={"judge": "fine"})
        listed = {each["name"]: each for each in run("agent", "list", "--json")[1]["agents"]}
        assert run("agent", "list")[1].count("Problem: ") == 5
    assert (server.requests, listed["fine"]["problems"], listed["fine"]["seats"]) == ([], [], ["judge"])
    expected = ("price is unknown", "'telepathy' is not known", "Set ANTHROPIC_API_KEY", "MY_KEY is withheld", "attic")
    for name, words in zip(list(agents)[1:], expected, strict=True):
        assert words in listed[name]["problems"][0]


def test_ask_prints_the_reply_alone_and_accounts_for_it(run, project):
    unsure = completion("No", likeliest={"No": -0.6, "Yes": -0.7})
    with ChatServer(unsure) as small, ChatServer(completion("Yes", usage=(10, 30), finish="length")) as large:
        agents = {"small": small.agent(), "large": large.agent(tier=2, **PRICED)}
        configure(project, agents=agents, seats={"judge": ["large", "small"]})
        status, out, err = run("agent", "ask", "judge", "--system", "Be brief.", "--max-tokens", "8", stdin="Is it?")
        answer = run("agent", "ask", "judge", "Is it?", "--json")[1]
    assert (status, out, large.prompts[0]) == (0, "Yes\n", "Be brief.\nIs it?")
    for words in ("small was unsure", "10 tokens in, 30 out, $0.07 ", "above the cap of 8", "cut off"):
        assert words in err
    assert (answer["text"], answer["agent"], answer["tier"], answer["finish"]) == ("Yes", "large", 2, "length")
    assert [call["status"] for call in answer["calls"]] == ["unsure", "ok"]
    assert run("spend", "--json")[1]["total"] == 2 * answer["cost"] == 0.14
    assert "judge" in run("spend", "--by", "seat", "--since", "1h", "--calls", "3")[1]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("ech", "Hi"), 2, "Did you mean echo?"),
        (("unpriced", "Hi"), 2, "price is unknown"),
        (("echo", " "), 2, "prompt is empty"),
        (("echo", "Hi", "--temperature", "nan"), 2, "from 0 to 2"),
        (("paid", "Hi"), 3, "budget of $0.00 a day"),
        (("broken", "Hi"), 3, "broken: "),
    ],
)
def test_ask_fails_with_one_message(run, project, arguments, status, words):
    agents = {
        "echo": ECHO,
        "unpriced": ECHO | {"tier": 2},
        "paid": ECHO | PRICED,
        "broken": ECHO | {"command": "false"},
    }
    configure(project, agents=agents, budget={"day": 0}, router={"retries": 0})
    found, out, err = run("agent", "ask", *arguments)
    assert (found, out, words in err) == (status, "", True)


def test_a_terminal_gets_a_stream_without_its_control_characters(project):
    screen, terminal = pty.openpty()
    with ChatServer("one \x1b]0;title\x07two\n\tthree") as server:
        configure(project, agents={"a": server.agent()})
        subprocess.run([HMAS, "agent", "ask", "a", "Hi"], cwd=project.root, stdout=terminal, check=True)
    assert (server.requests[0]["stream"], os.read(screen, 1000)) == (True, b"one  ]0;title two\r\n\tthree\r\n")
    for end in (screen, terminal):
        os.close(end)


def test_an_interrupted_call_is_settled(run, project, tmp_path):
    os.mkfifo(started := tmp_path / "started")
    configure(project, agents={"slow": ECHO | PRICED | {"command": f"sh -c 'echo > {started}; sleep 60'"}})
    with subprocess.Popen([HMAS, "agent", "ask", "slow", "Hi"], cwd=project.root) as asking:
        started.read_text()
        assert "1 open reservation" in run("spend")[1]
        asking.send_signal(signal.SIGINT)
    spent = run("spend", "--json", "--calls", "1")[1]
    assert (asking.returncode, spent["reservations"], spent["calls"][0]["status"]) == (130, [], "abandoned")


def test_probe_prints_what_it_found_and_exits_by_it(run, project):
    with ChatServer(completion("1", usage=(9, 422))) as server:
        hosts = {"box": {"here": False}}
        configure(project, agents={"echo": ECHO, "long": server.agent(host="box")}, hosts=hosts)
        assert run("agent", "probe", "echo")[0] == 0
        status, out, _ = run("agent", "probe", "long")
    assert (status, "fault: it wrote 422 tokens" in out, "Host box" in out) == (1, True, True)


def test_a_seat_is_set_once_announced_and_rolled_back(run, project, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hush-12345")
    configure(project, agents={"a": ECHO, "b": ECHO}, seats={"judge": "a"})
    assert run("seat", "set", "judge", "a", "--json")[1]["changed"] is False
    assert run("seat", "set", "judge", "b", "--reason", "won hush-12345")[0] == 0
    assert "nothing was recorded" in run("seat", "set", "judge", "b", "b")[1]
    _, listed, warning = run("seat", "list", "--json")
    assert (listed["seats"][1]["holders"], listed["seats"][1]["reason"]) == (["b"], "won [redacted]")
    assert "has no effect" in warning
    assert run("seat", "rollback", "judge") == (0, "The seat judge goes back from b to a.\n", "")
    assert rows(project, "SELECT kind, subject FROM notices") == [("promotion", "judge"), ("rollback", "judge")]
    assert [each["holders"] for each in run("seat", "list", "--history", "--json")[1]["history"]] == [["b"], None]
    assert "rollback" in run("seat", "list", "--history")[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("set", "sceptic", "a"), "Did you mean skeptic?"),
        (("set", "my seat", "a"), "cannot be a name"),
        (("set", "judge", "a", "nobody"), "no agent 'nobody'"),
        (("set", "judge", "unpriced"), "price is unknown"),
        (("rollback", "judge"), "no change to roll back"),
        (("rollback", "jury"), "no seat 'jury'"),
    ],
)
def test_a_bad_change_of_seat_records_nothing(run, project, arguments, words):
    configure(project, agents={"a": ECHO, "unpriced": ECHO | {"tier": 2}})
    status, _, err = run("seat", *arguments)
    assert (status, words in err, rows(project, "SELECT id FROM seat_changes")) == (2, True, [])
