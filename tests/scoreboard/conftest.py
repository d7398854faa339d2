import itertools
import json

import pytest
from click.testing import CliRunner

from hmas.harness.cli.main import hmas
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.scoreboard.model import Forecast, Outcome, receipt_subject
from hmas.harness.store.store import Store


class Books:
    """A project's store, written as `hmas verify` writes it, and the commands that read it."""

    def __init__(self, project, store):
        self.project = project
        self.store = store
        self._trees = itertools.count()

    def receipt(self, result=None, *, source="person", doubt=None, **row):
        row = {"verdict": "verified", "tree": f"tree {next(self._trees)}", "base": "base", "author": "ada"} | row
        subject = receipt_subject(self.store.append("verifications", row).id)
        if doubt is not None:
            self.forecast(subject, doubt, role="skeptic")
        if result:
            self.say(subject, result, source)
        return subject

    def judge(self, base, **row):
        """A receipt for the working tree."""
        change = Change.since(Repository.find(self.project.root), Base(base, ""))
        return self.receipt(tree=change.after.digest, base=base, **row)

    def forecast(self, subject, p, *, role="panel", name="rex", model="m"):
        self.store.append_all([Forecast(role=role, forecaster=name, model=model, p=p).record(subject)])

    def say(self, subject, result, source="person"):
        self.store.append_all([Outcome(subject, result, source).record()])

    def said(self):
        return [tuple(row) for row in self.store.rows("SELECT subject, result FROM outcomes ORDER BY id")]

    def collected(self):
        assert "Warning" not in self.run("scoreboard").stderr
        return self.said()

    def run(self, *arguments):
        return CliRunner().invoke(hmas, list(map(str, arguments)), catch_exceptions=False)

    def board(self, *options):
        return json.loads(self.run("scoreboard", "--json", *options).stdout)


@pytest.fixture
def books(project, monkeypatch):
    monkeypatch.chdir(project.root)
    with Store.open(project.root / ".git" / "hmas") as store:
        store.database.run("PRAGMA synchronous = OFF")
        yield Books(project, store)
