import json
import shutil

import pytest

from hmas.harness.suites.model import Outcome, RunStatus

HEAD = "import { test, describe, it } from 'node:test';\nimport assert from 'node:assert';\n"
GOOD = f"{HEAD}test('good', () => {{}});\n"


def package(test="node --test"):
    return {"package.json": json.dumps({"type": "module", "scripts": {"test": test}})}


@pytest.fixture(autouse=True)
def node(needs):
    needs("node")


def test_totals_are_nodes_own(run):
    source = """
        describe('group', () => { it('twin', () => {}); it('twin', () => {}); it.skip('later'); it.todo('some day'); });
        test('parent', async (t) => { await t.test('child', () => assert.equal(1, 2)); });
    """
    result = run(package() | {"test/a.test.js": HEAD + source})
    assert "tests 6" in result.output and "pass 2" in result.output and "fail 2" in result.output
    assert result.summary == "2 passed, 2 failed, 2 skipped"
    assert [test.id for test in result.having(Outcome.PASSED)] == [
        "test/a.test.js::group::twin",
        "test/a.test.js::group::twin #2",
    ]
    assert [(test.name, test.parent) for test in result.having(Outcome.FAILED)] == [
        ("child", "test/a.test.js::parent"),
        ("parent", None),
    ]


@pytest.mark.parametrize(
    ("source", "status", "unloadable"),
    [
        (HEAD, RunStatus.PASSED, ()),
        ("import './gone.js';", RunStatus.BROKEN, ("b.test.js",)),
        ("import { gone } from './a.test.js';", RunStatus.BROKEN, ("b.test.js",)),
        ("import 'some-library-nobody-has';", RunStatus.UNDECIDED, ("b.test.js",)),
    ],
)
def test_a_file_is_not_a_test(run, source, status, unloadable):
    result = run(package() | {"a.test.js": GOOD, "b.test.js": source})
    assert (result.status, result.unloadable, len(result.tests)) == (status, unloadable, 1)


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (HEAD, RunStatus.EMPTY),
        (f"{GOOD}test('leaves', () => process.exit(0));\ntest('bad', () => assert.fail());", RunStatus.BROKEN),
        (f"{HEAD}describe('group', () => {{ throw new Error('early'); }});", RunStatus.FAILED),
        ("import assert from 'node:assert';\nassert.equal(1, 2);", RunStatus.FAILED),
    ],
)
def test_never_a_pass(run, source, status):
    assert run(package() | {"a.test.js": source}, confirm=False).status is status


@pytest.mark.parametrize(
    "script", ["node --test || true", "node --test --test-only", "echo ok", "node --test a.test.js"]
)
def test_the_bases_script_is_what_runs(project, judged, script):
    project.write(package() | {"a.test.js": GOOD, "b.test.js": GOOD}).commit()
    project.write(package(script) | {"b.test.js": f"{HEAD}test('bad', () => assert.fail());"})
    assert judged(project).now(confirm=False).summary == "1 passed, 1 failed"


def test_files_narrow_a_glob(run):
    files = package("node --test --test-reporter tap spec/*.js") | {"spec/a.js": GOOD, "spec/b.js": GOOD}
    assert [test.file for test in run(files, files=["spec/b.js"]).tests] == ["spec/b.js"]


def test_a_plain_script_is_judged_by_its_exit_status(run):
    result = run(package("node test.js || true") | {"test.js": "throw new Error('wrong sum');"})
    assert (result.status, result.summary) == (RunStatus.FAILED, "exit status 1: Error: wrong sum")


@pytest.mark.parametrize("tool", ["jest", "vitest", "mocha"])
def test_a_runner_that_is_not_installed_is_undecided(run, tool):
    if shutil.which(tool):
        pytest.skip(f"{tool} is installed globally")
    result = run(package(tool))
    assert (result.status, result.summary) == (RunStatus.UNDECIDED, f"{tool} is not installed")
