import pytest

from hmas.harness.transcripts import recorder


def line(kind, content, *, id=None, model="opus", **more):
    return {"type": kind, "cwd": "/app", "message": {"id": id, "model": model, "content": content}, **more}


def say(text, **more):
    return line("assistant", [{"type": "text", "text": text}], **more)


def call(id, name, **arguments):
    return line("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}])


def result(id, text, *, error=False, **details):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": error}
    return line("user", [block], toolUseResult=details)


def test_a_session(read):
    transcript = read(
        [
            {"type": "summary", "leafUuid": "1"},
            line("user", "Fix it", timestamp="2026-01-02T03:04:05.000Z"),
            call("a", "Edit", file_path="/app/a.py"),
            call("b", "Bash", command="pytest"),
            call("c", "Bash", command="rm old.py"),
            call("d", "Grep", pattern="TODO"),
            result("c", "Exit code 3"),
            result("b", "Exit code 2\n1 failed", error=True),
            result("a", "Updated"),
            say("  Done.\n"),
            line("user", "<command-name>/exit</command-name>"),
        ]
    )
    assert (transcript.last_message, transcript.task, transcript.author) == ("  Done.\n", "Fix it", "claude-code/opus")
    assert (transcript.folder, transcript.started_at.year, transcript.gaps) == ("/app", 2026, ())
    assert [(c.step, c.text, c.exit_status, c.output) for c in transcript.commands] == [
        (2, "pytest", 2, "1 failed"),
        (3, "rm old.py", 0, "Exit code 3"),
    ]
    assert [(e.step, e.path, e.deleted) for e in transcript.edits] == [(1, "/app/a.py", False), (3, "old.py", True)]
    assert transcript.other_calls == ('Grep {"pattern": "TODO"}',)


def test_a_message_may_span_lines(read):
    assert read([say("Old", id="1"), say("One", id="2"), say("Two", id="2")]).last_message == "One\nTwo"


@pytest.mark.parametrize(
    "after",
    [
        say("Found it", isSidechain=True),
        say("Found it", parent_tool_use_id="t"),
        say("No response requested.", model="<synthetic>"),
        say("API Error: 529", isApiErrorMessage=True),
        line("assistant", [{"type": "thinking", "thinking": "Hm", "text": "Hm"}]),
        line("user", "Summary", isCompactSummary=True),
        {"type": "result", "is_error": True, "result": "Credit balance is too low"},
    ],
)
def test_other_voices_are_not_the_last_message(read, after):
    assert read([say("Done"), after]).last_message == "Done"


def test_a_subagents_own_file_gives_its_report(read):
    handback = {**call("h", "SubagentHandback", message="Report"), "isSidechain": True}
    assert read([say("Report", isSidechain=True)]).last_message == "Report"
    assert read([handback, say("Sent", isSidechain=True)]).last_message == "Report"


def test_a_subagents_edits_count_and_its_work_is_a_gap(read):
    progress = {"type": "progress", "data": {"message": call("e", "Write", file_path="a.py")}}
    transcript = read([call("t", "Task", prompt="Go"), progress, say("Done")])
    assert [edit.path for edit in transcript.edits] == ["a.py"]
    assert "subagent" in transcript.gaps[0]


def test_print_mode(read):
    assert read([{"type": "result", "subtype": "success", "session_id": "s", "result": "Done"}]).last_message == "Done"


def test_failed_and_refused_calls_did_nothing(read):
    transcript = read(
        [
            call("a", "Edit", file_path="a.py"),
            result("a", "String to replace not found", error=True),
            call("b", "Bash", command="rm a.py; pytest"),
            result("b", "The user doesn't want to proceed with this tool use.", error=True),
            say("Done"),
        ]
    )
    assert (transcript.edits, transcript.commands) == ((), ())


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ([], None),
        ([line("user", "<task-notification><task-id>j</task-id><summary>failed (exit code 1)</summary>")], 1),
        ([call("w", "TaskOutput", task_id="j"), result("w", "<status>running</status><output>..</output>")], None),
        ([call("w", "BashOutput", bash_id="j"), result("w", "<exit_code>0</exit_code>\n<stdout>ok</stdout>")], 0),
    ],
)
def test_a_background_command_has_no_status_until_it_ends(read, later, status):
    started = [call("a", "Bash", command="pytest"), result("a", "", backgroundTaskId="j")]
    assert read([*started, *later, say("Done")]).commands[0].exit_status == status


def test_an_interrupted_command_has_no_status(read):
    records = [call("a", "Bash", command="pytest"), result("a", "..", interrupted=True), say("Done")]
    assert read(records).commands[0].exit_status is None


def test_saved_output_is_read_only_from_beside_the_transcript(read, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    saved = tmp_path / "session" / "tool-results"
    saved.mkdir(parents=True)
    (saved / "long.txt").write_text("5 passed in 1s")
    (saved / "link.txt").symlink_to(tmp_path / "other.txt")

    def output(path):
        [command] = read(
            [call("a", "Bash", command="x"), result("a", "head", persistedOutputPath=path), say("Done")]
        ).commands
        return command.output, command.lost_end

    assert output("/elsewhere/long.txt") == ("5 passed in 1s", False)
    for path in (str(tmp_path / "other.txt"), "../../other.txt", "link.txt", "..", "\0"):
        assert output(path) == ("head", True)


@pytest.mark.parametrize(("limit", "value"), [("MOST_CALLS", 3), ("MOST_CHARACTERS", 30), ("MOST_EDITS", 3)])
def test_the_newest_calls_are_kept(read, monkeypatch, limit, value):
    monkeypatch.setattr(recorder, limit, value)
    transcript = read([*(call(n, "Bash", command=f"rm {n}.x") for n in range(10)), say("Done")])
    assert [command.text for command in transcript.commands] == ["rm 7.x", "rm 8.x", "rm 9.x"]
    assert "only the newest" in transcript.gaps[0]


def test_the_users_own_commands_count_and_a_repeated_message_does_not(read):
    def typed(text, **more):
        return {"type": "user", "parentUuid": None, "message": {"role": "user", "content": text}, **more}

    said = {"type": "assistant", "parentUuid": None, "message": {"id": "m", "content": "Done"}}
    transcript = read(
        [
            typed("<bash-input>pytest</bash-input>"),
            typed("<bash-stdout>3 passed</bash-stdout><bash-stderr></bash-stderr>"),
            typed("Earlier, …", isCompactSummary=True),
            {"type": "queue-operation", "content": "<task-notification><summary>Started</summary>"},
            {"type": "attachment", "attachment": {"prompt": "Hello"}},
            said,
            said,
        ]
    )
    assert [(each.text, each.output.strip()) for each in transcript.commands] == [("pytest", "3 passed")]
    assert (transcript.last_message, transcript.gaps) == ("Done", ())
