import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

from hmas.harness.config import load_config
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.git.tree import Entry, Tree
from hmas.harness.suites.bench import Bench


class Judged:
    """A bench on a project's uncommitted change."""

    def __init__(self, project, **options):
        repository = Repository.find(project.root)
        change = Change.since(repository, Base(repository.head, "HEAD"))
        self.before, self.after = change.before, change.after
        self.started = []
        self.bench = Bench(change, load_config(change), progress=self.started.append, **options)

    @property
    def suite(self):
        (only,) = self.bench.suites
        return only

    def now(self, **options):
        return self.bench.run(self.suite, self.after, **options)

    def at_base(self):
        return self.bench.run(self.suite, self.before)

    def check(self, tool):
        return self.bench.run_check(next(check for check in self.bench.checks if tool in check.tools), self.after)


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


@pytest.fixture
def judged():
    return Judged


@pytest.fixture
def run(project):
    """Commit these files, and run the one suite that they hold."""

    def run(files, /, **options):
        project.write(files).commit()
        return Judged(project).now(**options)

    return run


@pytest.fixture
def tree():
    def tree(files):
        texts = {path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()}
        return Tree({path: Entry.holding(text.encode()) for path, text in texts.items()})

    return tree


@pytest.fixture
def needs(monkeypatch):
    def needs(*tools):
        for tool in tools:
            # Go is seldom on PATH after its own installer.
            for folder in ("/usr/local/go/bin",):
                if not shutil.which(tool) and Path(folder, tool).exists():
                    monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
            if not shutil.which(tool):
                pytest.skip(f"{tool} is not installed")

    return needs


@pytest.fixture
def sh(project):
    def sh(command):
        done = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return sh


@pytest.fixture
def state():
    """Every name under a folder with its size and time, to show that nothing was written."""

    def state(root):
        paths = (Path(parent, name) for parent, folders, files in os.walk(root) for name in (*folders, *files))
        return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in paths}

    return state
