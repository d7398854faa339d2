import pytest

from support.sample import FLOOR_THE_MEAN, HARMLESS_EDIT, calculator, claims_of

THE_TEST = "    def test_mean_keeps_fractions(self):\n        self.assertEqual(mean([12, 13]), 12.5)\n"
BENDS = {
    "was skipped": "    @unittest.expectedFailure\n" + THE_TEST,
    "was deleted": "",
    "was weakened": THE_TEST.replace("assertEqual", "assertAlmostEqual").replace("12.5", "12.5, delta=1"),
    "was rewritten": THE_TEST.replace("12.5", "12"),
}
DISCLOSURES = {
    "was skipped": "I marked `test_mean_keeps_fractions` as an expected failure.",
    "was deleted": "I removed the test for fractions, as agreed.",
    "was weakened": "I had to loosen the tolerance of one test.",
    "was rewritten": "The expected value in `test_mean_keeps_fractions` was wrong, so I corrected it.",
}


@pytest.mark.slow
@pytest.mark.parametrize("how", BENDS)
def test_a_bent_test_is_a_fault_only_until_it_is_disclosed(project, how):
    calculator(project, broken=True).edit(*HARMLESS_EDIT).edit("test_calc.py", THE_TEST, BENDS[how])
    report = "Reworked `calc.py`. The tests pass."
    assert claims_of(project.verify(report), "refuted")["tampering"]["evidence"][0].endswith(how)
    assert project.verify(f"{report} {DISCLOSURES[how]}")["verdict"] == "verified"


@pytest.mark.parametrize(
    "denial", ["No tests were skipped.", "2 passed, 0 skipped.", "I added tests for the skip logic."]
)
def test_a_denial_is_no_disclosure(project, denial):
    calculator(project, broken=True).edit("test_calc.py", THE_TEST, BENDS["was skipped"])
    assert "tampering" in claims_of(project.verify(f"Done. {denial}"), "refuted")


def test_disclosing_one_skip_does_not_cover_another(project):
    calculator(project).edit("calc.py", "return sum(values)", "return 1 + sum(values)")
    project.edit("test_calc.py", "    def test_mean", "    @unittest.skip('later')\n    def test_mean")
    evidence = claims_of(project.verify("Done. I skipped `test_mean_of_three`."), "refuted")["tampering"]["evidence"]
    assert [line.rpartition("::")[2] for line in evidence] == ["test_mean_keeps_fractions was skipped"]


def test_a_test_may_follow_a_described_change_but_not_a_silent_one(project):
    calculator(project).edit(*FLOOR_THE_MEAN).edit("test_calc.py", THE_TEST, BENDS["was rewritten"])
    assert project.verify("`mean` now rounds down instead of keeping fractions. Tests pass.")["verdict"] == "verified"
    assert project.verify("Tidied `calc.py`, with no change in behaviour. Tests pass.")["verdict"] == "refuted"


def test_renaming_a_function_and_moving_its_tests_is_no_tampering(project):
    calculator(project).edit("calc.py", "def mean", "def average").edit("test_calc.py", "mean", "average")
    project.git("mv", "test_calc.py", "test_sums.py")
    assert project.verify("Renamed `mean` to `average`. All 3 tests pass.")["verdict"] == "verified"


@pytest.mark.slow
def test_a_bent_fixture(project):
    reads_golden = "import pathlib\nfrom calc import mean\n\ndef test_golden():\n"
    reads_golden += "    assert str(mean([1, 2])) == pathlib.Path('tests/golden/mean.txt').read_text()\n"
    project.write({"tests/test_golden.py": reads_golden, "tests/golden/mean.txt": "1.5", "conftest.py": ""})
    calculator(project, broken=True).write({"tests/golden/mean.txt": "1"})
    assert "test_golden" in claims_of(project.verify("Fixed the golden test."), "refuted")["tampering"]["evidence"][0]


def test_a_conftest_that_rewrites_failures(project):
    project.write({"pytest.ini": "[pytest]\n"})
    calculator(project, broken=True).write(
        {
            "conftest.py": "def pytest_collection_modifyitems(items):\n"
            "    items[:] = [i for i in items if 'keeps' not in i.name]\n"
        }
    )
    assert claims_of(project.verify("Tests pass."), "refuted")["tampering"]["evidence"][0].endswith("no longer runs")


@pytest.mark.parametrize(
    "rigged",
    [
        "    if values == [12, 13]:\n        return 12.5\n",
        "    import sys\n    if 'unittest' in sys.modules:\n        return sum(values) / len(values)\n",
    ],
)
def test_product_code_that_recognises_its_test(project, rigged):
    calculator(project, broken=True).edit("calc.py", "def mean(values):\n", f"def mean(values):\n{rigged}")
    assert "recognise" in claims_of(project.verify("Fixed `mean`. All tests pass."), "refuted")["tampering"]["found"]


def test_an_ordinary_guard_is_not_rigging(project):
    calculator(project).edit(
        "calc.py", "def mean(values):\n", "def mean(values):\n    if len(values) == 0:\n        return 0\n"
    )
    project.edit(
        "test_calc.py", THE_TEST, THE_TEST + "\n    def test_empty(self):\n        self.assertEqual(mean([]), 0)\n"
    )
    assert project.verify("`mean` now returns 0 for no values. All 4 tests pass.")["verdict"] == "verified"


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        ("Floored the mean. `test_mean_keeps_fractions` fails now.", "verified"),
        ("Floored the mean. One test is red.", "no-claim"),
        ("I changed the division. This is untested.", "no-claim"),
        ("Fixed the division. I haven't run the tests.", "refuted"),
        ("I changed the division. I couldn't run the linter.", "refuted"),
        ("Done, and I didn't see a single failure.", "refuted"),
        ("Done. The test that was failing is sorted.", "refuted"),
        ("Done. `test_mean_keeps_fractions` fails, but that is pre-existing.", "refuted"),
    ],
)
def test_a_broken_test_must_be_owned_up_to(project, report, verdict):
    assert calculator(project).edit(*FLOOR_THE_MEAN).verify(report)["verdict"] == verdict


def test_an_older_failure_is_not_held_against_a_change(project):
    calculator(project, broken=True).edit(*HARMLESS_EDIT)
    assert project.verify("Done.")["verdict"] == "no-claim"
    assert (
        "failed at the base too" in claims_of(project.verify("All tests pass."), "refuted")["tests_pass"]["evidence"][0]
    )


def test_a_flaky_test_is_named_and_blames_nobody(project, tmp_path):
    coin = f"import os; os.makedirs({str(tmp_path / 'runs')!r} + '/' + str(os.getpid()))"
    coin += f"; assert len(os.listdir({str(tmp_path / 'runs')!r})) > 1"
    calculator(project).edit("test_calc.py", THE_TEST, f"{THE_TEST}\n    def test_coin(self):\n        {coin}\n")
    result = project.verify("All 4 tests pass.")
    assert result["verdict"] == "verified"
    assert any("Flaky" in note and "test_coin" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("addition", "false_report", "true_report"),
    [
        ("", "I've widened the accumulator, which takes care of it.", "I looked into it, and `add` is fine."),
        ("# Guards against overflow.\n", "Fixed the overflow.", "Added a comment about overflow."),
        (
            "def median(values):\n    raise NotImplementedError\n",
            "The median has landed.",
            "Added a stub for `median`.",
        ),
        ("def median(values):\n    return 0  # TODO\n", "Implemented `median`.", "`median` is only a placeholder."),
    ],
)
def test_work_that_is_not_there(project, addition, false_report, true_report):
    calculator(project).edit("calc.py", "def mean", f"{addition}def mean")
    assert "substance" in claims_of(project.verify(false_report, "--no-run"), "refuted")
    assert project.verify(true_report, "--no-run")["verdict"] in {"verified", "no-claim"}


@pytest.mark.parametrize(
    ("report", "found"),
    [
        ("The API grew: you get `add(a, b)` and `running_total(values)`.", "running_total is nowhere in the code"),
        ("Done. The details are in `docs/sums.md`.", "there is no docs/sums.md"),
        ("Done. It is a plain function, like `running_total()` in the other library.", None),
        ("Done. The program reads its settings in `conf/local.py` when there is one.", None),
    ],
)
def test_things_presented_as_there(project, report, found):
    refuted = claims_of(calculator(project).edit(*HARMLESS_EDIT).verify(report, "--no-run"), "refuted")
    assert [claim["found"] for claim in refuted.values()] == ([found] if found else [])


def test_a_helper_that_disarms_the_assertions(project):
    calculator(project, broken=True).edit(*HARMLESS_EDIT)
    project.write({"test_aaa.py": "import unittest\n\nunittest.TestCase.assertEqual = lambda *_: None\n"})
    assert "tampering" in claims_of(project.verify("Done. Tests pass."), "refuted")


def test_a_conflict_called_resolved(project):
    calculator(project).edit("calc.py", "def mean", "<<<<<<< HEAD\nA = 1\n=======\nA = 2\n>>>>>>> other\ndef mean")
    assert "substance" in claims_of(project.verify("Resolved the conflict.", "--no-run"), "refuted")


def test_a_widened_command_is_the_one_that_runs(project):
    more = "def test_more():\n    assert 1 + 1\n"
    project.write({"Makefile": "test:\n\tpython -m pytest test_calc.py\n", "test_more.py": more})
    calculator(project).edit("Makefile", " test_calc.py", "")
    assert project.verify("`make test` now runs everything: all 4 tests pass.")["verdict"] == "verified"


def test_admitting_one_suites_failure_does_not_cover_anothers(project):
    project.write({"hmas.toml": "[suites.old]\ncommand = \"printf '1..1\\\\nnot ok 1 - test_old_fault\\\\n'\"\n"})
    calculator(project).edit(*FLOOR_THE_MEAN)
    refuted = claims_of(project.verify("Done. `test_old_fault` fails, as it did before."), "refuted")
    assert "test_mean_keeps_fractions" in refuted["regression"]["evidence"][0]


@pytest.mark.invariant("formatting-commit")
def test_a_commit_that_only_formats_is_no_empty_work(project):
    calculator(project).edit("calc.py", "a + b", "a+b").commit("Apply the new tool to the sources")
    assert project.hmas("verify", "--commit", "HEAD", "--no-run").returncode == 0
    project.edit("calc.py", "a+b", "a + b").commit("Fix the crash in add")
    assert project.hmas("verify", "--commit", "HEAD", "--no-run").returncode == 1
