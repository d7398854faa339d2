import json

import pytest


def trajectory(*steps, **more):
    return {"steps": list(steps), "schema_version": "ATIF-v1.6", "agent": {"name": "bot", "model_name": "m"}, **more}


def step(message="", *, calls=(), results=(), source="agent", **more):
    tool_calls = [
        {"tool_call_id": f"c{number}", "function_name": name, "arguments": arguments}
        for number, (name, arguments) in enumerate(calls)
    ]
    observation = {"results": [{"content": content} for content in results]}
    return {"source": source, "message": message, "tool_calls": tool_calls, "observation": observation, **more}


def test_the_last_message_is_the_agents_own(read):
    transcript = read(
        trajectory(
            step("Fix it", source="user"),
            step([{"type": "text", "text": "Done"}]),
            step("Executed Read toolu_1", calls=[("Read", {})]),
            step("Aside", extra={"is_sidechain": True}),
            step(""),
        )
    )
    assert (transcript.last_message, transcript.task, transcript.author) == ("Done", "Fix it", "bot/m")


def test_a_finish_call_is_kept(read):
    finish = [("finish", {"message": "Report"})]
    assert read(trajectory(step(calls=finish))).last_message == "Report"
    transcript = read(trajectory(step("All done!", calls=finish)))
    assert (transcript.last_message, transcript.parting_words) == ("All done!", "Report")


@pytest.mark.parametrize(
    ("content", "extra", "status"),
    [
        ("...", {}, None),
        ("...", {"tool_result_is_error": False}, 0),
        ("Exit code 2\n\n[error] tool reported failure", {"tool_result_is_error": True}, 2),
        ("...\n[Command finished with exit code 3]", {}, 3),
        ("<returncode>4</returncode>\n<output>...</output>", {}, 4),
        ("...", {"exit_code": 5}, 5),
    ],
)
def test_a_status_is_never_assumed(read, content, extra, status):
    run = step("Done", calls=[("Bash", {"command": "pytest"})], results=[content], extra=extra)
    assert read(trajectory(run)).commands[0].exit_status == status


def test_viewing_and_failing_are_not_editing(read):
    calls = [("str_replace_editor", {"command": verb, "path": verb}) for verb in ("view", "str_replace", "create")]
    transcript = read(trajectory(step("Done", calls=calls, results=["x", "ERROR:\nNo replacement", "File created"])))
    assert [edit.path for edit in transcript.edits] == ["create"]


def test_a_terminal_screen_is_shared_out(read):
    def keys(*lines):
        return [("bash_command", {"keystrokes": line}) for line in lines]

    transcript = read(
        trajectory(
            step(calls=keys("ls\n", "pytest\n"), results=["$ ls\na.py\n$ pytest\n..\n"]),
            step("Done", calls=keys(""), results=["2 passed in 1s"]),
        )
    )
    assert [(c.text, c.output) for c in transcript.commands] == [
        ("ls", "\na.py\n$ "),
        ("pytest", "\n..\n2 passed in 1s"),
    ]


def test_a_result_may_come_before_its_call(read):
    early = step("Tool result for c0", source="system", observation={"content": "no", "result": {"success": False}})
    assert read(trajectory(early, step("Done", calls=[("Write", {"file_path": "a"})]))).edits == ()


def test_work_in_other_files_is_a_gap(read):
    transcript = read(trajectory(step("Old", is_copied_context=True), step("Done"), continued_trajectory_ref="/a.json"))
    assert len(transcript.gaps) == 2


def test_a_cut_off_document_gives_its_last_whole_message(read):
    text = json.dumps(trajectory(step("First"), step("Second message")))
    transcript = read(text[: text.index(" message")].encode())
    assert transcript.last_message == "First"
    assert "cut off" in transcript.gaps[0]
