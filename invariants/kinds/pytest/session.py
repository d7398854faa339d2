"""Run the tests of many invariants in one pytest."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hmas.harness.suites.layout import is_under, relative
from hmas.harness.suites.model import Suite
from hmas.harness.suites.recipes.shell import read_command
from hmas.harness.suites.runners.pytest import run_pytest
from hmas.harness.suites.runners.records import json_lines
from hmas.harness.suites.settings import SuiteSettings
from hmas.invariants.checks import Examples
from hmas.invariants.kinds.pytest.sources import files_of
from hmas.invariants.subject import Subject

_PROBE = Path(__file__).with_name("hmas_invariants_probe.py")
_PLAIN = Suite("pytest", "pytest", "python3 -m pytest")
_WORST_FIRST = ("failed", "unloadable", "skipped", "passed", "collected")

Record = dict[str, Any]
"""What the probe wrote of one test or file. Its `outcome` may also be `late`."""


@dataclass
class Session:
    records: dict[str, Record] = field(default_factory=dict)
    problem: str | None = None
    output: str = ""


def suite_of(node: str, subject: Subject) -> Suite:
    """Its folder, variables and settings are how the project runs these tests."""
    suites = (suite for suite in subject.project.suites if suite.runner == "pytest" and is_under(node, suite.folder))
    return max(suites, key=lambda suite: len(suite.folder), default=_PLAIN)


def run_session(nodes: Mapping[str, float], examples: Examples, suite: Suite, subject: Subject) -> Session:
    """`nodes` have their time limits. A test that crashes or hangs takes pytest with it, so the rest start again."""
    session = Session()
    while files := sorted({file for node in nodes for file in files_of(node, subject.tree)}):
        if not _run_once(session, files, nodes, examples, suite, subject):
            break
    return session


def _run_once(
    session: Session,
    files: Sequence[str],
    nodes: Mapping[str, float],
    examples: Examples,
    suite: Suite,
    subject: Subject,
) -> bool:
    """True if a test ended the run."""
    settings = subject.project.suite_settings.get(suite.name) or SuiteSettings()
    lock = settings.lock_for(suite.name)
    # Each test has its own limit; this one is for an import that hangs.
    timeout = sum(nodes.values()) + 60
    with subject.workspace(settings, timeout=timeout, folder=suite.folder, lock=lock) as workspace:
        for script, online in ((settings.setup, True), (suite.options.get("prepare"), False)):
            if script and (prepared := workspace.shell(script, online=online)).exit_status != 0:
                session.problem, session.output = f"its set-up, `{script}`, failed", prepared.output
                return False
        request, results, late = (workspace.scratch / name for name in ("request.json", "results.jsonl", "late"))
        done = [id for id, record in session.records.items() if record["outcome"] != "collected"]
        places = {"root": str(workspace.snapshot.root), "results": str(results), "late": str(late)}
        request.write_text(json.dumps({"nodes": nodes, "done": done, "examples": examples, **places}))
        arguments = [shlex.quote(f"./{relative(file, suite.folder)}") for file in files]
        step = read_command(suite.command, suite.folder)
        finished = run_pytest(workspace, step, arguments, probe=_PROBE, env={"HMAS_REQUEST": str(request)})
        session.problem, session.output = finished.problem, finished.output
        running = None
        for record in json_lines(results):
            record = json.loads(workspace.tidy(json.dumps(record)))
            if record["outcome"] in {"started", "ended"}:
                running = record["id"] if record["outcome"] == "started" else None
                if "seconds" in record and record["id"] in session.records:
                    session.records[record["id"]]["seconds"] = record["seconds"]
            else:
                reports = [each for each in (session.records.get(record["id"]), record) if each]
                session.records[record["id"]] = min(reports, key=lambda each: _rank(each["outcome"]))
        if running is None:
            return False
        if finished.problem or (late.exists() and late.stat().st_size):
            session.records[running] = {"id": running, "outcome": "late", "message": finished.problem or ""}
        elif session.records.get(running, {}).get("outcome") != "failed":
            message = f"it ended the interpreter, with status {finished.exit_status}"
            session.records[running] = {"id": running, "outcome": "failed", "phase": "call", "message": message}
        return True


def _rank(outcome: str) -> int:
    return _WORST_FIRST.index(outcome) if outcome in _WORST_FIRST else -1
