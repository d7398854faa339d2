"""Neither tool runs here, since installing one needs the network.

A stand-in replays a report recorded from Jest 30.5 or Vitest 3.2, less its stack traces and unread fields.
"""

import json
from pathlib import Path

import pytest

from hmas.harness.suites.model import Outcome, RunStatus

STAND_IN = """
    #!/bin/sh
    echo "$@"
    for word; do case $word in --outputFile*) sed "s|ROOT|$PWD|g" recorded.json > "${word#*=}";; esac; done
    exit 1
"""


@pytest.fixture(params=["jest", "vitest"])
def tool(request, project):
    project.write({f"node_modules/.bin/{request.param}": STAND_IN})
    (project.root / "node_modules/.bin" / request.param).chmod(0o755)
    script = f"{request.param} --bail 1 -u || true"
    project.write({".gitignore": "node_modules", "package.json": json.dumps({"scripts": {"test": script}})})
    return request.param


def test_recorded_report(run, tool):
    text = (Path(__file__).parent / f"recorded/{tool}.json").read_text()
    result, recorded = run({"recorded.json": text}), json.loads(text)
    assert (result.status, result.unloadable) == (RunStatus.BROKEN, ("c.test.js",))
    assert len(result.tests) == recorded["numTotalTests"]
    assert len(result.having(Outcome.PASSED)) == recorded["numPassedTests"]
    assert [test.id for test in result.having(Outcome.FAILED)] == ["a.test.js::group::each 2"]


def test_it_neither_stops_early_nor_updates_snapshots(run, tool):
    result = run({"a.test.js": ""}, files=["a.test.js"])
    arguments = result.output.splitlines()[0].split()
    assert {"--bail=0", "a.test.js"} <= set(arguments)
    assert not {"--bail", "1", "-u"} & set(arguments)
    assert result.status is RunStatus.BROKEN
