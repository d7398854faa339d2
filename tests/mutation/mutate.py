"""Mutation testing of the code that decides: verdicts, the ratchet, budgets and approvals.

    python tests/mutation/mutate.py [AREA...] [--only TEXT]

It works on a copy, tries each mutant that harmless.toml does not list, and fails if one survives. mutmut cannot
tell which test reaches a mutant through a subprocess, as most of ours do.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from rewriting import Rewriter

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PACKAGES = ("batteries", "crucible", "engines", "harness", "healthcheck", "invariants")
AREAS = {
    "verdict": (
        "harness/gates.py harness/ladder/verification.py harness/ladder/upper_rungs.py",
        "test_kernel.py ladder/test_verdicts.py ladder/test_upper_rungs.py",
    ),
    "ratchet": (
        "invariants/gate.py invariants/ratchet/*.py",
        "invariants/test_loosenings.py",
    ),
    "budget": (
        "harness/agents/purse.py harness/agents/meter.py harness/agents/tab.py crucible/funds.py",
        "agents/test_budgets.py agents/test_router.py crucible/test_funds.py",
    ),
    "approval": (
        "harness/approval/*.py harness/trust.py engines/hermes/approval.py",
        "test_approvals.py invariants/test_approval.py engines/hermes/test_approving.py",
    ),
}
"""The source of each, and its tests."""


def copy_with_mutants(sources, folder):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / "hmas" / package)
    shutil.copytree(ROOT / "tests", folder / "tests")
    shutil.copy(ROOT / "pyproject.toml", folder)
    shutil.copy(HERE / "switch.py", folder / "hmas")
    shutil.copy(HERE / "hunting.py", folder)
    mutants = {}
    for file in (file for pattern in sources.split() for file in sorted(ROOT.glob(pattern))):
        path = file.relative_to(ROOT)
        (folder / "hmas" / path).write_text(Rewriter(path, mutants).module(file.read_text()))
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "hmas"], check=True)
    return mutants


def outcomes_in(area, only, harmless):
    sources, tests = AREAS[area]
    with tempfile.TemporaryDirectory(prefix="hmas-mutants-") as scratch:
        folder = Path(scratch)
        mutants = copy_with_mutants(sources, folder)
        chosen = {name: text for name, text in mutants.items() if any(part in text for part in only or [""])}
        tried = {name: text for name, text in chosen.items() if text not in harmless}
        (folder / "mutants.json").write_text(json.dumps(tried))
        (folder / "outcomes.jsonl").touch()
        pytest = [sys.executable, "-m", "pytest", "-qq", "--tb=no", "-p", "hunting", "--basetemp", folder / "scratch"]
        files = [f"tests/{name}" for name in tests.split()]
        subprocess.run(
            [*pytest, "-m", "not models", "-k", "not fifty_calls", *files],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": scratch},
            check=True,
        )
        outcomes = dict(map(json.loads, (folder / "outcomes.jsonl").read_text().splitlines()))
        return {text: outcomes[text] if name in tried else "harmless" for name, text in chosen.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", default=list(AREAS), help=", ".join(AREAS))
    parser.add_argument("--only", action="append", metavar="TEXT", help="the mutants whose description has this")
    options = parser.parse_args()
    harmless = {each for group in tomllib.loads((HERE / "harmless.toml").read_text()).values() for each in group}
    alive = []
    for area in options.areas:
        outcomes = outcomes_in(area, options.only, harmless)
        for description, outcome in outcomes.items():
            if outcome not in ("killed", "harmless"):
                alive.append(description)
                print(f"{outcome}: {description}")
        counts = ", ".join(f"{count} {outcome}" for outcome, count in Counter(outcomes.values()).most_common())
        print(f"{area}: {len(outcomes)} mutants: {counts}", flush=True)
    sys.exit(bool(alive))


if __name__ == "__main__":
    main()
