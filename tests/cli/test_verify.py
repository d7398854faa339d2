import json
import os
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import jsonschema
import pytest

from support import HMAS, Project, hmas
from support.sample import FLOOR_THE_MEAN, HARMLESS_EDIT, calculator, claims_of, claude_transcript


@pytest.fixture
def changed(project):
    return calculator(project).edit(*HARMLESS_EDIT)


def is_alive(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout[:1] not in {
        "",
        "Z",
    }


@pytest.mark.slow
def test_the_worst_comes_first_with_a_command_that_reproduces_it(project):
    calculator(project).edit(*FLOOR_THE_MEAN)
    done = project.hmas("verify", "-", stdin="Changed `calc.py`. All tests pass.")
    assert done.returncode == 1
    assert done.stdout.index("All tests pass.") < done.stdout.index("calc.py was modified")
    command = next(line.strip()[2:] for line in done.stdout.splitlines() if line.strip().startswith("$ "))
    assert subprocess.run(command, shell=True, cwd=project.root, capture_output=True).returncode == 1


@pytest.mark.slow
def test_json_holds_the_report_as_given_and_the_receipt(changed):
    report = "Changed `calc.py`.\n\n  Confidence: 80%\n"
    result = changed.verify(report, "--author", "me", "--task", "swap", "--no-run")
    assert result["report"] == report
    assert {"author": "me", "task": "swap", "confidence": 0.8, "id": 1}.items() <= result["receipt"].items()
    assert changed.hmas("store", "verify", "--head", result["receipt"]["head"]).returncode == 0


def test_every_run_is_stored_and_shown_again(changed):
    result = changed.verify("All 3 tests pass.")
    changed.verify("Deleted `calc.py`.")
    log = json.loads(changed.hmas("log", "--json").stdout)["verifications"]
    assert [(entry["id"], entry["verdict"]) for entry in log] == [(2, "refuted"), (1, "verified")]
    shown = json.loads(changed.hmas("show", "1", "--json").stdout)
    assert set(shown.pop("tests")["unittest"].values()) == {"passed"}
    assert shown == result
    assert changed.hmas("show", "3").returncode == 2


def test_a_pass_is_cached_until_the_content_changes(changed):
    assert [changed.verify("Tests pass.")["suites"][0]["cached"] for _ in range(2)] == [False, True]
    assert changed.edit(*FLOOR_THE_MEAN).verify("Tests pass.")["verdict"] == "refuted"


def test_markdown_cannot_be_steered_by_the_report(changed):
    done = changed.hmas("verify", "-", "--format", "markdown", stdin="Deleted `calc.py` | <img src=x> @all \x1b[2J")
    assert "### ❌ HMAS: refuted" in done.stdout
    assert r"\| \<img" in done.stdout
    assert "@all" not in done.stdout
    assert "\x1b" not in done.stdout


def test_no_run_runs_nothing_and_leaves_only_run_claims_unverified(changed, tmp_path):
    changed.write({"test_trap.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n"})
    assert changed.verify("Changed `calc.py`.", "--no-run")["verdict"] == "verified"
    assert changed.verify("Changed `calc.py`. Tests pass.", "--no-run")["verdict"] == "unverified"
    assert not (tmp_path / "ran").exists()


def test_strict_counts_unchecked_claims(changed):
    assert changed.verify("It handles empty input.", "--no-run")["verdict"] == "no-claim"
    assert changed.verify("It handles empty input.", "--no-run", "--strict")["verdict"] == "unverified"


def test_a_commit_is_judged_by_its_message_and_not_by_the_working_tree(changed):
    sha = changed.commit("Update calc.py\n\nCo-Authored-By: Claude <bot@example.com>")
    changed.write({"README.md": "Edited later."})
    own = json.loads(changed.hmas("verify", "--commit", sha, "--no-run", "--json").stdout)
    assert (own["verdict"], own["receipt"]["author"]) == ("verified", "Claude")
    assert changed.verify("Update README.md", "--commit", sha, "--no-run")["verdict"] == "refuted"


def test_a_transcript_outside_a_repository(tmp_path):
    steps = ["/work/calc.py", ("pytest", "3 passed in 0.01s", 0)]
    for message, verdict in (("Changed `calc.py`. 3 tests pass.", "verified"), ("4 tests pass.", "refuted")):
        transcript = claude_transcript(tmp_path / "session.jsonl", steps, message)
        result = json.loads(hmas("verify", "--transcript", transcript, "--json", cwd=tmp_path).stdout)
        assert (result["verdict"], result["report"], result["receipt"]["author"]) == (
            verdict,
            message,
            "claude-code/m1",
        )


def test_typed_claims_follow_the_published_schema(changed, tmp_path):
    schema = json.loads(changed.hmas("schema").stdout)
    assert schema == json.loads((Path(__file__).parents[2] / "docs/claims.schema.json").read_text())
    file = tmp_path / "claims.json"
    for passed, status in ((3, 0), (4, 1)):
        document = {"claims": [{"kind": "test_count", "passed": passed}, {"kind": "file_changed", "path": "calc.py"}]}
        jsonschema.validate(document, schema)
        file.write_text(json.dumps(document))
        assert changed.hmas("verify", "--claims", file).returncode == status


def test_typed_claims_do_not_escape_the_gates(project, tmp_path):
    (tmp_path / "claims.json").write_text('[{"kind": "file_changed", "path": "calc.py"}]')
    assert (
        calculator(project).edit(*FLOOR_THE_MEAN).hmas("verify", "--claims", tmp_path / "claims.json").returncode == 1
    )


def test_every_fault_in_a_claims_file_is_reported_at_once(changed, tmp_path):
    faults = [{"kind": "nope"}, {"kind": "file_changed"}, {"kind": "test_count", "passed": "3", "extra": 1}]
    (tmp_path / "claims.json").write_text(json.dumps({"claims": faults}))
    done = changed.hmas("verify", "--claims", tmp_path / "claims.json")
    assert done.returncode == 2
    assert all(place in done.stderr for place in ("claims.0", "claims.1.path", "claims.2.passed", "claims.2.extra"))


def test_secrets_are_neither_printed_nor_stored(changed, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2-hunter2")
    changed.write({".gitignore": ".env\n", ".env": "DB_PASSWORD=Swordfish99\n"})
    result = changed.verify(
        "Changed `calc.py` using hunter2-hunter2, Swordfish99 and db://me:pa55word@host.", "--task", "Swordfish99"
    )
    stored = b"".join(file.read_bytes() for file in (changed.root / ".git/hmas").rglob("*") if file.is_file())
    assert result["report"].count("[redacted]") == 3
    for secret in ("hunter2", "Swordfish99", "pa55word"):
        assert secret not in json.dumps(result)
        assert secret.encode() not in stored


def test_the_project_is_left_as_it_was(changed):
    changed.write({"new.py": "X = 1\n"})

    def state():
        files = (file for file in changed.root.rglob("*") if file.is_file() and ".git/hmas" not in str(file))
        return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}

    before = state()
    assert changed.verify("All tests pass.")["verdict"] == "verified"
    assert state() == before


def test_the_rules_are_those_of_the_base(project):
    project.write({"hmas.toml": '[suites.own]\ncommand = "false"\n'}).commit()
    result = project.write({"hmas.toml": '[suites.own]\ncommand = "true"\n'}).verify("Tests pass.")
    assert result["verdict"] == "refuted"
    assert any("base's version was used" in note for note in result["notes"])


def test_a_report_inside_the_project_is_not_part_of_the_change(changed):
    changed.write({"report.md": "Only `calc.py` changed."})
    assert changed.hmas("verify", "report.md", "--no-run").returncode == 0


def test_a_repository_without_commits(project):
    assert project.write({"a.py": "X = 1\n"}).verify("Created `a.py`.")["verdict"] == "verified"
    assert "no commits yet" in project.hmas("verify", "-", "--base", "HEAD", stdin="Done").stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-8-sig", "cp1252"])
def test_other_encodings(changed, tmp_path, encoding):
    (tmp_path / "report.txt").write_bytes("Voilà.\r\nDeleted `calc.py`.\r\n".encode(encoding))
    assert changed.hmas("verify", tmp_path / "report.txt", "--no-run").returncode == 1


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b" \n", [], "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff", [], "binary"),
        (b"x" * 2_000_000, [], "limit"),
        (b"Done. " * 50_000, [], "characters of prose"),
        (b"Done", ["--base", "nope"], "Unknown revision 'nope'"),
        (b"Done", ["--base=--all"], "Unknown revision"),
        (b"Done", ["--rungs", "1,2"], "Rung 0 cannot be left out"),
        (b"Done", ["--artifact", "gone.txt"], "no such artifact"),
        (b"Done", ["--transcript", "gone.jsonl"], "gone.jsonl"),
    ],
    ids=range(9),
)
def test_bad_input_gets_one_clear_error(changed, tmp_path, content, arguments, message):
    (tmp_path / "report.md").write_bytes(content)
    done = changed.hmas("verify", tmp_path / "report.md", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_no_repository(tmp_path):
    done = hmas("verify", "-", cwd=tmp_path, stdin="Done")
    assert done.returncode == 2
    assert "not in a git repository" in done.stderr


def test_a_shallow_clone_without_the_base(changed, tmp_path):
    base = changed.git("rev-parse", "HEAD")
    changed.commit("Update calc.py")
    Project(tmp_path / "other").git("clone", "-q", "--depth=1", f"file://{changed.root}", "clone")
    for arguments in (["-", "--base", base], ["--commit", "HEAD"]):
        done = hmas("verify", *arguments, cwd=tmp_path / "other/clone", stdin="Done")
        assert done.returncode == 2
        assert "shallow clone" in done.stderr


def test_a_damaged_store_costs_only_the_record(changed):
    changed.verify("Done", "--no-run")
    (changed.root / ".git/hmas/hmas.db").write_bytes(b"not a database" * 100)
    result = changed.verify("Deleted `calc.py`.")
    assert (result["verdict"], result["receipt"]["id"]) == ("refuted", None)
    assert any(note.startswith("Nothing was recorded") for note in result["notes"])


@pytest.mark.slow
def test_a_locked_store_costs_only_the_record(changed):
    changed.verify("Done", "--no-run")
    holder = sqlite3.connect(changed.root / ".git/hmas/hmas.db")
    holder.execute("BEGIN EXCLUSIVE")
    result = changed.verify("Changed `calc.py`.", "--no-run")
    holder.close()
    assert result["verdict"] == "verified"
    assert any("locked" in note for note in result["notes"])


def hanging(project, tmp_path):
    command = f"sleep 600 & echo $! > {tmp_path}/pid; wait"
    project.write({"hmas.toml": f'[suites.slow]\ncommand = "{command}"\n'}).commit()
    return project.write({"a.py": "X = 1\n"})


def test_a_hanging_suite_is_unverified_and_leaves_no_child(project, tmp_path):
    result = hanging(project, tmp_path).verify("Tests pass.", "--timeout", "1")
    assert "timed out" in claims_of(result, "unverified")["tests_pass"]["found"]
    assert not is_alive(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_a_killed_hmas(project, tmp_path, ending):
    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    (tmp_path / "report.md").write_text("Tests pass.")
    pid_file, command = tmp_path / "pid", [HMAS, "verify", tmp_path / "report.md"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}

    def allow_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        command, cwd=hanging(project, tmp_path).root, env=environment, preexec_fn=allow_interrupts
    ) as process:
        wait_until(lambda: pid_file.exists() and pid_file.read_text().strip())
        process.send_signal(ending)
    assert process.returncode not in {0, 1}
    wait_until(lambda: not is_alive(int(pid_file.read_text())))


def test_a_transcript_that_ends_on_a_failure_does_not_support_done(tmp_path):
    transcript = claude_transcript(tmp_path / "session.jsonl", [("pytest", "1 failed, 2 passed in 0.01s", 1)], "Done.")
    assert hmas("verify", "--transcript", transcript, cwd=tmp_path).returncode == 3


def test_a_change_can_mend_the_rules_of_its_base(project):
    project.write({"hmas.toml": '[suites.own]\ncomand = "true"\n'}).commit()
    assert project.edit("hmas.toml", "comand", "command").verify("Tests pass.")["verdict"] == "verified"


@pytest.mark.invariant("evidence-once")
def test_a_failure_that_refutes_several_claims_is_shown_once(project):
    calculator(project).edit(*FLOOR_THE_MEAN)
    done = project.hmas("verify", "-", stdin="Done.\n\nAll tests pass.\n\nI ran the suite: 3 passed.")
    assert done.stdout.count("\nrefuted") == 3
    assert done.stdout.count("12 != 12.5") == 1


def test_a_transcript_may_be_standard_input_but_only_one_input_may(tmp_path):
    steps = [("pytest", "3 passed in 0.01s", 0)]
    text = Path(claude_transcript(tmp_path / "session.jsonl", steps, "3 tests pass.")).read_text()
    assert hmas("verify", "--transcript", "-", cwd=tmp_path, stdin=text).stdout.startswith("VERIFIED")
    assert "Only one of" in hmas("verify", "-", "--transcript", "-", cwd=tmp_path, stdin=text).stderr


def test_a_timeout_may_have_a_unit(project, tmp_path):
    result = hanging(project, tmp_path).verify("Tests pass.", "--timeout", "200ms")
    assert "timed out after 0.2 s" in claims_of(result, "unverified")["tests_pass"]["found"]


def test_a_suite_cannot_give_orders_to_ci_through_the_verdict(project):
    project.write({"hmas.toml": '[suites.own]\ncommand = "cat out; false"\n', "out": "::error::a\nb ##[error]c\n"})
    project.commit()
    printed = project.hmas("verify", "-", stdin="Tests pass.").stdout
    assert "error::a" in printed
    assert "##[" not in printed and not any(line.lstrip().startswith("::") for line in printed.splitlines())


def test_a_claims_file_full_of_faults_gets_a_short_message(changed, tmp_path):
    (tmp_path / "claims.json").write_text(json.dumps([1] * 5000))
    assert changed.hmas("verify", "--claims", tmp_path / "claims.json").stderr.endswith("and 4,950 more\n")
