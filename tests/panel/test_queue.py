import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from hmas.harness.approval.signers import Signer
from hmas.harness.cli.review import review
from hmas.harness.dossier.exhibits import Exhibit
from hmas.harness.errors import InputError
from hmas.harness.panel.model import Opinion
from hmas.harness.panel.queue import Case, enqueue, reviews, rule, ruling_on, withdraw
from hmas.harness.store.store import Store
from hmas.harness.store.trim import purge

from support.health import Timeline
from support.models import configure
from support.rules import branch, new_key

OPINION = Opinion(role="panel", reviewer="a", verdict="refuted", model="m", quote="return 1", reason="No guard.")
CASE = Case("k", "claim", "It is \x1b[2Jsafe.", None, "They disagree.", (OPINION,), (Exhibit("a.py", "return 1"),))


@pytest.fixture
def store(project, monkeypatch):
    monkeypatch.chdir(project.root)
    with Store.open(project.root / ".git/hmas") as store:
        yield store


def run(*arguments):
    done = CliRunner().invoke(review, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def statuses(store):
    return [each.status for each in reviews(store, closed_too=True)]


def test_a_case_waits_once_until_it_is_withdrawn(store):
    assert [enqueue(store, case) for case in (CASE, replace(CASE, key="other"), CASE)] == [1, 2, 1]
    assert reviews(store)[0].case == CASE
    for key in ("k", "k", "unknown"):
        withdraw(store, key)
    assert (len(store.rows("SELECT * FROM rulings")), ruling_on(store, "k", {})) == (1, None)
    assert (enqueue(store, CASE), statuses(store)) == (3, ["withdrawn", "open", "open"])


def test_a_case_whose_evidence_was_removed_is_queued_afresh(store):
    enqueue(store, CASE)
    purge(store, text="They disagree")
    assert "(details removed)" in run("list")
    assert "(details removed)" in run("show", 1)
    assert (enqueue(store, CASE), statuses(store)) == (2, ["withdrawn", "open"])


def test_a_person_reads_and_decides_and_the_latest_decision_holds(store, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ada")
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    assert run("list") == "No review is waiting.\n"
    enqueue(store, CASE)
    assert [(each["id"], each["claim"]) for each in json.loads(run("list", "--json"))["reviews"]] == [(1, CASE.claim)]
    assert (shown := run("show", 1)) == run("list", 1)
    assert all(part in shown for part in ("It is safe.", "a (panel, m): refuted", "No guard.", "Evidence: a.py"))

    said = run("decide", 1, "approve")
    assert ("unsigned" in said, "hmas verify" in said, ruling_on(store, "k", {}).verdict) == (True, True, "supported")
    run("decide", 1, "reject", "--reason", "It leaks hunter2hunter2.")
    expected = Opinion(role="person", reviewer="ada", verdict="refuted", reason="It leaks [redacted]. (unsigned)")
    assert ruling_on(store, "k", {}) == expected
    assert (run("list"), "refuted" in run("list", "--all")) == ("No review is waiting.\n", True)


def test_with_signers_only_a_signer_of_the_base_decides(store, project, tmp_path):
    signers = {"alice": (" ".join(new_key(tmp_path / "alice").split()[:2]),)}
    branch(configure(project, signers=signers))
    configure(project, signers={"alice": new_key(tmp_path / "mallory")})
    enqueue(store, CASE)
    with pytest.raises(InputError, match="is not the private key of a signer"):
        run("decide", 1, "supported", "--key", tmp_path / "mallory")
    rule(store, "k", "supported", reason="", by="alice")
    rule(store, "k", "supported", reason="", by=Signer("alice", tmp_path / "mallory"))
    assert ruling_on(store, "k", signers) is None

    assert "signed by alice" in run("decide", enqueue(store, CASE), "supported", "--key", tmp_path / "alice")
    assert ruling_on(store, "k", signers).verdict == "supported"
    signed = dict(store.rows("SELECT * FROM rulings ORDER BY id DESC")[0])
    del signed["id"], signed["at"]
    run("decide", 2, "refuted", "--key", tmp_path / "alice")
    for copy in (signed, signed | {"signed_at": "9999"}, signed | {"key": "other"}):
        store.append("rulings", copy)
    assert (ruling_on(store, "k", signers).verdict, ruling_on(store, "other", signers)) == ("refuted", None)


def test_bad_input_decides_nothing(store, project):
    enqueue(store, CASE)
    with pytest.raises(InputError, match="There is no review 2"):
        run("decide", 2, "supported")
    with pytest.raises(InputError, match="--key has no use"):
        run("decide", 1, "supported", "--key", "key")
    assert project.hmas("review", "decide", 1, "sup").returncode == 2
    assert statuses(store) == ["open"]


def test_health_warns_of_reviews_that_have_waited_over_a_day(store, project):
    timeline = Timeline(project)
    store.clock = lambda: timeline.now
    enqueue(store, replace(CASE, worktree=str(project.root)))
    enqueue(store, replace(CASE, key="gone", worktree=str(project.root / "gone")))
    assert timeline.wait("23h").kinds() == []
    fact = timeline.wait("2h").only()
    assert (fact.severity, fact.text) == ("warning", "1 review has waited 1 d 1 h for a person.")
    withdraw(store, "k")
    assert timeline.kinds() == []
