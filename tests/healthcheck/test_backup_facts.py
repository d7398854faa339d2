import re
import shlex
import shutil
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from hmas.harness.errors import ConfigError
from hmas.harness.store.backups.backup import BackupError, back_up
from hmas.harness.store.backups.restore import rehearse, restore
from hmas.harness.store.store import Store
from hmas.healthcheck.examination import begin
from hmas.healthcheck.facts import backups

START = datetime(2026, 3, 1, tzinfo=UTC)


def day(number):
    return lambda: START + timedelta(days=number)


class Site:
    def __init__(self, project):
        self.project = project.write({"hmas.toml": "[backups]\n"})
        self.store, self.shelf = project.root / ".git" / "hmas", project.root.parent / "my backups"
        with Store.open(self.store) as store:
            store.append("verifications", {})

    def facts(self, on):
        with begin(self.project.root, clock=day(on)) as checkup:
            return {fact.kind: fact for fact in backups.read(checkup)}

    def kinds(self, on):
        return {kind: fact.severity for kind, fact in self.facts(on).items()}

    def back_up(self, on, *, rehearsed=True):
        path = back_up(self.store, self.shelf, clock=day(on)).path
        if rehearsed:
            rehearse(path, self.store, clock=day(on))
        return path

    def fail_twice(self, on):
        (junk := self.shelf / "junk").write_text("junk")
        with pytest.raises(BackupError):
            back_up(self.store, junk / "under a file", clock=day(on))
        rehearse(junk, self.store, clock=day(on))


@pytest.fixture
def site(project):
    return Site(project)


def test_each_facts_command_mends_it(site):
    for kind, severity in (("backup-missing", "error"), ("backup-untested", "warning")):
        with begin(site.project.root) as checkup:
            (fact,) = backups.read(checkup)
        assert (fact.kind, fact.severity) == (kind, severity)
        assert site.project.hmas(*shlex.split(fact.command)[1:]).returncode == 0
    with begin(site.project.root) as checkup:
        assert list(backups.read(checkup)) == []


def test_an_empty_store_is_only_a_warning(site):
    shutil.rmtree(site.store)
    assert site.kinds(0) == {"backup-missing": "warning"}


def test_old_and_untested_come_after_their_grace(site):
    site.back_up(0)
    assert site.kinds(1.05) == site.kinds(-0.05) == {}
    assert site.facts(3)["backup-old"].text == "The last backup was made 3 d ago; one is due every 1 d."
    assert "ahead of this clock" in site.facts(-5)["backup-old"].text
    site.back_up(32, rehearsed=False)
    assert site.kinds(32) == {}
    site.back_up(34, rehearsed=False)
    assert site.kinds(34) == {"backup-untested": "warning"}


def test_the_periods_are_settings(site):
    site.project.write({"hmas.toml": '[backups]\nevery = "2w"\nrehearse_every = "2d"\n'})
    site.back_up(0)
    assert site.kinds(10) == {"backup-untested": "warning"}


def test_failures_stand_until_a_success(site):
    site.back_up(0)
    site.fail_twice(0)
    assert site.kinds(0) == {"backup-failed": "error", "backup-damaged": "error"}
    path = site.back_up(99, rehearsed=False)
    assert site.kinds(99) == {"backup-damaged": "error"}
    rehearse(path, site.store, clock=day(98))
    assert site.kinds(99) == {}


def test_undeclared_backups_show_only_recent_failures(site):
    site.project.write({"hmas.toml": ""})
    assert site.kinds(0) == {}
    site.back_up(0)
    site.back_up(0).unlink()
    assert site.kinds(50) == {}
    site.fail_twice(50)
    assert site.kinds(51).keys() == {"backup-failed", "backup-damaged"}
    assert site.kinds(58) == {}


def test_only_the_stores_own_backups_are_called_damaged(site, tmp_path):
    site.back_up(0)
    named = back_up(site.store, site.project.root / "named.tar.gz", as_file=True, clock=day(0)).path
    for junk in (site.project.root / "junk.txt", site.shelf / "hmas-00000000-00000000-000001-20260301T000000Z.tar.gz"):
        junk.write_text("junk")
        assert rehearse(junk, site.store, clock=day(0)).problem
    assert site.kinds(0) == {}
    named.write_text("junk")
    rehearse(named, site.store, clock=day(0))
    assert "backup-damaged" in site.kinds(0)


def test_a_damaged_store_leads_to_the_way_out(site):
    with Store.open(site.store) as store:
        for content in (b"one", b"two", b"three"):
            store.append("verifications", {}, artifacts={"payload": content})
    shutil.rmtree(site.store / "artifacts")
    with pytest.raises(BackupError):
        site.back_up(0)
    assert site.facts(0)["backup-failed"].command == "hmas store verify && hmas store backup"
    one, every = re.findall(r"`hmas (store purge [^`]+)`", site.project.hmas("store", "verify").stdout)
    assert "Removed 1 artifact " in site.project.hmas(*one.split()).stdout
    assert "Removed 2 artifacts" in site.project.hmas(*every.split()).stdout
    site.back_up(0)
    assert site.kinds(0) == {}


@pytest.mark.parametrize("settings", ["", 'folder = "../my backups"'])
def test_a_lost_stores_backups_are_a_fact_until_one_is_restored(site, settings):
    site.project.write({"hmas.toml": f"[backups]\n{settings}\n"})
    site.back_up(0)
    last = site.back_up(0)
    shutil.rmtree(site.store)
    assert ("backup-orphaned" in site.kinds(0)) == bool(settings)
    with Store.open(site.store) as store:
        store.append("verifications", {})
    site.back_up(0)
    (fact,) = site.facts(0).values()
    assert (fact.kind, "left 2 backups" in fact.text) == ("backup-orphaned", True)
    assert shlex.split(fact.command) == ["hmas", "store", "restore", str(last)]
    for _ in range(2):
        restore(last, site.store, clock=day(0))
        assert site.kinds(0) == {}


def test_a_backup_that_is_gone(site):
    first, second = site.back_up(0), site.back_up(0)
    second.write_bytes(b"")
    assert site.kinds(0) == {"backup-gone": "warning"}
    first.unlink()
    assert site.kinds(0) == {"backup-gone": "error"}


def test_a_name_that_is_not_utf8_is_not_gone(site):
    site.shelf /= "caf\udce9"
    site.back_up(0)
    assert site.kinds(0) == {}


def test_a_hung_disk_holds_nothing_up(site, monkeypatch):
    path, released = site.back_up(0), threading.Event()
    monkeypatch.setattr(backups, "_DISK_WAIT_SECONDS", 0.01)
    stat = Path.stat
    monkeypatch.setattr(Path, "stat", lambda self, **how: (self == path and not released.wait()) or stat(self, **how))
    assert site.kinds(0) == {}
    released.set()


def test_a_restored_store_knows_its_backup_and_how_old_it_is(site):
    path = site.back_up(0, rehearsed=False)
    shutil.rmtree(site.store)
    restore(path, site.store, clock=day(0.5))
    assert site.kinds(0.5) == {}
    assert site.kinds(1.2) == {"backup-old": "error"}


@pytest.mark.parametrize("line", ["keep = 0", "every = 1", 'folder = ""', 'rehearse = "1d"'])
def test_bad_settings_are_refused(project, line):
    with pytest.raises(ConfigError, match=line.split()[0]):
        begin(project.write({"hmas.toml": f"[backups]\n{line}\n"}).root)
