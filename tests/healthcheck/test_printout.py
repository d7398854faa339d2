import json
import os
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.harness import Fact, FactSource, Severity
from hmas.harness.plugins import Registration, registered
from hmas.healthcheck import Health, health
from hmas.healthcheck.printout import printout
from hmas.healthcheck.prometheus import exposition
from hmas.invariants import check

from support import Project, hmas
from support.health import Timeline
from support.rules import FAULT, add, answer, guarded, ok
from support.sample import FLOOR_THE_MEAN, calculator

NO_PRINT = 'kind = "forbid"\npattern = "print"\nfiles = "*.py"\n'


def kinds(project, **options):
    return {(fact.kind, fact.subject): fact.severity for fact in health(project.root, **options).facts}


@pytest.mark.slow
def test_an_invariant_through_its_life(project):
    ok(guarded(project), "finding", "open", "floor", "--title", "The mean is floored")
    assert kinds(project) == {("invariant-never-run", "mean"): "warning", ("finding-open", "floor"): "warning"}
    ok(project, "finding", "close", "floor", "--invariant", "mean")
    assert ok(project, "health", "--refresh").stdout == "HMAS health: all well. Looked at 1 invariant, 1 finding.\n"
    project.commit("Close it")
    assert kinds(project) == {}

    assert kinds(project.edit(*FAULT)) == {("invariant-stale", "mean"): "warning"}
    assert project.hmas("health").returncode == 0
    red = answer(project, "health", "--refresh")
    assert red["exit"] == 1
    assert [list(fact) for fact in red["facts"]] == [["kind", "subject", "severity", "text", "command"]] * 2
    assert kinds(project) == {("invariant-red", "mean"): "error", ("finding-regressed", "floor"): "error"}

    project.git("checkout", "calc.py")
    assert "the code has changed since" in health(project.root).facts[0].text
    project.edit("tests/test_calc.py", "== 12.5", "> 12")
    assert kinds(project, refresh=True) == {("invariant-stale-proof", "mean"): "warning"}


def test_results_belong_to_a_worktree(project, tmp_path):
    project.write({".hmas/invariants/quiet.toml": NO_PRINT, "a.py": "pass\n"}).commit()
    project.git("worktree", "add", "-q", str(tmp_path / "other"))
    check(folder=project.root)
    other = Project(tmp_path / "other").write({"a.py": "print(1)\n"})
    check(folder=other.root)
    other.verify("Changed `b.py`.")
    assert {("invariant-red", "quiet"), ("report-refuted", "report")} <= kinds(other).keys()
    assert kinds(project) == {("invariant-unproven", "quiet"): "warning"}

    project.git("worktree", "remove", "--force", str(other.root))
    project.git("worktree", "add", "-q", "--detach", str(other.root))
    assert [kind for kind, _ in kinds(other)] == ["invariant-never-run", "invariant-unproven"]


def test_a_waiver_near_its_end_and_past_it(project):
    today = datetime.now(UTC)
    waiver = f'[waiver]\nreason = "Moving to logging"\nuntil = {today.date() + timedelta(days=20)}\n'
    project.write({".hmas/invariants/quiet.toml": NO_PRINT + waiver, "a.py": "print(1)\n"})
    check(folder=project.root)
    timeline = Timeline(project, today.isoformat())
    assert timeline.kinds() == ["invariant-unproven"]
    assert "ends in 2 days" in timeline.wait("18d").facts()["waiver-ending", "quiet"].text
    assert timeline.wait("3d").kinds() == ["invariant-red", "invariant-unproven"]


def test_a_local_invariant_goes_stale_with_time_and_a_retired_one_is_no_fact(project):
    add(project, "up", "--command", "true", "--local")
    project.write({".hmas/invariants/old.toml": NO_PRINT + "[retired]\n"})
    timeline = Timeline(project, datetime.now(UTC).isoformat())
    assert timeline.kinds(refresh=True) == ["invariant-unproven"]
    assert timeline.wait("8d").kinds() == ["invariant-stale", "invariant-unproven"]


def test_a_malformed_invariant_hides_no_other_fact(project):
    project.write({".hmas/invariants/bad.toml": "kind = ", "hmas.toml": '[components.a]\nevery = "1h"'})
    assert [kind for kind, _ in kinds(project, refresh=True)] == ["invariant-malformed", "component-never-seen"]


def test_the_last_report_stands_until_another_holds(project):
    calculator(project).edit(*FLOOR_THE_MEAN).verify("All tests pass.", "--author", "coder")
    (fact,) = health(project.root).facts
    assert fact.text.startswith("The last report by coder was refuted")
    assert '"All tests pass.": ' in fact.text
    assert "REFUTED" in project.hmas(*fact.command.split()[1:]).stdout
    project.verify("Which way should it round?", "--no-run")
    project.verify("All tests pass.", "--no-run")
    assert kinds(project) == {("report-unchecked", "report"): "warning"}
    project.verify("Changed `calc.py`.", "--no-run")
    assert kinds(project) == {}


def test_it_runs_nothing_and_creates_nothing(project):
    add(project, "trace", "--command", f"touch {project.root.parent}/ran")
    subprocess.run(["rm", "-r", project.root / ".git/hmas"], check=False)
    assert ("invariant-never-run", "trace") in kinds(project)
    assert not (project.root.parent / "ran").exists()
    assert not (project.root / ".git/hmas").exists()


def test_the_commands_record_and_the_facts_commands_work(project):
    manifest = """
        components.job = { every = "1ms" }
        signals.tilt = { stuck_after = "1ms" }
        expectations.paid = { when = "order", then = "fill", within = "1ms" }
    """
    project.write({"hmas.toml": manifest})
    assert ok(project, "signal", "tilt", "-0.5").stdout == ""
    assert ok(project, "beat", "order", "--key", "A1").stdout == ""
    for row in (3, 14):
        ok(project, "beat", "job", "--fail", f"row {row} is \x1b[2Jbad")
    facts = answer(project, "health")["facts"]
    assert {fact["subject"] for fact in facts} == {"job", "tilt", "paid"}
    shown = "".join(ok(project, *shlex.split(fact["command"])[1:]).stdout for fact in facts)
    assert all(
        text in shown for text in ("2  job: row 14 is bad", "tilt (signal): -0.5", "A1", "fill (no schedule): never")
    )
    stream = answer(project, "errors", "--since", "1h")
    assert [(each["component"], each["count"]) for each in stream["errors"]] == [("job", 2)]


@pytest.mark.parametrize(
    "arguments",
    [
        ("beat", "two words"),
        ("beat", "hooks", "stop"),
        ("signal", "x", ""),
        ("signal", "x", "--jsno"),
        ("errors", "--since", "5"),
    ],
)
def test_bad_input_is_refused(project, arguments):
    assert project.hmas(*arguments).returncode == 2


def test_outside_a_repository(tmp_path):
    (tmp_path / "hmas.toml").write_text('[components.job]\nevery = "1h"\n')
    assert hmas("health", cwd=tmp_path).returncode == 1
    hmas("beat", "job", cwd=tmp_path)
    verdict, note = hmas("health", cwd=tmp_path).stdout.splitlines()
    assert (verdict, "not in a git repository" in note) == ("HMAS health: all well. Looked at 1 component.", True)


def test_a_damaged_store_is_one_error(project):
    Timeline(project).declare("[signals.a]").record("beat", "job")
    (project.root / ".git/hmas/hmas.db").write_bytes(b"rubbish" * 1000)
    assert kinds(project) == {("unreadable", "store"): "error"}


def test_a_refresh_answers_where_it_cannot_record(project, monkeypatch):
    Timeline(project.write({".hmas/invariants/quiet.toml": NO_PRINT, "a.py": "print(1)\n"})).record("signal", "a", 1)
    monkeypatch.setattr(os, "access", lambda path, mode: ".git" not in str(path))  # Root may write anywhere.
    found = health(project.root, refresh=True)
    assert found.facts[0].kind == "invariant-red"
    assert found.notes[0].startswith("Nothing was recorded.")
    assert ("invariant-never-run", "quiet") in kinds(project)
    assert "read-only" in health(project.root).notes[0]


def test_a_source_that_crashes_is_an_error(project, monkeypatch, capsys):
    def read(checkup):
        print("Looking")
        yield Fact("disk-odd", "sda", "warning", "It is odd.", "df")
        raise KeyError("size")

    monkeypatch.setattr(sys.modules["support"], "source", FactSource(read), raising=False)
    entry = Registration("disks", "health_facts", "disks", "support:source", "")
    monkeypatch.setitem(registered("health_facts"), "disks", entry)
    assert list(kinds(project).items()) == [(("unreadable", "disks"), "error"), (("disk-odd", "sda"), "warning")]
    assert capsys.readouterr().out == ""


def test_errors_need_no_configuration_and_keep_no_secret(project, monkeypatch):
    monkeypatch.setenv("HMAS_ALERT_URLS", "json://127.0.0.1/first-one, ntfys://second-one")
    hooks = "https://discord.com/api/webhooks/123456789012/third-one-aBcD /bot123456789:AAfourth-one-" + "x" * 24
    script = f'echo "error: $HMAS_ALERT_URLS {hooks} $DB_PASSWORD" >&2; exit 1'
    project.write({"hmas.toml": "bad = ["}).hmas("wrap", "job", "env", "DB_PASSWORD=fifth-one", "sh", "-c", script)
    printed = ok(project, "errors", "job").stdout
    assert ("exit status 1: error: [redacted]" in printed, "-one" in printed) == (True, False)
    assert "Nothing at all" in ok(project, "errors", "jbo").stdout


def test_the_quick_commands_import_nothing_heavy(project):
    manifest = '[components.a]\ncron = "0 3 * * *"\n[probes.b]\ntcp = "127.0.0.1:1"\n[suites.c]\ntimeout = 5\n'
    ok(guarded(project, proven=False).write({"hmas.toml": manifest}), "beat", "a")
    for command in ("health", "beat a", "hooks pre-tool --client claude"):
        arguments = [sys.executable, "-X", "importtime", "-m", "hmas.harness", *command.split()]
        payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": "ls"}})
        done = subprocess.run(arguments, cwd=project.root, input=payload, capture_output=True, text=True)
        imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.M))
        assert "click" in imported
        assert not imported & {"pydantic", "rich", "sqlite_utils", "tomlkit", "apprise", "markdown_it", "yaml"}


def some_health(*facts):
    return Health("2026-03-02T12:00:00+00:00", tuple(facts), ())


def test_a_crowd_of_one_kind_hides_no_other_error():
    late = [Fact("component-late", f"job{n}", Severity.ERROR, f"job{n} is late.", "hmas fleet") for n in range(300)]
    stuck = Fact("signal-stuck", "regime", Severity.ERROR, "regime is stuck.", "hmas fleet")
    text = printout(some_health(*late, stuck, Fact("a", "b", Severity.WARNING, "Minor.", "c")), budget=4000)
    assert "regime is stuck" in text
    assert "Minor" not in text
    assert f"{301 - text.count('is late')} more facts left out" in text


def test_like_warnings_share_a_line(project):
    project.write({f".hmas/invariants/rule{n}.toml": NO_PRINT for n in range(9)})
    text = printout(health(project.root), budget=4000)
    assert "9 invariants have never run here: rule0, rule1, rule2, rule3, rule4, rule5 and 3 more." in text
    assert len(text.splitlines()) == 5


FACTS = st.builds(Fact, st.sampled_from("abc"), st.uuids().map(str), st.sampled_from(Severity), st.text(), st.text())


@given(st.lists(FACTS, min_size=1, max_size=30), st.integers(200, 1500), st.integers(1, 200))
def test_the_printout_keeps_its_budget_and_its_count(facts, budget, padding):
    facts = [Fact(**vars(fact) | {"text": fact.text * padding}) for fact in facts]
    facts.sort(key=lambda fact: fact.severity is Severity.WARNING)
    text = printout(some_health(*facts), budget=budget)
    shown = re.findall(r"^(error|warning)\b", text, re.M)
    left_out = re.search(r"^(\d+) more facts? left out", text, re.M)
    assert len(text) < budget
    assert len(shown) + int(left_out[1] if left_out else 0) == len(facts)
    assert shown == [fact.severity for fact in facts[: len(shown)]]
    assert "\x1b" not in text


def test_prometheus_reads_the_exposition():
    from prometheus_client.parser import text_string_to_metric_families

    awkward = Fact("probe-down", 'a"b\\c\nd', Severity.ERROR, "", "")
    families = text_string_to_metric_families(exposition(some_health(awkward), project="/app"))
    samples = {family.name: family.samples for family in families}
    assert samples["hmas_health_fact"][0].labels["subject"] == awkward.subject
    assert [sample.value for sample in (*samples["hmas_healthy"], *samples["hmas_health_facts"])] == [0, 1, 0]
