import itertools
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from hmas.healthcheck.hooks.clients import claude, codex, cursor, gemini
from hmas.healthcheck.hooks.events import Answer, Moment

from support.hook_contracts import EVENTS, START, STOP, SUBAGENT, TOOL, codex_schemas, payload

CLIENTS = {"claude": claude.client, "codex": codex.client, "gemini": gemini.client, "cursor": cursor.client}
EVERYTHING = Answer(context="facts", refusal="no", warning="careful")
ANSWERS = [
    Answer(context=context, refusal=refusal, warning=warning)
    for context, refusal, warning in itertools.product((None, "facts"), (None, "", "no"), (None, "careful"))
]
every_client = pytest.mark.parametrize("name", CLIENTS)


def read(name, event, **more):
    return CLIENTS[name].read(payload(name, event, **more), Moment.OTHER)


def specific(event, **output):
    return {"hookSpecificOutput": {"hookEventName": event, **output}}


@every_client
def test_a_bare_payload_is_enough(name):
    event = CLIENTS[name].read({"session_id": "s", "last_assistant_message": "Done."}, Moment.STOP)
    assert (event.moment, event.session, event.message, event.folder) == (Moment.STOP, "s", "Done.", Path.cwd())


@every_client
@pytest.mark.parametrize("wrong", [None, 7.5, [], [None, 7], {"command": 7, "file_path": []}, "\0"])
def test_fields_of_the_wrong_type_count_as_absent(name, wrong):
    keys = "session_id cwd transcript_path model source agent_id tool_name tool_input stop_hook_active prompt_response"
    keys += " last_assistant_message background_tasks session_crons workspace_roots loop_count status summary"
    for event, tool in itertools.product(EVENTS[name], (wrong, "Bash", "apply_patch", "Write")):
        sent = dict.fromkeys(keys.split(), wrong) | {"hook_event_name": event, "tool_name": tool}
        found = CLIENTS[name].read(sent, Moment.STOP)
        assert (found.folder, found.transcript, found.writes) == (Path.cwd(), None, ())
        assert not (found.was_sent_back or found.has_background_work or found.command)


@every_client
def test_an_event_that_is_not_ours_is_left_alone(name):
    event = CLIENTS[name].read(payload(name, "Notification"), Moment.STOP)
    assert event.moment is Moment.OTHER
    assert CLIENTS[name].reply(event, Answer(context="facts", refusal="no")) == {}


@pytest.mark.parametrize(
    ("source", "continues"),
    [("startup", False), ("clear", False), ("resume", True), ("compact", True), ("fork", True), ("new", None)],
)
def test_a_start_says_whether_it_continues(source, continues):
    assert read("claude", START, source=source).continues is continues


PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** Delete File: c.py\n*** End Patch"


@pytest.mark.parametrize(
    ("name", "tool", "arguments", "command", "writes", "folder"),
    [
        ("claude", "Bash", {"command": "git push"}, "git push", (), "/app"),
        ("claude", "Edit", {"file_path": "/app/a.py"}, None, ("/app/a.py",), "/app"),
        ("claude", "NotebookEdit", {"notebook_path": "a.ipynb"}, None, ("a.ipynb",), "/app"),
        ("claude", "Read", {"file_path": "hmas.toml"}, None, (), "/app"),
        ("codex", "Bash", {"command": ["bash", "-lc", "git push"]}, "git push", (), "/app"),
        ("codex", "apply_patch", {"command": PATCH}, None, ("a.py", "b.py", "c.py"), "/app"),
        ("gemini", "run_shell_command", {"command": "rm a", "dir_path": "src"}, "rm a", (), "/app/src"),
        ("gemini", "replace", {"file_path": "a.py"}, None, ("a.py",), "/app"),
        ("cursor", "Shell", {"command": "rm a", "working_directory": "/app/b"}, "rm a", (), "/app/b"),
        ("cursor", "Delete", '{"path": "a.py"}', None, ("a.py",), "/app"),
    ],
)
def test_tool_calls(name, tool, arguments, command, writes, folder):
    event = read(name, TOOL, tool_name=tool, tool_input=arguments)
    assert (event.moment, event.command, event.writes, event.folder) == (Moment.TOOL, command, writes, Path(folder))


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_subagent_has_its_own_transcript_and_never_its_parents(name):
    sent = {"agent_id": "a1", "transcript_path": "/parent.jsonl", "last_assistant_message": "Done."}
    stop = read(name, SUBAGENT, **sent, agent_transcript_path="/own.jsonl", stop_hook_active=True)
    assert (stop.moment, stop.agent, stop.transcript) == (Moment.STOP, "a1", Path("/own.jsonl"))
    assert stop.was_sent_back
    assert read(name, SUBAGENT, **sent).transcript is None
    assert read(name, TOOL, **sent).agent == "a1"


def test_a_handback_is_a_stop_that_is_refused_as_a_tool(tmp_path):
    sent = {"tool_name": "SubagentHandback", "tool_input": {"message": "Done."}, "agent_id": "a1"}
    own = tmp_path / "s1" / "subagents" / "agent-a1.jsonl"
    own.parent.mkdir(parents=True)
    own.touch()
    event = read("claude", TOOL, **sent, transcript_path=str(tmp_path / "s1.jsonl"))
    assert (event.moment, event.is_handback, event.message, event.agent) == (Moment.STOP, True, "Done.", "a1")
    assert event.transcript == own
    denial = specific("PreToolUse", permissionDecision="deny", permissionDecisionReason="no")
    assert claude.client.reply(event, Answer(refusal="no")) == denial


@pytest.mark.parametrize(
    ("agent", "tasks", "crons", "waits"),
    [
        (None, [{"type": "shell", "status": "running"}], [], True),
        (None, [{"type": "subagent", "status": "running"}], [], True),
        (None, [], [{"id": "c1"}], True),
        (None, [{"status": "completed"}, {"status": "failed"}], [], False),
        ("a1", [{"id": id, "type": "subagent", "status": "running"} for id in ("a1", "a2")], [{"id": "c1"}], False),
        ("a1", [{"type": "shell", "status": "running"}], [], True),
    ],
)
def test_background_work(agent, tasks, crons, waits):
    event = read("claude", SUBAGENT if agent else STOP, agent_id=agent, background_tasks=tasks, session_crons=crons)
    assert event.has_background_work is waits


def test_claudes_own_errands_are_not_reports():
    event = read("claude", SUBAGENT, agent_id="a1", agent_type="", last_assistant_message="make the tests pass")
    assert event.moment is Moment.OTHER


def test_cursor_says_its_message_before_it_stops():
    said = read("cursor", "afterAgentResponse", text="Done.")
    assert (said.moment, said.message, said.session, said.folder) == (Moment.SAID, "Done.", "s1", Path("/app"))
    stop = read("cursor", STOP, status="completed", loop_count=1)
    assert (stop.moment, stop.message, stop.was_sent_back) == (Moment.STOP, None, True)
    assert {read("cursor", STOP, status=status).moment for status in ("aborted", "error")} == {Moment.OTHER}
    subagent = read("cursor", SUBAGENT, summary="Done.", agent_transcript_path="/t/a1.txt", transcript_path="/t/s1.txt")
    assert (subagent.message, subagent.agent, subagent.transcript) == ("Done.", "a1", Path("/t/a1.txt"))


def test_of_cursors_several_roots_the_hook_is_for_the_one_it_runs_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read("cursor", STOP, workspace_roots=["/other", str(tmp_path)]).folder == tmp_path


def test_claudes_hooks_give_way_in_cursor_to_cursors_own(project):
    sent = payload("cursor", TOOL, project.root, tool_name="Shell", tool_input={"command": "ls"})
    assert claude.client.read(sent, Moment.TOOL).command == "ls"
    project.write({".cursor/hooks.json": '{"hooks": {"stop": [{"command": "hmas hooks stop --client cursor"}]}}'})
    assert claude.client.read(sent, Moment.TOOL).moment is Moment.OTHER


GARBLED = "All tests pass. ts pass .\nOne test still fails. t still  fails."
SAID = [{"type": "gemini", "content": text} for text in ("All tests pass.", "One test still fails.")]


@pytest.mark.parametrize(
    ("transcript", "message"),
    [
        ("\n".join(map(json.dumps, [*SAID, {"$set": {"lastUpdated": "x"}}])) + "\n{", "One test still fails."),
        (json.dumps({"messages": SAID}, indent=2), "One test still fails."),
        (json.dumps(SAID[0]), GARBLED),
        ("", GARBLED),
        (None, GARBLED),
    ],
    ids=["lines", "one document", "behind", "empty", "missing"],
)
def test_geminis_last_message_comes_from_its_transcript(tmp_path, transcript, message):
    file = tmp_path / "session.jsonl"
    if transcript is not None:
        file.write_text(transcript)
    assert read("gemini", STOP, prompt_response=GARBLED, transcript_path=str(file)).message == message


def test_geminis_placeholder_is_no_message():
    assert read("gemini", STOP, prompt_response="[no response text]").message is None


WARNED = {"systemMessage": "careful"}
CLAUDE_STYLE = [
    WARNED | specific("SessionStart", additionalContext="facts"),
    WARNED | specific("PreToolUse", permissionDecision="deny", permissionDecisionReason="no"),
    *[WARNED | {"decision": "block", "reason": "no"}] * 2,
]
REPLIES = {
    "claude": CLAUDE_STYLE,
    "codex": CLAUDE_STYLE,
    "gemini": [CLAUDE_STYLE[START], *[WARNED | {"decision": "deny", "reason": "no"}] * 2],
    "cursor": [
        {"additional_context": "facts"},
        {"permission": "deny", "user_message": "no", "agent_message": "no"},
        *[{"followup_message": "no"}] * 2,
    ],
}


@every_client
def test_replies_fit_the_contract(name):
    assert [CLIENTS[name].reply(read(name, event), EVERYTHING) for event in EVENTS[name]] == REPLIES[name]


@every_client
def test_without_a_refusal_nothing_is_decided_and_nothing_restarts_a_stop(name):
    for event in (read(name, event) for event in EVENTS[name]):
        assert CLIENTS[name].reply(event, Answer()) == {}
        reply = json.dumps(CLIENTS[name].reply(event, Answer(context="facts", warning="careful"))).lower()
        assert not any(word in reply for word in ("decision", "permission", "followup"))
        carries = event.moment is Moment.START
        carries |= event.moment is Moment.TOOL and CLIENTS[name].takes_context_before_tools
        assert ("facts" in reply) is carries


def test_replies_fit_codexs_own_schemas():
    if not (schemas := codex_schemas()):
        pytest.skip("needs codex")
    for event, title in zip(EVENTS["codex"], ("session-start", "pre-tool-use", "stop", "subagent-stop"), strict=True):
        validator = jsonschema.Draft7Validator(schemas[f"{title}.command.output"])
        assert not validator.is_valid({"followup_message": "no"})
        for answer in ANSWERS:
            validator.validate(codex.client.reply(read("codex", event), answer))


def test_the_clients_load_nothing_of_the_installer(monkeypatch):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)
    code = f"import sys; from hmas.healthcheck.hooks.clients import {', '.join(CLIENTS)}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"hmas.healthcheck.hooks.setup", "pydantic", "sqlite3"} & set(loaded)
