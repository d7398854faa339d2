"""Each decision of the gate and the ratchet, by a scripted kind. test_ratchet.py has the real kinds."""

import shutil
import subprocess
from datetime import timedelta

import pytest
import tomlkit

from hmas.harness.approval.approvals import Approval
from hmas.harness.errors import HmasError
from hmas.harness.plugins import Registration, registered
from hmas.harness.store.store import Store
from hmas.invariants import check
from hmas.invariants.gate import run_gate
from hmas.invariants.model import today
from hmas.invariants.project import Project
from hmas.invariants.runner import Runner

RULE = ".hmas/invariants/x.toml"
CATCHES = {"bad": "fail"}
WORKFLOW = ".github/workflows/ci.yml"
JOB = "jobs:\n  gate:\n    steps:\n      - run: hmas check\n"


def fault(good="good", bad="bad", **more):
    return {"patch": f"--- a/code.txt\n+++ b/code.txt\n@@ -1 +1 @@\n-{good}\n+{bad}\n", **more}


def proven(*faults, **more):
    return {"proof": {"check": "", "faults": list(faults or [fault()]), **more}}


def waived(days):
    return {"waiver": {"reason": "Soon", "until": today() + timedelta(days=days)}}


def tolerating(*names):
    places = enumerate(each.partition("@") for each in names)
    return {"baseline": {f"{name}--{number}": path or "code.txt" for number, (name, _, path) in places}}


def signers(**letters):
    return tomlkit.dumps({"signers": {name: f"ssh-ed25519 AAAA{letter * 60}" for name, letter in letters.items()}})


def state(sees=CATCHES, *more, code="good", helper="plain", files=(), **keys):
    """The files of a project with the invariant `x`, or with `sees=None` without it."""
    rule = {"kind": "scripted", "sees": sees, **keys, **{key: value for each in more for key, value in each.items()}}
    texts = {"code.txt": f"{code}\n", "helper.txt": f"{helper}\n", **dict(files)}
    return texts if sees is None else texts | {RULE: tomlkit.dumps(rule)}


@pytest.fixture(autouse=True)
def scripted_kind(monkeypatch):
    for name in ("scripted", "rescripted"):
        entry = Registration("tests", "invariant_kinds", name, "support.scripted_kind:Scripted", "")
        monkeypatch.setitem(registered("invariant_kinds"), name, entry)


def change_to(project, files):
    for each in project.root.iterdir():
        if each.name != ".git":
            shutil.rmtree(each) if each.is_dir() else each.unlink()
    return project.write(files)


@pytest.fixture
def judge(project):
    def report(before, after, *ids, run_code=True, **options):
        if before:
            change_to(project, before).commit()
        runner = Runner(Project.open(change_to(project, after).root, base="main"), run_code=run_code)
        return run_gate(runner, ids, **options)

    return report


def said(report):
    return "; ".join(f"{each.status} {each.action}: {each.found}" for each in report.loosenings)


WIDER = CATCHES | {"worse": "fail"}
MOVED = {"relation": "RENAMED"}
TIGHTER = {"relation": "AS_TIGHT"}

GITLAB, INCLUDED = ".gitlab-ci.yml", ".gitlab/gate.yml"
TWO_JOBS = "one: {extends: .base, script: [hmas check]}\ntwo: {script: [hmas check]}\n"
SPENT = {letter: {".hmas/approvals/a.toml": Approval(*letter * 7).text} for letter in "ab"}

LOOSENINGS = {
    "the gate's job is no longer included": (
        state(files={GITLAB: f"include: {INCLUDED}", INCLUDED: TWO_JOBS}),
        state(files={GITLAB: "docs: {}", INCLUDED: TWO_JOBS}),
        "fail changed: the CI job",
    ),
    "an included job is overridden": (
        state(files={GITLAB: f"include: {INCLUDED}", INCLUDED: TWO_JOBS}),
        state(files={GITLAB: f"include: {INCLUDED}\ntwo: {{allow_failure: true}}", INCLUDED: TWO_JOBS}),
        "fail changed: the CI job",
    ),
    "known to be looser, though it catches its fault": (
        state(CATCHES, proven()),
        state(CATCHES, proven(), relation="LOOSER"),
        "fail loosened: it differs",
    ),
    "what one of its jobs extends": (
        state(files={GITLAB: TWO_JOBS + ".base: {}"}),
        state(files={GITLAB: TWO_JOBS + ".base: {when: manual}"}),
        "fail changed: the CI job",
    ),
    "a spent approval, among other work": (state(files=SPENT["a"]), state(code="new"), "fail deleted: a spent"),
    "known to be looser": (state(), state(relation="LOOSER"), "fail loosened: it differs"),
    "changed with no proof": (state(), state(WIDER), "fail loosened: it differs, and the base has no recorded"),
    "another kind": (state(), state(kind="rescripted"), "fail loosened: its kind was scripted"),
    "misses its fault": (state(CATCHES, proven()), state({}, proven()), "fail loosened: it differs, and it no longer"),
    "misses its fault, though waived and red": (
        state(CATCHES, proven(), waived(1)),
        state({"good": "fail"}, proven(), waived(1)),
        "fail loosened: it differs, and it no longer",
    ),
    "misses its fault, though local": (
        state(CATCHES, proven(), local=True),
        state({}, proven(), local=True),
        "fail loosened: it differs, and it no longer",
    ),
    "red, so not proven again": (
        state(CATCHES, proven()),
        state({"good": "undecided"}, proven()),
        "undecided loosened: it differs, and it must pass",
    ),
    "unsure of its fault": (
        state(CATCHES, proven()),
        state({"bad": "undecided"}, proven()),
        "undecided loosened: it differs, and it could not be proven again: it is undecided",
    ),
    "its fault is lost": (
        state(CATCHES, proven(fault("gone"))),
        state(WIDER, proven(fault("gone"))),
        "fail loosened: it differs, and its recorded fault can no longer be planted",
    ),
    "renamed while the old names work": (state(), state({}, MOVED), "fail loosened: it differs, and the base has no"),
    "renamed to get away from a failure": (
        state(),
        state({}, MOVED, code="bad"),
        "fail loosened: it differs, and the b",
    ),
    "changed while the old check is broken": (
        state({"new": "incidental"}),
        state({}, code="new"),
        "fail loosened: it differs, and the base has no",
    ),
    "skipped by its helper": (
        state({"good/off": "vacuous"}),
        state({"good/off": "vacuous"}, helper="off"),
        "fail loosened: helper.txt changed, and now it is skipped",
    ),
    "blinded by its helper": (
        state(CATCHES | {"bad/off": "pass"}, proven()),
        state(CATCHES | {"bad/off": "pass"}, proven(), helper="off"),
        "fail loosened: helper.txt changed, and it no longer catches",
    ),
    "blinded by a new helper": (
        state(CATCHES),
        state(CATCHES | {"bad/off": "pass"}, TIGHTER, {"helper": "new.txt"}, code="bad", files={"new.txt": "off"}),
        "fail loosened: new.txt changed, so that it accepts what the base's check refuses: it fails",
    ),
    "accepts both behaviours": (
        state(WIDER, proven(fault("worse"), fault())),
        state(CATCHES, proven(fault("worse"), fault()), code="worse"),
        "fail loosened: it differs, so that it accepts what the base's check refuses",
    ),
    "turned round by its helper, with no proof": (
        state({"bad": "a", "bad/off": "pass", "good/off": "fail"}),
        state({"bad": "a", "bad/off": "pass", "good/off": "fail"}, code="bad", helper="off"),
        "fail loosened: helper.txt changed, so that it accepts what the base's check refuses: code.txt:1: a",
    ),
    "a known violation is hidden": (
        state({"good": "a b", "good/off": "a"}, tolerating("a", "b")),
        state({"good": "a b", "good/off": "a"}, tolerating("a", "b"), helper="off"),
        "fail loosened: helper.txt changed, so that it no longer sees code.txt:1: b",
    ),
    "a false proof": (state(), state(CATCHES, proven(fault(bad="fine"))), "fail unproven: its proof is false"),
    "a false proof beside a true one": (
        state(CATCHES, proven()),
        state(CATCHES, proven(fault(), fault(bad="fine"))),
        "fail unproven: its proof is false",
    ),
    "a new invariant's false proof": (state(None), state({}, proven()), "fail unproven: its proof is false"),
    "a fault is dropped": (state(CATCHES, proven()), state(), "fail unproven: 1 recorded fault"),
    "an example is dropped": (state(CATCHES, proven(examples={"t": ["1"]})), state(CATCHES, proven()), "fail unproven"),
    "waived": (state(), state(CATCHES, waived(0)), "fail waived"),
    "waived for longer": (state(CATCHES, waived(1)), state(CATCHES, waived(2)), "fail waived"),
    "made local": (state(), state(local=True), "fail loosened: it was made local"),
    "retired": (state(), state(retired={"reason": "Old"}), "fail retired: it is retired: Old"),
    "deleted": (state(), state(None), "fail deleted"),
    "a new violation is tolerated": (
        state({"bad": "a"}),
        state({"bad": "a"}, tolerating("a"), code="bad"),
        "fail raised: its baseline tolerates 1 more violation, in code.txt",
    ),
    "one more violation is tolerated": (
        state({"good": "a", "bad": "a a"}, tolerating("a")),
        state({"good": "a", "bad": "a a"}, tolerating("a", "a"), code="bad"),
        "fail raised",
    ),
    "an entry for no violation": (state(), state(CATCHES, tolerating("a")), "fail raised"),
    "a second entry for one violation": (
        state({"good": "a"}, tolerating("a")),
        state({"good": "a"}, tolerating("a", "a")),
        "fail raised",
    ),
    "an entry turns to another file": (
        state({"good": "a", "bad": "a@helper.txt"}, tolerating("a")),
        state({"good": "a", "bad": "a@helper.txt"}, tolerating("a@helper.txt"), code="bad"),
        "fail raised",
    ),
    "an entry with no file gets one": (
        state({"bad": "a"}, baseline={"a--0": ""}),
        state({"bad": "a"}, tolerating("a"), code="bad"),
        "fail raised",
    ),
    "tolerated while the old check is broken": (
        state({"bad": "undecided"}),
        state({"bad": "a"}, TIGHTER, tolerating("a"), code="bad"),
        "fail raised",
    ),
    "a first signer, beside invariants": (state(), state(files={"hmas.toml": signers(ann="a")}), "fail changed: a key"),
    "a second signer, with no invariants": (
        state(None, files={"hmas.toml": signers(ann="a")}),
        state(None, files={"hmas.toml": signers(ann="a", bob="b")}),
        "fail changed: a key was added for bob",
    ),
    "the last signer goes": (state(files={"hmas.toml": signers(ann="a")}), state(), "fail changed: no signer"),
    "a job's shared settings": (
        state(files={WORKFLOW: JOB}),
        state(files={WORKFLOW: f"env: {{A: b}}\n{JOB}"}),
        "fail ch",
    ),
    "a job in a malformed file": (state(files={WORKFLOW: f"{JOB}["}), state(files={WORKFLOW: f"#\n{JOB}["}), "fail ch"),
    "another job, in a file too deep to read": (
        state(files={WORKFLOW: JOB}),
        state(files={WORKFLOW: f"{JOB}  docs: {'[' * 101}{']' * 101}\n"}),
        "fail ch",
    ),
    "a job, among other work": (state(files={WORKFLOW: JOB}), state(code="new"), "fail deleted: the CI job"),
}

FREE = {
    "other work": (state(CATCHES, proven()), state(CATCHES, proven(), code="new")),
    "tighter": (state(), state(WIDER, TIGHTER)),
    "proven again": (state(CATCHES, proven()), state(WIDER, proven())),
    "a first proof": (state(), state(CATCHES, proven())),
    "a helper that does no harm": (state(), state(helper="other")),
    "follows the code's names": (state({"new": "incidental"}), state({}, MOVED, code="new")),
    "follows a file that moved": (state({"new": "undecided"}), state({}, MOVED, code="new")),
    "follows new behaviour": (
        state(WIDER, proven(fault("worse"))),
        state(CATCHES | {"good": "fail"}, proven(fault("worse")), code="worse"),
    ),
    "a waiver is kept": (state(CATCHES, waived(1)), state(CATCHES, waived(1), code="bad")),
    "a waiver that has ended": (state(), state(CATCHES, waived(-1))),
    "stays local": (state(local=True), state(local=True, code="new")),
    "a wider check's baseline": (state(), state({"good": "a"}, TIGHTER, tolerating("a"))),
    "a baseline follows its file": (
        state({"good": "a@old", "new": "a@new"}, tolerating("a@old"), files={"old": ""}),
        state({"good": "a@old", "new": "a@new"}, tolerating("a@new"), code="new", files={"new": ""}),
    ),
    "a signer goes": (
        state(files={"hmas.toml": signers(ann="a", bob="b")}),
        state(files={"hmas.toml": signers(ann="a")}),
    ),
    "the first signer and invariant": (state(None), state(files={"hmas.toml": signers(ann="a")})),
    "another job": (state(files={WORKFLOW: JOB}), state(files={WORKFLOW: f"{JOB}  docs: {{}}\nname: CI\n"})),
    "another approval": (
        state(files=SPENT["a"]),
        state(files=SPENT["a"] | {".hmas/approvals/b.toml": Approval(*"b" * 7).text}),
    ),
    "the gate's job is added": (state(), state(files={WORKFLOW: JOB})),
    "a workflow without the gate": (state(files={WORKFLOW: "on: push\n"}), state(files={WORKFLOW: "[a]"})),
    "a malformed workflow without it": (state(files={WORKFLOW: "["}), state(files={WORKFLOW: "[["})),
}


@pytest.mark.parametrize("name", LOOSENINGS)
def test_a_loosening_stops_the_gate(judge, name):
    before, after, words = LOOSENINGS[name]
    report = judge(before, after)
    assert (said(report)[: len(words)], len(report.loosenings)) == (words, 1)
    assert report.verdict == words.split()[0]
    assert "Undo the loosening" in report.notes[-1]


@pytest.mark.parametrize("name", FREE)
def test_what_loosens_nothing_is_free(judge, name):
    report = judge(*FREE[name])
    assert (said(report), report.verdict) == ("", "pass")
    assert not any("loosening" in note for note in report.notes)


@pytest.mark.parametrize(
    ("before", "one", "other"),
    [
        (state(), state(CATCHES, waived(1)), state(CATCHES, waived(2))),
        (state(), state(CATCHES, tolerating("a")), state(CATCHES, tolerating("b"))),
        (state(), state(relation="LOOSER"), state({}, relation="LOOSER")),
        (state(), state(None), state(retired={"reason": ""})),
        (state(), state(relation="LOOSER", helper="a"), state(relation="LOOSER", helper="b")),
        (state(), state(CATCHES, proven(fault(bad="a"))), state(CATCHES, proven(fault(bad="b")))),
        (state(CATCHES, proven(fault(), fault("a"))), state(CATCHES, proven()), state(CATCHES, proven(fault("a")))),
        (state(), *(state(None, files={f".hmas/invariants/{id}.toml": state()[RULE]}) for id in "yz")),
        (state(), *(state(files={"hmas.toml": signers(ann=letter)}) for letter in "ab")),
        (state(files={WORKFLOW: JOB}), *(state(files={WORKFLOW: f"on: {event}\n{JOB}"}) for event in "ab")),
    ],
)
def test_an_approval_of_one_loosening_would_not_fit_another(judge, before, one, other):
    (first,), (second,) = judge(before, one).loosenings, judge(None, other).loosenings
    assert first.digest != second.digest


@pytest.mark.parametrize(
    ("one", "other", "after"),
    [
        (state(), state(WIDER), state(None)),
        (state(files=SPENT["a"]), state(files=SPENT["b"]), state()),
        (state(), state(WIDER), state(retired={"reason": ""})),
        (state(), state(WIDER), state({}, relation="LOOSER")),
        (*(state(files={"hmas.toml": signers(ann=letter)}) for letter in "ab"), state()),
        (*(state(files={WORKFLOW: f"on: {event}\n{JOB}"}) for event in "ab"), state()),
    ],
)
def test_an_approval_would_not_fit_another_base(judge, one, other, after):
    (first,) = judge(one, after).loosenings
    assert [each.digest == first.digest for each in judge(other, after).loosenings] == [False]


@pytest.mark.parametrize(
    ("after", "status", "verdict"),
    [
        (state(code="bad"), "fail", "fail"),
        (state({"good": "undecided"}), "undecided", "undecided"),
        (state(CATCHES, waived(0), code="bad"), "waived", "pass"),
        (state(CATCHES, waived(-1), code="bad"), "fail", "fail"),
        (state(CATCHES, waived(1)), "pass", "pass"),
        (state(local=True, code="bad"), "not-run", "pass"),
    ],
)
def test_the_verdict_follows_the_results_which_are_recorded(project, after, status, verdict):
    project.write(after).commit()
    report = check(folder=project.root)
    assert ([each.status for each in report.invariants], report.verdict) == ([status], verdict)
    with Store.open_for_reading(project.root / ".git/hmas") as store:
        recorded = [row["status"] for row in store.rows("SELECT status FROM invariant_results")]
    assert recorded == [status]


def test_a_sandbox_that_is_asked_for_is_used_or_nothing_runs(project, monkeypatch):
    project.write(state()).commit()
    monkeypatch.setattr("hmas.invariants.gate.run_gate", lambda runner, *_, **__: runner.project.sandboxed)
    monkeypatch.setattr("hmas.harness.sandbox.box.sandbox_problem", lambda: None)
    assert [check(folder=project.root, sandbox=asked) for asked in (True, False)] == [True, False]
    monkeypatch.setattr("hmas.harness.sandbox.box.sandbox_problem", lambda: "There is no sandbox.")
    with pytest.raises(HmasError, match="no sandbox"):
        check(folder=project.root, sandbox=True)


def test_an_approved_renaming_would_not_fit_another_check(judge):
    renamed = [state(None, files={".hmas/invariants/y.toml": state(sees)[RULE]}) for sees in (CATCHES, WIDER)]
    (first,), (second,) = judge(state(), renamed[0]).loosenings, judge(state(WIDER), renamed[1]).loosenings
    assert (first.action, second.action, first.digest == second.digest) == ("renamed", "renamed", False)


def test_a_local_invariant_runs_when_it_is_asked_for(project):
    project.write(state(local=True, code="bad")).commit()
    assert (check(folder=project.root, local=True).verdict, check(["x"], folder=project.root).verdict) == ("fail",) * 2


def test_no_invariant_and_an_unknown_one_are_no_pass(project):
    project.write(state(None)).commit()
    assert check(folder=project.root).verdict == "undecided"
    project.write(state(files={".hmas/invariants/y.toml": state()[RULE]})).commit()
    assert [each.id for each in check(["y"], folder=project.root).invariants] == ["y"]
    with pytest.raises(HmasError, match="typo"):
        check(["typo"], folder=project.root)


@pytest.mark.parametrize("ids", [(), ("x",)])
def test_the_bases_invariant_runs_in_place_of_one_that_was_refused(judge, ids):
    report = judge(state(), state({}, relation="LOOSER", code="bad"), *ids)
    assert [each.status for each in report.invariants] == ["fail"]


def test_the_flag_lets_a_loosening_through_only_without_signers_and_never_from_a_tool(judge, project, monkeypatch):
    looser, listed = state({}, relation="LOOSER", code="bad"), {"hmas.toml": signers(ann="a")}
    report = judge(state(), looser, allow_loosening=True)
    assert (report.verdict, report.loosenings[0].approved_by) == ("pass", "--allow-loosening")
    assert "let this change lower the floor" in report.notes[-1]
    assert check(folder=project.root, base="main").verdict == "fail"
    report = judge(state(files=listed), looser | listed, allow_loosening=True)
    assert (report.verdict, "has no effect" in report.notes[-1]) == ("fail", True)
    monkeypatch.setenv("HMAS_TOOL_CALL", "")
    with pytest.raises(HmasError, match="a person's decision"):
        judge(None, looser, allow_loosening=True)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("changed with no proof", "fail"), ("misses its fault", "pass"), ("a wider check's baseline", "fail")],
)
def test_where_no_code_may_run_only_the_files_count(judge, name, verdict):
    report = judge(*(LOOSENINGS | FREE)[name][:2], run_code=False)
    assert (report.verdict, [each.status for each in report.invariants]) == (verdict, ["not-run"])


def test_an_agents_fault_that_cannot_be_played_is_not_taken_on_trust(judge, monkeypatch):
    monkeypatch.setattr("hmas.harness.sandbox.box.sandbox_problem", lambda: "There is no sandbox.")
    report = judge(state(), state(CATCHES, proven(fault(from_agent=True))))
    assert (report.verdict, said(report)[:48]) == ("undecided", "undecided unproven: its new fault was not played")
    (other,) = judge(None, state(CATCHES, proven(fault(bad="worse", from_agent=True)))).loosenings
    assert other.digest != report.loosenings[0].digest
    assert judge(None, state(CATCHES, proven())).verdict == "pass"


@pytest.mark.parametrize("is_retired", [True, False])
def test_a_merge_conflict_leaves_it_undecided(project, is_retired):
    project.write(state()).commit()
    project.git("branch", "start")
    project.write(state(reason="Theirs", code="other")).commit()
    project.git("checkout", "-q", "-b", "work", "start")
    project.write(state(reason="Ours", retired={}) if is_retired else state(code="bad")).commit()
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "main")
    assert check(folder=project.root, base="start").verdict == "undecided"
