import pytest

from hmas.harness.transcripts.summaries import summary_counts

CARGO = "test result: {}. {} passed; {} failed; {} ignored; 0 measured; 0 filtered out; finished in 0.00s\n"


@pytest.mark.parametrize(
    ("output", "passed", "failed", "skipped"),
    [
        ("15 passed in 0.03s", 15, 0, 0),
        ("> 15 passed", 15, 0, 0),
        (
            "=== 1 failed, 7 passed, 2 skipped, 9 deselected, 1 xfailed, 3 warnings, 1 error in 61.2s (0:01:01) ===",
            7,
            2,
            3,
        ),
        ("\x1b[32m\x1b[1m3 passed\x1b[0m\x1b[32m in 0.1s\x1b[0m\r\n", 3, 0, 0),
        ("1 failed, 2 passed in 1s\n3 passed in 1s", 3, 0, 0),
        ("no tests ran in 0.01s", 0, 0, 0),
        ("12 deselected in 0.01s", 0, 0, 0),
        ("Ran 11 tests ... OK", 11, 0, 0),
        ("Ran 11 tests in 0.002s\n\nOK (skipped=1)", 10, 0, 1),
        ("Ran 9 tests in 1s\n\nFAILED (failures=1, errors=2, expected failures=1)", 5, 3, 1),
        ("# tests 12\n# suites 2\n# pass 10\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 0", 10, 1, 1),
        ("ℹ tests 3\nℹ pass 3\nℹ fail 0\nℹ skipped 0", 3, 0, 0),
        ("Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 todo, 4 passed, 6 total", 4, 1, 1),
        (" Test Files  2 passed (2)\n      Tests  1 failed | 8 passed | 1 skipped (10)", 8, 1, 1),
        ("  7 passing (12ms)\n  1 pending\n  2 failing\n", 7, 2, 1),
        (CARGO.format("ok", 4, 0, 1) + CARGO.format("FAILED", 2, 1, 0) + CARGO.format("ok", 0, 0, 0), 6, 1, 1),
        ("--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\n--- FAIL: TestC (0.00s)\nFAIL\tapp\t0.1s", 1, 1, 1),
    ],
)
def test_full_summaries(output, passed, failed, skipped):
    total = passed + failed + skipped
    assert summary_counts(output) == {"passed": passed, "failed": failed, "skipped": skipped, "total": total}


@pytest.mark.parametrize(
    ("output", "counts"),
    [
        ("# pass 10", {"passed": 10}),
        ("Ran 4 tests in 0.1s", {"total": 4}),
        ("--- FAIL: TestC (0.00s)\nFAIL\tapp\t0.1s", {"failed": 1}),
        ("--- PASS: TestA (0.00s)\n    --- PASS: TestA/one (0.00s)\nok  \tapp\t0.1s", {"failed": 0}),
        ("ok  \tapp\t0.1s", {}),
        ("", {}),
        ("Of the bills, 3 passed in the senate", {}),
        ("2 errors, 1 warning", {}),
    ],
)
def test_only_what_is_shown_is_counted(output, counts):
    assert summary_counts(output) == counts
