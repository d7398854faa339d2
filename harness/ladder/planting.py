"""Scratch projects with a known fault, for a gate to find."""

from collections.abc import Mapping
from pathlib import Path

from hmas.harness.claims.evidence import Evidence
from hmas.harness.claims.reading import read_claims
from hmas.harness.config import Config
from hmas.harness.git.change import Base, Change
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
    from hmas.harness.git.scratch import scratch_project
    from hmas.harness.suites.bench import Bench

    repository = scratch_project(scratch / "project", before, after)
    change, prose = Change.since(repository, Base(repository.head, "HEAD")), Report(report)
    return Evidence(
        prose, read_claims(prose), repository.root, change, bench=Bench(change, Config()), store=scratch / "store"
    )
