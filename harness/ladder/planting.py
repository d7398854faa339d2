"""Scratch projects with a known fault, for a gate to find."""

from collections.abc import Mapping
from pathlib import Path

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.reading import read_claims
from hmas.harness.config import Config
from hmas.harness.errors import GitError
from hmas.harness.git.change import Base, Change
from hmas.harness.git.repository import Repository
from hmas.harness.process import capture
from hmas.harness.report.statements import Report

ADDITION = {"calc.py": "def add(a, b):\n    return a + b\n"}
BROKEN_ADDITION = {"calc.py": "def add(a, b):\n    return a - b\n"}
ADDITION_TESTS = {
    "test_calc.py": """\
import unittest

from calc import add


class Addition(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(20, 22), 42)
"""
}


def planted_change(scratch: Path, report: str, before: Mapping[str, str], after: Mapping[str, str]) -> Evidence:
    """What a gate of `hmas verify` would be given if the files `after` were written over those `before`."""
    from hmas.harness.suites.bench import Bench

    repository = scratch_project(scratch / "project", before, after)
    change, prose = Change.since(repository, Base(repository.head, "HEAD")), Report(report)
    return Evidence(
        prose, read_claims(prose), repository.root, change, Bench(change, Config()), store=scratch / "store"
    )


def scratch_project(root: Path, committed: Mapping[str, str], uncommitted: Mapping[str, str]) -> Repository:
    root.mkdir()
    _write(root, committed)
    # The user's own settings could demand a signature or run hooks.
    plain = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=HMAS", "-c", "user.email=hmas@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--allow-empty", "-m", "Begin"]):
        done = capture(["git", *arguments], cwd=root, env=plain)
        if done.returncode:
            raise GitError(f"git could not build a scratch repository: {done.stderr.decode(errors='replace').strip()}")
    _write(root, uncommitted)
    return Repository.require(root)


def _write(root: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
