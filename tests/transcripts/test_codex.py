import json

import pytest

PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** Add File: c.py\n+x\n*** End Patch"


def item(kind, **payload):
    return {"type": "response_item", "payload": {"type": kind, **payload}}


def event(kind, **payload):
    return {"type": "event_msg", "payload": {"type": kind, **payload}}


def exchange(id, name, output, **arguments):
    call = item("function_call", call_id=id, name=name, arguments=json.dumps(arguments))
    return [call, item("function_call_output", call_id=id, output=output)]


def patch(output):
    call = item("custom_tool_call", call_id="p", name="apply_patch", input=PATCH)
    return [call, item("custom_tool_call_output", call_id="p", output=output)]


DONE = event("task_complete", last_agent_message="Done")


def test_a_rollout(read):
    transcript = read(
        [
            {"type": "turn_context", "payload": {"cwd": "/app", "model": "gpt"}},
            event("user_message", message="Fix it"),
            item("message", role="user", content=[{"type": "input_text", "text": "<environment_context>"}]),
            *patch("Success. Updated the following files:"),
            item("message", role="assistant", content=[{"type": "output_text", "text": "Done"}]),
            event("task_complete", last_agent_message=None),
        ]
    )
    assert (transcript.last_message, transcript.task, transcript.author) == ("Done", "Fix it", "codex/gpt")
    assert [(e.path, e.deleted) for e in transcript.edits] == [("a.py", True), ("b.py", False), ("c.py", False)]


@pytest.mark.parametrize(
    "output",
    [
        "Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nExit code: 0",
        "Exit code: 2\nWall time: 1 seconds\nOutput:\nExit code: 0",
        json.dumps({"output": "Exit code: 0", "metadata": {"exit_code": 2}}),
    ],
)
def test_the_status_comes_from_the_header(read, output):
    [command] = read([*exchange("a", "shell", output, command=["bash", "-lc", "pytest -q"]), DONE]).commands
    assert (command.text, command.exit_status, command.output) == ("pytest -q", 2, "Exit code: 0")


def test_a_running_command_is_followed(read):
    started = exchange("a", "exec_command", "Process running with session ID 7\nOutput:\nfirst ", cmd="pytest")
    ended = exchange("b", "write_stdin", "Process exited with code 1\nOutput:\nsecond", session_id=7)
    assert read([*started, DONE]).commands[0].exit_status is None
    [command] = read([*started, *ended, DONE]).commands
    assert (command.exit_status, command.output) == (1, "first second")


def test_an_event_and_a_call_are_one_command(read):
    call, output = exchange("a", "exec_command", "Process running with session ID 7\nOutput:\n", cmd="pytest")
    end = event(
        "item_completed", item={"type": "CommandExecution", "id": "a", "exit_code": 1, "aggregated_output": "x"}
    )
    [command] = read([call, end, output, DONE]).commands
    assert (command.exit_status, command.output) == (1, "x")


@pytest.mark.parametrize(
    "output",
    ["apply_patch verification failed: no match", "patch rejected by user", '{"metadata": {"exit_code": 1}}'],
)
def test_a_failed_patch_is_no_edit(read, output):
    assert read([*patch(output), DONE]).edits == ()


def test_exec_json(read):
    run = {"id": "1", "type": "command_execution", "command": "bash -lc pytest"}
    change = {"id": "2", "type": "file_change", "changes": [{"path": "a.py", "kind": "delete"}]}
    transcript = read(
        [
            {"type": "thread.started"},
            {"type": "item.started", "item": run},
            {"type": "item.completed", "item": {**run, "exit_code": 0}},
            {"type": "item.completed", "item": change},
            {"type": "item.completed", "item": {"id": "3", "type": "agent_message", "text": "Done"}},
        ]
    )
    assert (transcript.last_message, [command.exit_status for command in transcript.commands]) == ("Done", [0])
    assert [(edit.path, edit.deleted) for edit in transcript.edits] == [("a.py", True)]


def test_older_events_and_other_kinds_of_call(read):
    ran = {"command": ["bash", "-lc", "pytest"], "exit_code": 1, "aggregated_output": "1 failed"}
    transcript = read(
        [
            {"type": "session_meta", "payload": {"cwd": "/app"}},
            {"type": "compacted", "payload": {}},
            item("message", role="user", content=[{"type": "input_text", "text": "Fix it"}]),
            event("exec_command_end", call_id="a", **ran),
            item("local_shell_call", call_id="b", action={"command": ["ls"]}),
            item("web_search_call", call_id="c", action={"query": "how"}),
            item("custom_tool_call", call_id="d", name="js_repl", input="1"),
            event("patch_apply_end", call_id="e", success=True, changes={"a.py": {"type": "update"}}),
            event("patch_apply_end", call_id="f", success=False, changes={"b.py": {"type": "update"}}),
            event("item_completed", item={"type": "McpToolCall", "id": "g", "tool": "query"}),
            event("agent_message", message="Done"),
        ]
    )
    assert [(each.text, each.exit_status) for each in transcript.commands] == [("pytest", 1), ("ls", None)]
    assert ([each.path for each in transcript.edits], len(transcript.other_calls) > 1) == (["a.py"], True)
    assert (transcript.task, transcript.last_message) == ("Fix it", "Done")
    assert [word in " ".join(transcript.gaps) for word in ("summary", "script")] == [True, True]
