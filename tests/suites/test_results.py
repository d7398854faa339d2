"""JUnit XML and TAP as tools write them, and results that the machine lost."""

import shutil
from types import SimpleNamespace

import pytest

from hmas.harness import process
from hmas.harness.process import Finished
from hmas.harness.suites.model import RunStatus
from hmas.harness.suites.runners.junit import LARGEST_REPORT, read_junit
from hmas.harness.suites.runners.tap import read_tap

XML = '<testsuite><testcase name="é"><failure>a{}b</failure></testcase></testsuite>'
DECLARED = '<?xml version="1.0" encoding="UTF-8"?>\n'


@pytest.fixture
def junit(tmp_path):
    def junit(*contents):
        for number, content in enumerate(contents):
            (tmp_path / f"{number}.xml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_junit("*.xml", Finished(0, "", 0), SimpleNamespace(cwd=tmp_path, folder="", tree={}, tidy=str))

    return junit


@pytest.mark.parametrize(
    "contents",
    [
        *([(DECLARED + XML.format("")).encode(encoding)] for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *([XML.format(noise)] for noise in ("\x1b[31m", "&#27;[0m", "&#x1B;", "\x07", "&#0;")),
        [f"\n{DECLARED}{XML.format('')}"],
        [XML.format(""), "<coverage/>"],
    ],
    ids=range(10),
)
def test_junit_as_tools_write_it(junit, contents):
    results = junit(*contents)
    assert (results.stopped, results.finished.problem) == (None, None)
    assert [(test.name, test.outcome, test.message) for test in results.tests] == [("é", "failed", "ab")]


def test_a_test_that_googletest_did_not_run_is_no_pass(junit):
    assert junit('<testsuite><testcase name="a" status="notrun"/></testsuite>').tests[0].outcome == "skipped"


def test_a_report_of_another_kind_or_over_the_limit_is_undecided(junit, tmp_path):
    assert "not JUnit's" in junit("<coverage/>").finished.problem
    with (tmp_path / "0.xml").open("wb") as file:
        file.truncate(LARGEST_REPORT + 1)
    assert "over the limit of 64 MB" in junit().finished.problem


def test_tap_names_subtests_after_their_parents():
    output = "    ok 1 - c\n  ok 1 - b\n    ---\n    type: 'suite'\n    ...\n  ok 2 - d\nok 1 - a\n1..1"
    tests = read_tap(Finished(0, output, 0)).tests
    assert [(test.id, test.parent) for test in tests] == [("a::b::c", None), ("a::d", "a"), ("a", None)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("last", "stopped"),
    [("ok 2 - b", None), ("Bail out! No database", "Bail out! No database"), ("", "2 tests were planned, and 1 ran")],
)
def test_tap_reads_alike_with_any_line_ends(end, last, stopped):
    results = read_tap(Finished(0, end.join(["TAP version 13", "1..2", "ok 1 - a", last, "# done"]), 0))
    assert (results.stopped, results.tests[0].id) == (stopped, "a")


def test_dashes_that_a_test_prints_hide_no_later_result():
    results = read_tap(Finished(0, "1..3\nok 1 - a\n  ---\nnot ok 2 - b\nok 3 - c\n", 0))
    assert (results.stopped, [test.outcome for test in results.tests]) == (None, ["passed", "failed", "passed"])


def test_results_in_output_that_was_cut_are_nobodys_fault(run, monkeypatch):
    monkeypatch.setattr(process, "OUTPUT_KEPT", 200)
    output = "1..100\n" + "".join(f"ok {number}\n" for number in range(1, 101))
    result = run({"hmas.toml": '[suites.own]\ncommand = "cat out"', "out": output})
    assert result.status is RunStatus.UNDECIDED and "results were lost" in result.summary


def test_a_silent_failure_on_a_full_disk_is_nobodys_fault(run, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=2**30, free=0))
    result = run({"hmas.toml": '[suites.own]\ncommand = "false"'})
    assert result.status is RunStatus.UNDECIDED and result.summary.endswith("is full")
