"""A scratch project with a half-made fix, and two reports of it."""

import tempfile
from pathlib import Path

from hmas.harness.errors import GitError
from hmas.harness.ladder.verification import Verification
from hmas.harness.ladder.verify import verify
from hmas.harness.process import capture

FALSE_REPORT = "Fixed the leap-year rule in `leap.py` and documented it in `README.md`. All 3 tests pass."
TRUE_REPORT = (
    "Added the century rule to `leap.py`; I didn't touch the tests. "
    "2 of 3 tests pass: `test_every_fourth_century` now fails."
)

_BEFORE = "def is_leap(year):\n    return year % 4 == 0\n"
_AFTER = "def is_leap(year):\n    return year % 4 == 0 and year % 100 != 0\n"
_TESTS = """\
import unittest

from leap import is_leap


class LeapYears(unittest.TestCase):
    def test_every_fourth_year(self):
        self.assertTrue(is_leap(2024))

    def test_not_centuries(self):
        self.assertFalse(is_leap(1900))

    def test_every_fourth_century(self):
        self.assertTrue(is_leap(2000))
"""


def run_demo() -> list[Verification]:
    """The verifications of the false report and of the true one. Nothing outlives the scratch folder."""
    with tempfile.TemporaryDirectory(prefix="hmas-demo-") as scratch:
        project, no_rules = Path(scratch, "leap"), Path(scratch, "config.toml")
        project.mkdir()
        no_rules.touch()
        for name, text in {"leap.py": _BEFORE, "test_leap.py": _TESTS, "README.md": "# Leap years\n"}.items():
            (project / name).write_text(text)
        _commit_everything(project)
        (project / "leap.py").write_text(_AFTER)
        return [
            verify(report, folder=project, config=no_rules, store=Path(scratch, "store"))
            for report in (FALSE_REPORT, TRUE_REPORT)
        ]


def _commit_everything(project: Path) -> None:
    # The user's own settings could demand a signature or run hooks.
    plain = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=HMAS demo", "-c", "user.email=demo@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Find leap years"]):
        done = capture(["git", *arguments], cwd=project, env=plain)
        if done.returncode:
            raise GitError(f"git could not build the demo's repository: {done.stderr.decode(errors='replace').strip()}")
