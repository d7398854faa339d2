"""Real repositories and the real command, for tests."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

from support import warm

HMAS = str(Path(sys.executable).with_name("hmas"))
is_cold = False
"""Whether each command starts a fresh interpreter."""


def hmas(*arguments, cwd, stdin=None):
    command = [HMAS, *map(str, arguments)]
    done = None if is_cold else warm.run(command, cwd=cwd, stdin=stdin or "")
    done = done or subprocess.run(command, cwd=cwd, input=stdin or "", capture_output=True, text=True)
    assert "Traceback (most recent call last)" not in done.stderr
    assert "a bug in HMAS" not in done.stderr, done.stderr
    return done


class Project:
    """A git repository in a temporary folder."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"))
        return self

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))
        return self

    def commit(self, message="base"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def hmas(self, *arguments, stdin=None):
        return hmas(*arguments, cwd=self.root, stdin=stdin)

    def verify(self, report, *arguments):
        """The JSON of `hmas verify`, whose exit status must agree with its verdict."""
        done = self.hmas("verify", "-", "--json", *arguments, stdin=report)
        assert done.stdout, done.stderr
        result = json.loads(done.stdout)
        assert done.returncode == {"refuted": 1, "unverified": 3}.get(result["verdict"], 0)
        return result
