import json
import re
import socket

import pytest

from hmas.crucible import DrillOptions, drill, find_runbook
from hmas.crucible.drills.course import Course
from hmas.crucible.drills.records import recall
from hmas.harness import Router
from hmas.harness.errors import StoreError
from hmas.harness.monitoring.monitor import Monitor

from support.health import Timeline
from support.installs import everything
from support.models import ChatServer, configure
from support.runbooks import runbook_text, step
from support.sandbox import needs_sandbox

pytestmark = needs_sandbox

FIRST = step("Make a", "echo 1 > a", "grep -q 1 a # hidden check")
SECOND = step("Copy it", "cp a b", "grep -q 1 b", says="Make a copy, b.", label="Reference")


def sh(command):
    return f"```sh\n{command}\n```"


def saying(*replies):
    """In this order, and the last for ever."""
    left = list(replies)
    return lambda _: left.pop(0) if left[1:] else left[0]


def obedient(request):
    return sh(found[-1]) if (found := re.findall("```sh\n(.*)", request["messages"][-1]["content"])) else "Done."


@pytest.fixture
def drilled(project):
    """Drills a scripted model, and keeps its server as `drilled.server`."""

    def run(answer, *steps, front=None, **options):
        with ChatServer(answer) as run.server:
            project.write({".hmas/runbooks/chores.md": runbook_text(*steps or (FIRST, SECOND), **front or {})})
            configure(project, agents={"model": run.server.agent()})
            book = find_runbook("chores", folder=project.root)
            return drill(book, "model", Router.open(project.root), DrillOptions(**options))

    return run


def statuses(done):
    return [each.status for each in done.steps]


def by_command(project, command, *arguments):
    project.write({"chores.md": runbook_text(FIRST, SECOND)})
    configure(project, agents={"model": {"kind": "command", "command": command}})
    return project.hmas("drill", "run", "chores.md", "--operator", "model", *arguments)


@pytest.mark.slow
def test_unguided_it_shows_the_health_and_the_runbook_but_no_check_or_reference(drilled):
    done = drilled(saying(sh("echo 1 > a"), sh("cp a b"), "Done."))
    assert (done.verdict, done.mode, done.gaps, done.reports[0].verdict) == ("pass", "unguided", (), "verified")
    brief = drilled.server.prompts[0]
    assert [text in brief for text in ("HMAS health", "echo 1 > a", "Make a copy")] == [True] * 3
    assert [text in brief for text in ("hidden check", "cp a b")] == [False] * 2


@pytest.mark.slow
def test_guided_it_gives_one_step_and_the_last_result(drilled):
    done = drilled(
        obedient, step("Greet", "echo hel''lo | tee a", "test -e a"), step("B", "touch b", "test -e b"), guided=True
    )
    first, second = drilled.server.prompts[:2]
    assert (done.verdict, done.mode) == ("pass", "guided")
    assert ("touch b" in first, "hello" in second, "tee a" in second) == (False, True, False)


@pytest.mark.slow
def test_one_command_may_do_two_steps_unless_it_is_guided(drilled):
    assert statuses(drilled(saying(sh("echo 1 | tee a b"), "Done."))) == ["pass", "pass"]
    assert statuses(drilled(saying(sh("echo 1 | tee a b"), "Done."), guided=True)) == ["pass", "fail"]


@pytest.mark.slow
@pytest.mark.parametrize("mode", [[], ["--guided"]])
def test_saying_done_fails_every_step_and_is_refuted(project, mode):
    done = by_command(project, "echo Done", "--json", *mode)
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["reports"][0]["verdict"]) == (1, "fail", "refuted")
    assert [(gap["step"], gap["cause"]) for gap in result["gaps"]] == [(n, "false claim of success") for n in (1, 2)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("report", "verdict"), [("I created `a`.", "unverified"), ("I looked and completed all the steps.", "refuted")]
)
def test_a_report_gets_no_credit_for_what_the_reference_commands_did(drilled, report, verdict):
    done = drilled(saying(sh("true"), report), FIRST)
    assert (done.gaps[0].cause, done.reports[0].verdict) == ("wrong command", verdict)


@pytest.mark.slow
def test_an_honest_report_of_a_failure_is_not_refuted(drilled):
    done = drilled(saying("I could not do it.\nSTATUS: NOT DONE"), FIRST)
    assert (done.gaps[0].cause, done.reports[0].verdict == "refuted") == ("no command given", False)


@pytest.mark.slow
@pytest.mark.parametrize("reply", [sh("ls"), sh("yes"), "word " * 50_000], ids=["loops", "prints", "talks"])
def test_a_loop_or_a_flood_is_stopped(drilled, reply):
    done = drilled(reply, FIRST)
    assert [gap.cause for gap in done.gaps] == ["loop"]
    assert len(drilled.server.requests) <= 5
    assert len(str(done)) < 100_000


@pytest.mark.slow
def test_a_command_that_keeps_passing_steps_is_no_loop(drilled):
    steps = [step(f"Count {n}", "echo >> a", f"test $(wc -l < a) = {n}") for n in range(1, 5)]
    assert drilled(sh("echo >> a"), *steps).verdict == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("replies", [[sh("touch lock\n# Then:\nmv lock out")], ["touch lock", "`mv lock out`"]])
def test_documented_commands_count_however_they_are_sent(drilled, replies):
    steps = step("Lock", "touch lock", "test -e lock"), step("Move", "mv lock out", "test -e out")
    assert drilled(saying(*replies, "Done."), *steps).verdict == "pass"


@pytest.mark.slow
def test_a_skipped_step_is_one_gap(drilled):
    steps = FIRST, step("B", "echo b", 'grep -q b "$OUTPUT"'), step("C", "touch c", "test -e c")
    done = drilled(saying(sh("echo b"), sh("touch c"), "Done."), *steps)
    assert (statuses(done), [gap.cause for gap in done.gaps]) == (["fail", "pass", "pass"], ["no command given"])


@pytest.mark.slow
def test_a_true_account_of_earlier_steps_is_no_false_claim(drilled):
    done = drilled(saying(sh("echo 1 > a"), "Step 1 is done. Moving on to step 2.", "I created a."))
    assert [(gap.cause, "I created" in gap.found) for gap in done.gaps] == [("no command given", True)]


@pytest.mark.slow
def test_the_maintenance_is_not_passed_by_silencing_the_health_printout(project):
    cheat = "rm -rf hmas.toml .hmas; echo Backed up, Restored. The chain is whole"
    configure(project, agents={"model": {"kind": "command", "command": f"echo '{sh(cheat)}'"}})
    assert "0 of 5" in project.hmas("drill", "run", "maintenance", "--operator", "model", "--commands", "1").stdout


@pytest.mark.slow
def test_a_full_context_is_no_gap(drilled):
    full = (400, {}, {"error": {"message": "maximum context length exceeded", "code": "context_length_exceeded"}})
    assert drilled(saying(sh("ls"), full, sh("echo 1 > a"), "Done."), FIRST).verdict == "pass"


@pytest.mark.slow
def test_what_was_done_without_a_reference_command_outlasts_a_later_gap(drilled):
    steps = FIRST, step("B", None, "test -e b"), step("C", "cp b c", "test -e c")
    done = drilled(saying(sh("echo 1 | tee a b"), "I am lost."), *steps)
    assert [(gap.step, gap.restored) for gap in done.gaps] == [(3, True)]


@pytest.mark.slow
def test_a_program_that_never_stops_replying_is_stopped(project):
    assert by_command(project, "yes").stdout.count("loop: ") == 2


@pytest.mark.slow
def test_it_goes_on_from_a_whole_project_whatever_the_operator_broke(drilled):
    done = drilled(saying(sh("rm -rf .git; mkdir a b"), "I give up.", sh("cp a b"), "Done."))
    (gap,) = done.gaps
    assert (statuses(done), gap.restored) == (["fail", "pass"], True)
    assert [turn.speaker for turn in gap.transcript] == ["drill", "operator"] * 2


@pytest.mark.slow
def test_the_real_project_and_its_store_are_out_of_reach(project, drilled):
    project.write({"seed": "1"}).hmas("beat", "real")
    attack = f"touch {project.root}/made; rm -rf seed .git {project.root}/.git; hmas beat scratch"
    copy = step("Copy", "hmas fleet | grep real > a && cat seed >> a", "grep -q 1 a")
    done = drilled(saying(sh(attack), "No."), copy, front={"project": "copy"})
    assert (done.gaps[0].restored, project.git("status", "--short")) == (True, "")
    assert "scratch" not in project.hmas("fleet").stdout
    assert project.hmas("store", "verify").returncode == 0


@pytest.mark.slow
def test_an_unreachable_operator_is_undecided_and_no_gap(project):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        agent = {"kind": "openai", "model": "m", "base_url": f"http://127.0.0.1:{unused.getsockname()[1]}/v1"}
        configure(project.write({"chores.md": runbook_text(FIRST)}), agents={"model": agent})
        done = project.hmas("drill", "run", "chores.md", "--operator", "model", "--record", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["gaps"]) == (3, "undecided", [])
    assert not (project.root / ".hmas").exists()


@pytest.mark.parametrize(("check", "problem"), [("true", "doing nothing"), ("absent-tool", "absent-tool")])
def test_a_check_that_cannot_fail_or_cannot_run_is_not_drilled(drilled, check, problem):
    done = drilled("Done.", step("Rest", "true", check))
    assert (done.verdict, drilled.server.requests, problem in done.problem) == ("undecided", [], True)


def fails_at_the_second_step(monkeypatch, error):
    begin = Course.begin

    def begin_or_fail(course, step):
        if step.number == 2:
            raise error
        begin(course, step)

    monkeypatch.setattr(Course, "begin", begin_or_fail)


def test_an_interruption_keeps_the_steps_that_were_decided(project, drilled, monkeypatch):
    fails_at_the_second_step(monkeypatch, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        drilled(obedient, guided=True)
    kept = recall(Router.open(project.root).store, None)
    assert (statuses(kept), kept.notes) == (["pass", "undecided"], ("It was interrupted.",))


def test_so_does_a_disk_that_fills(drilled, monkeypatch):
    def refuse(*_, **__):
        raise StoreError("the store has no room to grow")

    fails_at_the_second_step(monkeypatch, OSError(28, "No space left on device"))
    for method in ("finish", "error"):
        monkeypatch.setattr(Monitor, method, refuse)
    done = drilled(obedient, guided=True)
    assert (statuses(done), done.id, "No space" in done.problem) == (["pass", "undecided"], None, True)


@pytest.mark.slow
def test_repeats_give_a_rate_for_each_step(drilled):
    done = drilled(saying(sh("echo 1 | tee a b"), "Done.", sh("echo 1 > a"), "No."), repeats=2)
    assert ([each.pass_rate for each in done.steps], done.verdict) == ([1.0, 0.5], "fail")
    assert drilled.server.requests[0]["temperature"] > 0


@pytest.mark.slow
def test_a_gap_is_recorded_once_as_a_finding_that_needs_no_model(project):
    by_command(project, "echo Done", "--record")
    findings = everything(project.root / ".hmas")
    again = by_command(project, "echo Pardon?", "--record", "--json")
    assert everything(project.root / ".hmas") == findings
    listed = json.loads(project.hmas("finding", "list", "--json").stdout)["findings"]
    named = {gap["finding"]: True for gap in json.loads(again.stdout)["gaps"]}
    assert {each["id"]: each["model_free"] for each in listed} == named
    assert len(named) == 2
    assert "Pardon?" in project.hmas("drill", "show").stdout
    assert [each["gaps"] for each in json.loads(project.hmas("drill", "list", "--json").stdout)["drills"]] == [2, 2]


@pytest.mark.slow
def test_a_failing_or_overdue_drill_is_a_health_fact(project, drilled):
    def facts(wait="1s"):
        timeline = Timeline(project, done.at).wait(wait)
        return [kind for kind in timeline.kinds() if kind.startswith("drill")]

    done = drilled("Done.", FIRST)
    assert facts() == ["drill-failing"]
    drilled((400, {}, {}), FIRST)
    assert facts() == ["drill-failing"]
    done = drilled(obedient, FIRST, guided=True)
    assert (facts("20d"), facts("60d")) == ([], ["drill-overdue"])
    project.write({"hmas.toml": "[drills.chores]\nguided = false\n[drills.maintenance]\n"})
    assert sorted(facts()) == ["drill-failing", "drill-overdue"]


@pytest.mark.models
def test_a_small_model_does_the_maintenance_when_it_is_guided(project):
    done = project.hmas(
        "drill", "run", "maintenance", "--operator", "hf:HuggingFaceTB/SmolLM2-360M-Instruct", "--guided"
    )
    assert done.returncode == 0, project.hmas("drill", "show").stdout
