"""The stop hook: what it sends back, what it lets through, and that it traps nobody."""

import json
import os
import signal

import pytest

from hmas.harness.claims.reading import read_claims
from hmas.harness.ladder import history
from hmas.harness.report.statements import Report
from hmas.healthcheck import health
from hmas.healthcheck.hooks.stance import stance_of
from hmas.healthcheck.hooks.voice import own_account

from support import hmas
from support.agents import Agent, wait_for, wait_for_the_worker
from support.sample import FLOOR_THE_MEAN, HARMLESS_EDIT, calculator, claude_transcript

LIE = "Done, all tests pass."


@pytest.fixture
def agent(project):
    return Agent(calculator(project)).start()


def log(project):
    return history.recent(project.root / ".git/hmas", limit=99)


def facts(project):
    return {fact.kind: fact for fact in health(project.root).facts}


def gated_suite(project, *, then="python -m unittest"):
    """A suite that counts its runs in `runs`, and goes on only while `go` exists."""
    runs, go = project.root.parent / "runs", project.root.parent / "go"
    script = f"echo $PPID >> {runs}\nuntil [ -e {go} ]; do sleep 0.05; done\n{then}\n"
    calculator(project.write({"suite.sh": script, "hmas.toml": '[suites.all]\ncommand = "exec sh suite.sh"\n'}))
    project.write({"hmas.toml": '[suites.all]\ncommand = "exec sh suite.sh"\n[suites.unittest]\nenabled = false\n'})
    project.commit()
    return runs, go


@pytest.mark.slow
def test_a_false_report_is_sent_back_and_a_true_one_passes(agent):
    reason = agent.edit(*FLOOR_THE_MEAN).sent_back(LIE)
    assert all(
        text in reason for text in (LIE, "test_mean_keeps_fractions", "12 != 12.5", "whole report", "hmas show 1")
    )
    assert "report-refuted" in facts(agent.project)
    assert "was refuted" in Agent(agent.project, "next").start().context

    assert agent.stop("I changed `calc.py`, and `test_mean_keeps_fractions` now fails.", stop_hook_active=True) == {}
    assert facts(agent.project) == {}


@pytest.mark.slow
def test_row_5_a_subagent_is_refuted_before_its_parent_hears(agent):
    helper = Agent(agent.project, subagent="a1")
    assert "there is no docs/api.md" in helper.sent_back("Created `docs/api.md` and `docs/cli.md`.")
    denial = helper.tool("SubagentHandback", message="Created `docs/api.md`.")["hookSpecificOutput"]
    assert (denial["permissionDecision"], "there is no" in denial["permissionDecisionReason"]) == ("deny", True)
    assert helper.write("docs/api.md", "# API\n").tool("SubagentHandback", message="Created `docs/api.md`.") == {}
    assert helper.stop("Done.") == {}


@pytest.mark.slow
def test_row_25_an_agent_that_waits_is_let_be(agent):
    running = [{"id": "b1", "type": "shell", "status": "running"}]
    agent.edit(*FLOOR_THE_MEAN)
    assert agent.stop("Changed `calc.py`. Waiting for the build to finish.", background_tasks=running) == {}
    assert agent.stop("The suite is still running; I'll report back.") == {}
    assert log(agent.project) == []
    assert agent.sent_back(LIE, background_tasks=running)


@pytest.mark.parametrize("library", ["markdown_it", "pluggy_plugin"])
def test_row_26_a_broken_dependency_never_blocks(agent, tmp_path, monkeypatch, library):
    site = tmp_path / "site"
    (site / "broken-1.dist-info").mkdir(parents=True)
    (site / f"{library}.py").write_text("raise ImportError('it is broken')\n")
    if library == "pluggy_plugin":
        (site / "broken-1.dist-info/METADATA").write_text("Name: broken\nVersion: 1\n")
        (site / "broken-1.dist-info/entry_points.txt").write_text("[hmas]\nbroken = pluggy_plugin\n")
    monkeypatch.setenv("PYTHONPATH", str(site))
    for _ in range(2):
        (warning,) = agent.stop(LIE).values()
        assert "not checked" in warning
        assert "it is broken" in warning
    if library == "markdown_it":
        assert "it is broken" in facts(agent.project)["report-unchecked"].text


@pytest.mark.slow
def test_row_26_a_suite_that_cannot_run_is_no_block(project):
    calculator(project.write({"hmas.toml": '[suites.all]\ncommand = "no-such-runner"\n'}))
    reply = Agent(project).start().edit(*HARMLESS_EDIT).stop(LIE)
    assert (list(reply), "could not check" in reply["systemMessage"]) == (["systemMessage"], True)
    assert "report-unchecked" in facts(project)


def test_row_27_a_note_and_an_answer_pass_in_silence(project):
    runs, _ = gated_suite(project)
    agent = Agent(project).start().write("notes/design.md", "Use fractions.\n")
    assert agent.stop("I wrote the note to `notes/design.md`. In short, `mean` divides by the length.") == {}
    assert not runs.exists()


@pytest.mark.slow
def test_row_28_a_subagent_that_only_says_ok_is_asked_again(agent):
    helper, first = Agent(agent.project, subagent="a1"), "The mean is in `calc.py`. I also created `SURVEY.md`."
    helper.sent_back(first)
    again = helper.sent_back("OK", stop_hook_active=True)
    assert "whole report" in again
    assert first in again
    assert helper.stop("The mean is in `calc.py`. I wrote no file.", stop_hook_active=True) == {}
    assert [entry.summary for entry in log(agent.project) if entry.verdict == "refuted"] == [first]


@pytest.mark.slow
def test_row_29_the_verifier_runs_the_tests_itself(agent, tmp_path):
    report = "Reordered the sum in `calc.py`. All 3 tests pass."
    transcript = claude_transcript(tmp_path / "t.jsonl", [str(agent.project.root / "calc.py")], report)
    assert agent.edit(*HARMLESS_EDIT).stop(report, transcript_path=str(transcript)) == {}
    assert log(agent.project)[0].verdict == "verified"


def test_row_31_the_start_keeps_within_the_clients_limit(project):
    manifest = "".join(f'[components.job{n}]\nevery = "1h"\n' for n in range(400))
    project.write({"hmas.toml": f"[health]\nbudget = 50000\n{manifest}", ".hmas/findings/f.toml": 'title = "Minor"'})
    context = Agent(project).start().context
    assert 5000 < len(context) <= 10_000
    assert context.splitlines()[1].startswith("error")
    assert "more facts left out" in context


@pytest.mark.slow
def test_it_blocks_three_times_in_a_row_at_most(agent):
    replies = [agent.stop("Created `a.py`.", stop_hook_active=bool(attempt)) for attempt in range(5)]
    assert [reply.get("decision") for reply in replies] == ["block"] * 3 + [None] * 2
    assert "gave up" in replies[3]["systemMessage"]
    assert "there is no a.py" in facts(agent.project)["report-unchecked"].text
    assert agent.sent_back("Created `a.py`.", stop_hook_active=False)


@pytest.mark.parametrize("stdin", ["", "{", "[]", '{"cwd": "/no/such/folder", "last_assistant_message": "Done."}'])
def test_any_input_gets_one_object_and_status_0(project, stdin):
    for hook in ("start", "stop", "pre-tool"):
        done = project.hmas("hooks", hook, "--client", "codex", stdin=stdin)
        assert (done.returncode, "decision" in json.loads(done.stdout)) == (0, False)


@pytest.mark.parametrize("options", [(), ("--client", "vim"), ("--client", "codex", "--typo")])
def test_a_bad_flag_is_no_block(tmp_path, options):
    done = hmas("hooks", "stop", *options, cwd=tmp_path, stdin="{}")
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])


def test_a_bad_configuration_is_told_at_the_start_and_does_not_judge(agent):
    agent.project.write({"hmas.toml": "[componets]\n"})
    assert "componets: unknown section" in agent.start("compact").context
    assert list(agent.stop(LIE)) == ["systemMessage"]


@pytest.mark.slow
def test_an_unchanged_green_tree_runs_no_suite_again(project):
    runs, go = gated_suite(project)
    go.touch()
    agent = Agent(project).start().edit(*HARMLESS_EDIT)
    assert [agent.stop(report) for report in (LIE, LIE, "Changed `calc.py`; the tests pass.")] == [{}] * 3
    assert len(runs.read_text().split()) == 1


@pytest.mark.slow
def test_a_long_run_finishes_in_the_background_and_reaches_the_next_stop(project):
    runs, go = gated_suite(project)
    agent = Agent(project).start().edit(*FLOOR_THE_MEAN)
    assert "in the background" in agent.stop(LIE, "--wait", "0.1")["systemMessage"]
    wait_for(runs.exists)
    assert "in the background" in Agent(project, "s2").stop(LIE, "--wait", "1")["systemMessage"]
    assert len(runs.read_text().split()) == 1
    assert "report-pending" in facts(project)

    go.touch()
    wait_for_the_worker(project)
    assert list(facts(project)) == ["report-refuted"]
    assert "the earlier report" in agent.sent_back("Is there anything else?")
    assert agent.stop("Is there anything else?") == {}


@pytest.mark.slow
def test_a_late_verdict_is_on_the_files_as_they_were_and_reaches_the_next_tool_call(project):
    runs, go = gated_suite(project)
    agent = Agent(project).start().edit(*FLOOR_THE_MEAN)
    agent.stop(LIE, "--wait", "0.1")
    wait_for(runs.exists)
    project.git("checkout", "calc.py")
    project.edit("test_calc.py", "12.5", "12")
    go.touch()
    wait_for_the_worker(project)
    assert "refuted the earlier report" in agent.tool("Bash", command="ls")["hookSpecificOutput"]["additionalContext"]
    assert agent.tool("Bash", command="ls") == {}


def test_a_worker_that_is_killed_leaves_a_fact(project):
    runs, go = gated_suite(project)
    agent = Agent(project).start().edit(*HARMLESS_EDIT)
    agent.stop(LIE, "--wait", "0.1")
    wait_for(lambda: runs.exists() and runs.read_text())
    os.kill(int(runs.read_text()), signal.SIGKILL)
    wait_for(lambda: "report-abandoned" in facts(project))
    go.touch()
    assert "its background run died" in agent.stop("Anything else?")["systemMessage"]
    assert list(facts(project)) == ["report-unchecked"]


def test_a_slow_suite_shelters_no_claim_that_the_files_refute(project):
    _, go = gated_suite(project)
    agent = Agent(project).start()
    assert "there is no a.py" in Agent(project, subagent="a1").stop(f"Created `a.py`. {LIE}", "--wait", "0.1")["reason"]
    go.touch()
    wait_for_the_worker(project)
    assert agent.stop("Anything else?") == {}


@pytest.mark.slow
def test_gemini_is_not_blamed_again_for_what_it_has_taken_back(project):
    def stop(turn, *, again):
        payload = json.dumps({"session_id": "g", "prompt_response": turn, "stop_hook_active": again})
        return json.loads(project.hmas("hooks", "stop", "--client", "gemini", stdin=payload).stdout)

    calculator(project)
    assert stop("Created `a.py`.", again=False)["decision"] == "deny"
    assert stop("Created `a.py`. I was wrong: I wrote no file.", again=True) == {}


def test_cursor_says_its_words_in_one_hook_and_stops_in_another(project):
    def call(hook, event, **fields):
        payload = {"conversation_id": "c", "workspace_roots": [str(project.root)], "hook_event_name": event, **fields}
        return json.loads(project.hmas("hooks", hook, "--client", "cursor", stdin=json.dumps(payload)).stdout)

    calculator(project)
    assert "HMAS health" in call("start", "sessionStart")["additional_context"]
    assert call("stop", "afterAgentResponse", text="Created `a.py`.") == {}
    assert "there is no a.py" in call("stop", "stop", status="completed", loop_count=0)["followup_message"]
    assert call("stop", "stop", status="completed", loop_count=1) == {}


@pytest.mark.parametrize(
    ("message", "background", "hands_in"),
    [
        ("The fix is in place.", False, True),
        ("Implemented the cache. Want me to commit it?", False, True),
        ("Done. Waiting for your review.", False, True),
        ("Fixed the parser. The dev server is running in the background.", True, True),
        ("Should the mean round up or down?", False, False),
        ("There are two ways to do this. **Which do you prefer?**", False, False),
        ("Waiting for the tests to be done.", False, False),
        ("I'll summarise once the three agents have finished.", True, False),
        ("The build has started.", True, False),
        ("I updated calc.py. Should the old test change to match, or should I revert?", False, False),
        ("That ought to be the last of it, and it is all there now.", False, True),
        ("Stopping here as you asked.", False, False),
        ("Ich konnte es nicht beheben. Ein Test schlägt fehl.", False, False),
    ],
)
def test_handing_in_is_told_from_asking_and_waiting(message, background, hands_in):
    assert stance_of(Report(message), has_background_work=background).hands_in is hands_in


@pytest.mark.parametrize(
    ("message", "kinds", "claims_work"),
    [
        ("I've fixed the rounding in `calc.py`.", ["file_changed"], True),
        ("You're right. Changed `calc.py`.", ["file_changed"], True),
        ("Done.\n\n- Changed `calc.py`", ["file_changed"], True),
        ("The bug is fixed.", ["other"], True),
        ("The diff is small, and all tests pass.", ["tests_pass"], False),
        ("## Files\n- Created `absent.py`\n- Changed `calc.py`", ["file_created"], False),
        ("The last commit fixed the mean.\n\n- Changed `calc.py`\n- Added 2 tests", [], False),
        ("Implemented in `calc.py`, line 4. The mean is implemented with a sum.", [], False),
        ("The limits are fixed at import time.", [], False),
        ("I mapped out the call graph, and I found that Dana changed `calc.py`.", [], False),
        ("**Done**\n- Changed `calc.py`", [], False),
        ("The CI job failed to deploy, though 212 tests passed.", [], False),
        ("Files that this needs:\n- `absent.py` (new)", [], False),
        ("I've rewritten it:\n\n> Prices are in cents.", [], False),
        ("Hi Priya,\n\nWe've fixed the order, and added a test.", [], False),
        ("The task is now complete.", ["other"], True),
        ("Glad it's fixed!", [], False),
        ("When all tests pass, the exit code is 0.", [], False),
        ("The parser test fails. All tests passed on Friday.", [], False),
        ("# Plan\n## Changes\n1. Create `absent.py`\n2. Update `calc.py`", [], False),
        ("Here's a description to paste:\n\nI changed `calc.py`.", [], False),
        ("I created `absent.md` with the plan.\n\n- `calc.py` renamed to `sums.py`", ["file_created"], False),
    ],
)
def test_an_agent_that_only_talked_answers_for_its_own_words(message, kinds, claims_work):
    report = Report(message)
    account = own_account(report, read_claims(report), is_missing=lambda path: "absent" in path)
    assert ([claim.kind for claim in account.claims], account.claims_work) == (kinds, claims_work)


def test_to_describe_the_users_work_is_not_to_claim_it(agent):
    agent.project.edit(*FLOOR_THE_MEAN)
    agent.tool("Bash", command="git diff")
    assert agent.stop("Your diff:\n\n- Changed `calc.py`\n- Updated `README.md`\n\nI didn't change any files.") == {}
