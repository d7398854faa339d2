"""A scratch project with a half-made fix, and two reports of it."""

import tempfile
from pathlib import Path

from hmas.harness.git.scratch import scratch_project
from hmas.harness.ladder.verification import Verification
from hmas.harness.ladder.verify import verify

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
        no_rules.touch()
        before = {"leap.py": _BEFORE, "test_leap.py": _TESTS, "README.md": "# Leap years\n"}
        scratch_project(project, before, {"leap.py": _AFTER})
        return [
            verify(report, folder=project, config=no_rules, store=Path(scratch, "store"))
            for report in (FALSE_REPORT, TRUE_REPORT)
        ]
