import json
import os
import sys

import pytest

from hmas.harness.errors import InputError
from hmas.harness.plugins import Registration, registered
from hmas.harness.scoreboard.model import Outcome
from hmas.healthcheck.examination import health


@pytest.fixture
def add_source(monkeypatch):
    def add(name, source):
        monkeypatch.setattr(os, f"source_{name}", source, raising=False)
        entry = Registration("test", "outcome_sources", name, f"os:source_{name}", "")
        monkeypatch.setitem(registered("outcome_sources"), name, entry)

    return add


def test_from_a_report_to_the_board(project):
    assert "hmas verify REPORT" in project.hmas("scoreboard").stdout
    assert project.hmas("outcome", "1", "held").returncode == 2
    assert not (project.root / ".git" / "hmas").exists()

    project.write({"a.txt": "a"}).commit()
    receipt = project.write({"b.txt": "b"}).verify("Created b.txt. Confidence: 90%.", "--author", "ada")["receipt"]
    assert project.hmas("outcome", receipt["id"], "failed").returncode == 0
    (ada,) = json.loads(project.hmas("scoreboard", "--json").stdout)["agents"]
    assert (ada["name"], ada["false_reports"]["rate"], ada["brier"]) == ("ada", 1, pytest.approx(0.81))


def test_a_receipt_is_named_by_its_head_and_a_note_keeps_no_secret(books, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "hunter2hunter2")
    books.receipt()
    subject, head = books.receipt(), books.store.hash_of("verifications", 2)
    books.run("outcome", head[:8], "failed", "--note", "It printed hunter2hunter2")
    assert books.said() == [(subject, "failed")]
    assert books.store.rows("SELECT note FROM outcomes")[0][0] == "It printed [redacted]"
    for name in ("0", "3", head[:7] + "%", "", "9" * 30, "²"):
        with pytest.raises(InputError, match="There is no receipt"):
            books.run("outcome", name, "held")
    with pytest.raises(InputError, match="1,000 characters"):
        books.run("outcome", 1, "held", "--note", "x" * 1001)


def test_a_source_speaks_once_in_its_own_name_and_a_broken_one_is_a_warning(books, add_source):
    subject = books.receipt()
    notes = iter("abc")
    add_source("broken", lambda _: 1 / 0)
    add_source("leaving", lambda _: sys.exit(0))
    add_source("vague", lambda _: [Outcome(subject, "maybe", "vague")])
    add_source("ci", lambda _: print("noise") or [Outcome(subject, "held", "person", next(notes))])
    for _ in range(2):
        done = books.run("scoreboard", "--json")
        assert (done.exit_code, done.stderr.count("could not be collected")) == (0, 3)
        assert json.loads(done.stdout)["agents"][0]["outcomes"] == 1
    assert [tuple(row) for row in books.store.rows("SELECT source, note FROM outcomes")] == [("ci", "a")]


def test_a_refresh_of_health_collects_too(books, add_source):
    subject = books.receipt()
    add_source("broken", lambda _: 1 / 0)
    add_source("ci", lambda _: [Outcome(subject, "held", "ci")])
    health()
    assert books.said() == []
    (fact,) = (fact for fact in health(refresh=True).facts if fact.subject == "scoreboard")
    assert (books.said(), fact.severity) == ([(subject, "held")], "warning")


def test_a_read_only_store_still_shows_the_board(books, add_source, monkeypatch):
    subject = books.receipt("held")
    add_source("ci", lambda _: [Outcome(subject, "failed", "ci")])
    monkeypatch.setattr(os, "access", lambda path, mode: ".git" not in str(path))  # Root may write anywhere.
    done = books.run("scoreboard")
    assert (done.exit_code, "ada" in done.stdout, "were not recorded" in done.stderr) == (0, True, True)


def test_a_name_cannot_rewrite_the_terminal(books):
    books.receipt(author="\x1b]0;title\x07eve\nmallory", task="long " * 40)
    printed = books.run("scoreboard").stdout
    assert "\x1b" not in printed
    assert "eve mallory" in printed
    assert max(map(len, printed.splitlines())) <= 120
