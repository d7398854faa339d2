"""Input that is huge, deep or hostile, and faults of the machine."""

import contextlib
import json
import os
import random
import signal
import sqlite3
import subprocess

import pytest

from hmas.harness.git.change import Change
from hmas.harness.git.tree import Entry, Tree
from hmas.harness.store.location import DATABASE
from hmas.harness.store.store import Store
from hmas.invariants.essence import essence, parse_python
from hmas.invariants.kinds.lint.lines import read_lines
from hmas.invariants.kinds.lint.sarif import read_sarif
from hmas.invariants.kinds.pytest.sources import sources_of
from hmas.invariants.proof.patches import PatchError, apply_patch, patch_between
from hmas.invariants.ratchet.protected import loosened_protections
from hmas.invariants.schema import LATEST_RESULTS

from support import HMAS
from support.agents import wait_for
from support.rules import add, gate

COUNTING = "WITH RECURSIVE c(n) AS (SELECT x FROM t UNION ALL SELECT n + 1 FROM c) SELECT n FROM c"


def tree_of(path, text):
    return Tree({path: Entry.holding(text.encode())})


def with_database(project):
    with sqlite3.connect(project.root / "a.db") as database:
        database.executescript("CREATE TABLE t(x); INSERT INTO t VALUES (1)")
    return project


def test_a_small_sarif_log_cannot_unfold_into_a_huge_one():
    def read(result, **run):
        return read_sarif(json.dumps({"runs": [{"results": [result], **run}]}), files=[])

    (violation,) = read({"message": {"text": "{0}" * 100_000, "arguments": ["x" * 100_000]}})
    assert len(violation.message) == 4000
    place = {"physicalLocation": {"artifactLocation": {"uri": "a.py", "uriBaseId": "0"}}}
    bases = {str(number): {"uri": "a/", "uriBaseId": str(number + 1)} for number in range(50)}
    with pytest.raises(ValueError, match="more than 20"):
        read({"message": {"text": "m"}, "locations": [place]}, originalUriBaseIds=bases)


@pytest.mark.parametrize("expression", ["x" + " + y" * 600, "x" + ".y()" * 300, "-" * 7000 + "x"], ids=len)
def test_deeply_nested_code_still_has_an_identity(expression):
    tests = (tree_of("test_a.py", f"def test_a():\n    assert {expression} == {value}\n") for value in (1, 2))
    assert len({source.digest for tree in tests for source in sources_of(["test_a.py"], tree)}) == 2
    assert essence(tree_of("a.toml", "x = " + "[" * 2000), "a.toml")


def test_a_test_stays_the_same_however_many_files_are_read_in_between():
    before = tree_of("test_a.py", "def test_a():\n    assert read_twice()\n")
    (first,) = sources_of(["test_a.py"], before)
    for number in range(parse_python.cache_info().maxsize):
        essence(tree_of("b.py", f"x = {number}"), "b.py")
    (second,) = sources_of(["test_a.py"], before.replacing({"b.py": Entry.holding(b"")}))
    assert (second.digest, second.assertions) == (first.digest, first.assertions)


def test_a_patch_may_remove_a_line_that_looks_like_its_header():
    patch = '--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- see "C:\\Users"\n+x\n'
    assert apply_patch(patch, tree_of("q.sql", '-- see "C:\\Users"\n')).text("q.sql") == "x\n"


def test_a_linters_report_may_be_in_utf_16(project):
    (project.write({"a.py": "x\n"}).root / "said").write_text("a.py:1:1: E501 too long\n", encoding="utf-16")
    assert gate(add(project, "lint", "--lint", "cat said"))["verdict"] == "fail"


def test_a_progress_bar_hides_no_violation():
    assert [each.line for each in read_lines("50%\ra.py:1: x\ra.py:2: y\r\n", files=["a.py"])] == [1, 2]


def test_a_huge_rule_is_refused_even_where_git_ignores_it(project):
    project.write({".gitignore": ".hmas\n", ".hmas/invariants/big.toml": ""})
    os.truncate(project.root / ".hmas/invariants/big.toml", 2**40)
    assert "over the limit of 16 MB" in project.hmas("check").stderr


def test_no_baseline_is_made_of_part_of_a_querys_rows(project):
    refused = with_database(project).hmas("invariant", "add", "q", "--sql", COUNTING, "--db", "a.db", "--baseline")
    assert "more than 100,000 rows" in refused.stderr


@pytest.mark.parametrize("ids", [["q"], ["q", "other"]], ids=["alone", "in a thread"])
def test_an_interrupt_stops_a_query_and_is_no_result(project, ids):
    add(with_database(project), "q", "--sql", f"{COUNTING} WHERE n < 0", "--db", "a.db", "--timeout", "600")
    add(project, "other", "--forbid", "x", "--in", "*.py")

    def is_being_read():
        with sqlite3.connect(project.root / "a.db", timeout=0) as database:
            try:
                database.executescript("BEGIN EXCLUSIVE; ROLLBACK")
            except sqlite3.OperationalError:
                return True
        return False

    with subprocess.Popen([HMAS, "check", *ids], cwd=project.root, stderr=subprocess.PIPE, text=True) as check:
        try:
            wait_for(is_being_read)
            check.send_signal(signal.SIGINT)
            assert (check.wait(60), check.stderr.read().strip()) == (130, "Interrupted.")
        finally:
            check.kill()


def test_an_error_cannot_command_githubs_runner(project):
    project.write({".hmas/invariants/a.toml": 'kind = "command"\ncommand = "true"\n"\\n::warning::forged" = 1\n'})
    done = project.hmas("check", "--format", "github")
    pause, *log = done.stdout.splitlines()
    (annotation,) = log[log.index(f"::{pause.removeprefix('::stop-commands::')}::") + 1 :]
    assert (done.returncode, done.stderr, annotation.startswith("::error title=HMAS::")) == (2, "", True)


def test_a_summary_that_cannot_be_written_leaves_the_verdict(project, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    done = add(project, "a", "--command", "true").hmas("check", "--format", "github")
    assert (done.returncode, "cannot write the job's summary" in done.stderr) == (0, True)


def test_a_replaced_clock_is_not_taken_for_a_slow_test(project):
    test = """
        import itertools, _pytest.timing

        def test_a():
            _pytest.timing.perf_counter = itertools.count(10**9).__next__
    """
    add(project.write({"test_a.py": test}), "a", "--pytest", "test_a.py")
    assert 0 <= gate(project)["by_id"]["a"]["seconds"] < 10**6


@pytest.mark.parametrize(
    ("before", "kind"), [(b"\0", "literal"), (random.Random(0).randbytes(60_000), "delta")], ids=len
)
def test_a_small_binary_patch_cannot_unfold_into_a_huge_file(before, kind, monkeypatch):
    was, now = (Tree({"a.bin": Entry.holding(data)}) for data in (before, before * (2**21 // len(before))))
    patch = patch_between(was, now)
    assert f"GIT binary patch\n{kind} " in patch and len(patch) < 100_000
    assert apply_patch(patch, was).digest == now.digest
    monkeypatch.setattr("hmas.invariants.proof.patches._LARGEST_UNPACKED", 2**20)
    with pytest.raises(PatchError, match="unpack to over 1 MB"):
        apply_patch(patch, was)


@pytest.mark.parametrize(
    "hostile",
    ["x: " + "[" * 2000, "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))],
    ids=["deep", "aliases"],
)
def test_a_workflow_that_is_too_large_to_read_is_protected_whole(hostile):
    def loosened(*texts):
        change = Change(None, None, *(tree_of(".gitlab-ci.yml", text) for text in texts))
        return [each.action for each in loosened_protections(change, has_invariants=True)]

    job = "gate:\n  script: hmas check\n"
    assert loosened(job, job + hostile) == loosened(job + hostile, job + "y: 1\n" + hostile) == ["changed"]


def test_finding_a_worktrees_last_results_does_not_read_those_of_others(tmp_path):
    def rows(worktree, statuses):
        return [
            ("invariant_results", {"invariant": "a", "worktree": worktree, "status": each}, {}) for each in statuses
        ]

    with Store.open(tmp_path) as store:
        store.append_all([*rows("mine", ["pass", "fail", "skipped", "pass"]), *rows("other", ["pass"] * 1000)])
    with contextlib.closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        steps = []
        database.execute("SELECT 1 FROM invariant_results LIMIT 1")
        database.set_progress_handler(lambda: steps.append(1), 1)
        assert [row[0] for row in database.execute(LATEST_RESULTS, ["a", "mine", 2])] == [4, 2]
    assert len(steps) < 1000
