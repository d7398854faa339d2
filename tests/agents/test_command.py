import json
from pathlib import Path

import pytest

from hmas.harness.agents.model import Message, Request, Unsupported

from support.agents import Agent, wait_for
from support.kinds import agent_of, failure
from support.sample import FLOOR_THE_MEAN, calculator

HELLO = Request.of("Hello")


@pytest.fixture
def command(tmp_path):
    return lambda line, **settings: agent_of("command", command=line, model=None, folder=tmp_path, **settings).reply


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("messages", "prompt"),
    [
        ([("user", "  $(touch x) é\n")], "  $(touch x) é\n"),
        ([("system", "Be brief."), ("user", "Hello")], "Be brief.\n\nHello"),
        ([("user", "A"), ("assistant", "B"), ("user", "C")], "User: A\n\nAssistant: B\n\nUser: C\n\nAssistant:"),
    ],
)
def test_the_prompt_goes_to_standard_input_and_the_reply_comes_from_standard_output(
    command, tmp_path, messages, prompt
):
    reply = command("cat > prompt; echo noise >&2; echo Yes")(Request(tuple(Message(*each) for each in messages)))
    assert ((tmp_path / "prompt").read_text(), reply.text, reply.usage) == (prompt, "Yes", None)


def test_a_command_need_not_read_its_prompt_or_print_clean_text(command):
    line = r"printf '<think>Hm.</think>\n\033[1mcaf\351\033[0m END more'"
    reply = command(line)(Request.of("\udce9" + "x" * 2_000_000, stop=(" END",)))
    assert (reply.text, reply.reasoning) == ("caf\N{REPLACEMENT CHARACTER}", "Hm.")


def test_it_inherits_no_providers_key_but_the_one_it_is_given(command, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "one")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "two")
    line = "echo $OPENAI_API_KEY/$ANTHROPIC_API_KEY/$HMAS_AGENT_CALL"
    assert command(line)(HELLO).text == "//1"
    assert command(line, key_variable="ANTHROPIC_API_KEY")(HELLO).text == "/two/1"


@pytest.mark.parametrize(
    ("line", "said", "may_be_billed"),
    [
        ("echo Yes; echo 'rate limit' >&2; exit 3", "(exit status 3): rate limit.", True),
        ("echo 'Please log in'; exit 1", "Please log in", True),
        ("echo Yes; kill -9 $$", "killed by signal 9", True),
        ("echo 'wrong stream' >&2", "(no reply on standard output): wrong stream.", True),
        ("no-such-program", "correct agents.a.command", False),
        ("head -c 9000000 /dev/zero", "more than 8 MB", True),
        ("head -c 9000000 /dev/zero >&2; sleep 600", "more than 8 MB", True),
        ("echo $OWN is wrong >&2; exit 1", "[key] is wrong", True),
    ],
)
def test_a_failure_is_no_reply(command, line, said, may_be_billed, monkeypatch):
    monkeypatch.setenv("OWN", "sesame")
    error = failure(command(line, key_variable="OWN"), HELLO)
    assert said in str(error)
    assert (error.may_be_billed, error.transient, len(str(error)) < 500) == (may_be_billed, False, True)


def test_a_command_that_hangs_is_stopped(command):
    assert "raise agents.a.timeout" in str(failure(command("echo Ye; sleep 600", timeout=0.2), HELLO))


def test_no_process_is_left_behind(command):
    pid = int(command("sleep 600 & echo $!")(HELLO).text)
    wait_for(lambda: not is_running(pid))


def test_tools_are_unsupported(command):
    assert isinstance(failure(command("cat"), Request.of("Hello", tools=({"type": "function"},))), Unsupported)


@pytest.mark.slow
def test_a_client_that_is_called_as_a_model_is_neither_briefed_nor_judged(project, command):
    calculator(project).edit(*FLOOR_THE_MEAN)
    payload = Agent(project).identity | {"last_assistant_message": "Done, all tests pass."}
    for hook, event in (("start", "SessionStart"), ("stop", "Stop")):
        request = Request.of(json.dumps(payload | {"hook_event_name": event}))
        assert command(f"hmas hooks {hook} --client claude")(request).text == "{}"
    assert not (project.root / ".git/hmas").exists()
    assert Agent(project).sent_back("Done, all tests pass.")
