import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from hmas.harness.errors import InputError
from hmas.harness.git.repository import Repository
from hmas.healthcheck.alerts import timer

from support import HMAS, Project

AWKWARD = 'my 100% "own" $HOME\'s \\\\%n'


@pytest.fixture
def awkward(tmp_path, monkeypatch):
    """A project, a store and a personal file with awkward names. Nothing is wrong there, so nothing is sent."""
    project = Project(tmp_path / AWKWARD / "the project")
    project.personal, project.store = tmp_path / AWKWARD / "mine.toml", tmp_path / AWKWARD / "store"
    monkeypatch.setenv("HMAS_HOME", str(project.store))
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"json://127.0.0.1:{reserved.getsockname()[1]}/t0ken"
        project.personal.write_text(f'[alerts]\nurls = "{url}"\nevery = "10m"\n')
        yield project


def schedule(project, kind, monkeypatch, every="5m"):
    monkeypatch.setattr(timer, "personal_config", lambda: None)
    project.write({"hmas.toml": f'[alerts]\nevery = "{every}"'})
    (printout,) = timer.plan(Repository.require(project.root), timer=kind)
    return printout.text


def test_the_cron_line_runs_in_an_empty_environment(awkward):
    printed = awkward.hmas("--config", "../mine.toml", "init", "--timer", "cron").stdout
    (line,) = [line for line in printed.splitlines() if not line.startswith("#")]
    *times, command = line.split(" ", 5)
    assert (times, HMAS in command, "t0ken" in printed) == (["*/10", "*", "*", "*", "*"], True, False)
    assert not re.search(r"(?<!\\)%|\\\\", command)
    # As cron hands it on, and as a person pastes it.
    for form in (command.replace("\\%", "%"), command):
        done = subprocess.run(["env", "-i", "/bin/sh", "-c", form], cwd="/", capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    with closing(sqlite3.connect(awkward.store / "hmas.db")) as store:
        assert store.execute("SELECT worktree, every FROM watch_rounds").fetchall() == [(str(awkward.root), 600)] * 2


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_the_units_install_as_they_say_and_systemd_reads_them_back(awkward):
    document = json.loads(awkward.hmas("--config", awkward.personal, "init", "--timer", "systemd", "--json").stdout)
    subprocess.run(document["timer"]["install"][1], shell=True, cwd=awkward.root, check=True, capture_output=True)
    units = [f"{os.environ['XDG_CONFIG_HOME']}/systemd/user/{name}" for name in document["timer"]["files"]]
    quiet = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (quiet.returncode, "hmas-watch" in quiet.stderr) == (0, False)
    verbose = os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    parsed = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True, env=verbose).stdout
    assert f"WorkingDirectory: {awkward.root}" in parsed
    assert f"Environment: HMAS_HOME={awkward.store}\n" in parsed
    assert "OnUnitActiveSec: 10min" in parsed


@pytest.mark.parametrize(
    ("every", "times"),
    [("90s", "* * * * *"), ("7m", "*/6 * * * *"), ("90m", "0 * * * *"), ("5h", "0 */4 * * *"), ("3d", "0 0 * * *")],
)
def test_cron_is_never_slower_than_the_watcher_is_expected_to_be(project, monkeypatch, every, times):
    assert schedule(project, "cron", monkeypatch, every).splitlines()[-1].startswith(f"{times} cd ")


def test_what_a_schedule_cannot_hold_is_refused(project, monkeypatch):
    with pytest.raises(InputError, match="once a minute"):
        schedule(project, "cron", monkeypatch, "30s")
    monkeypatch.setenv("HMAS_HOME", "two\nlines")
    with pytest.raises(InputError, match="control character"):
        schedule(project, "systemd", monkeypatch)


def test_a_long_path_gives_way_to_one_that_finds_git(project, monkeypatch, tmp_path):
    for number in range(8):
        (folder := tmp_path / (str(number) * 150)).mkdir()
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    line = schedule(project, "cron", monkeypatch).splitlines()[-1]
    assert len(line) < 1000
    assert shutil.which("git", path=re.search(r"PATH=(\S+)", line)[1])


def test_a_schedule_says_when_it_would_have_nobody_to_tell(project, monkeypatch):
    monkeypatch.setenv("HMAS_ALERT_URLS", "json://127.0.0.1/t0ken")
    text = schedule(project, "systemd", monkeypatch)
    assert (text.startswith("# First set `urls`"), "t0ken" in text) == (True, False)
