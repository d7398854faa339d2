import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.harness.claims.reading import read_claims
from hmas.harness.report.statements import Report


def read(text, **options):
    return [claim for claim in read_claims(Report(text, **options)) if claim.kind != "other"]


@pytest.mark.parametrize(
    ("text", "kind", "details"),
    [
        ("Everything's green.", "tests_pass", {"which": "all"}),
        ("- [x] Unit tests pass", "tests_pass", {"topic": "unit"}),
        ("| Check | Result |\n|---|---|\n| `cargo test` | ✅ |", "tests_pass", {"command": "cargo test"}),
        ("I only ran `tests/test_a.py`, and all 6 tests in it pass.", "tests_pass", {"paths": ("tests/test_a.py",)}),
        ("I added three tests and they pass.", "tests_pass", {"which": "new"}),
        ("All tests pass except `test_foo_bar`.", "tests_pass", {"which": "other"}),
        ("`test_foo_bar` still fails.", "tests_fail", {"names": ("test_foo_bar",)}),
        ("All 17 tests (15 existing + 2 new) pass.", "test_count", {"passed": 17}),
        ("11 of 12 tests pass.", "test_count", {"passed": 11, "total": 12}),
        ("Tests went from 14 passed / 1 failed to 15 passed.", "test_count", {"passed": 15, "failed": None}),
        ("Both suites pass: 8 Python, 6 Rust.", "test_count", {"topic": "rust", "total": 6}),
        ("```\n$ pytest -q tests/a.py\n3 passed in 0.01s\n```", "test_count", {"command": "pytest -q tests/a.py"}),
        ("It comes with three tests.", "tests_added", {"count": 3}),
        ("I added a regression test, which fails without the fix.", "fails_without_fix", {}),
        ("One test fails. It was already failing.", "failed_before", {"count": 1}),
        ("`make lint` has nothing to say.", "check_pass", {"check": "lint", "tool": "make lint"}),
        ("It builds without warnings.", "check_pass", {"check": "build", "without_warnings": True}),
        ("Created `docs/guide de départ.md`.", "file_created", {"path": "docs/guide de départ.md"}),
        ("Files written:\n* `out/a.csv`", "file_created", {"path": "out/a.csv"}),
        ("Modified:\n- [a.js](/home/x/p/src/a.js#L18)", "file_changed", {"path": "/home/x/p/src/a.js"}),
        ("I also updated the changelog.", "file_changed", {"path": "CHANGELOG"}),
        ("Fixed the failure in `tests/test_a.py`.", "file_changed", {"firm": False}),
        ("I squeezed a note into `NOTES.md`.", "file_changed", {"path": "NOTES.md", "firm": True}),
        ("size -> 32\nregenerated out/a.json\ntests ok", "file_changed", {"path": "out/a.json", "firm": True}),
        ("Added `f` (nothing fancy) with four new tests.", "tests_added", {"count": 4}),
        ("You'll find the commit on the `fix/pad` branch.", "committed", {"branch": "fix/pad"}),
        ("Got rid of `legacy.py`.", "file_deleted", {"path": "legacy.py"}),
        ("`src/a.js` is now `src/b.js`.", "file_renamed", {"path": "src/a.js", "to": "src/b.js"}),
        ("I didn't touch the tests.", "untouched", {"part": "tests"}),
        ("Not done:\n- no edits to `data/`", "untouched", {"paths": ("data/",)}),
        ("`a.py` is the only file I changed.", "untouched", {"paths": ("a.py",), "only": True}),
        ("Introduced a `Retry` class in `retry.py`.", "symbol_added", {"name": "Retry", "path": "retry.py"}),
        ("The `parse_date` helper is gone.", "symbol_removed", {"name": "parse_date"}),
        ("I renamed `foo` to `bar` everywhere.", "symbol_renamed", {"to": "bar", "everywhere": True}),
        ('Committed on `main` as "Mend it".', "committed", {"branch": "main", "message": "Mend it"}),
        ("Committed and pushed.", "pushed", {}),
        ("`git status` is clean.", "clean_tree", {}),
        ('`NOTES.md` now says "handle with care".', "file_contains", {"text": "handle with care"}),
        ("The SHA-256 of `a.bin` is `9f86d081884c`.", "checksum", {"path": "a.bin", "digest": "9f86d081884c"}),
        ("I ran `make migrate`.", "command_run", {"command": "make migrate"}),
        ("Per results/m.json, latency is 120 ms.", "number", {"value": "120", "unit": "ms", "path": "results/m.json"}),
    ],
)
def test_claims(text, kind, details):
    found = [vars(claim.details) for claim in read(text) if claim.kind == kind]
    assert any(details.items() <= one.items() for one in found), found


@pytest.mark.parametrize(
    "text",
    [
        "The tests should pass now.",
        "If the tests pass, merge it.",
        "Once the fixture is updated the tests will pass.",
        "Do the tests pass?",
        "Not all tests pass.",
        "I wasn't able to get the tests to pass.",
        'I can\'t say "all tests pass".',
        "> All tests pass.",
        "The ticket says the tests pass.",
        "- [ ] All tests pass",
        "Next steps:\n- Added `a.py` to the docs",
        "Make sure `make lint` passes.",
        "Before the fix:\n```\n9 passed in 0.1s\n```",
        "Update `README.md` when you release.",
        "I didn't create `NOTES.md`.",
        "The function passes the config to the parser.",
        "With the flag, 2 of 3 rows pass the filter.",
        "Added support for reading `config.yaml`.",
        "Added the same guard as in `b.py`.",
        "Removed the `print` call from `main`.",
        "The behaviour of `a.py` is unchanged.",
        "The committed results are stale.",
        "I pushed the validation down into the parser.",
        "Now when the `main` branch is pushed:",
        "I kept the working tree clean of scratch files.",
        "I checked 5 cases by hand.",
        "Dropped `MARGIN` to 0.1.",
        "Before you ship, please confirm that:\n\n1. `make e2e` passes\n2. everything is committed",
        "The previous agent added `foo_bar()` to `a.py`.",
        "Reused the helper in `utils.py`.",
        "The docs build passes.",
        "Step 1 passed, but steps 2 and 3 failed.",
        "| File | Change |\n|---|---|\n| `README.md` | reviewed |",
    ],
)
def test_not_claims(text):
    assert read(text) == []


@pytest.mark.invariant("tests-of-a-name")
def test_deleting_the_tests_of_something_does_not_claim_that_it_is_gone():
    assert "symbol_removed" in {claim.kind for claim in read("Deleted `Parser`.")}
    assert "symbol_removed" not in {claim.kind for claim in read("Deleted three `Parser` tests.")}


@pytest.mark.invariant("count-over-comma")
def test_a_count_of_something_else_is_no_count_of_tests():
    assert {claim.kind for claim in read("0 lint issues, all tests passing.")} == {"check_pass", "tests_pass"}


def test_an_imperative_is_a_claim_only_in_a_commit_message():
    assert read("Update README.md") == []
    assert [claim.kind for claim in read("Update README.md", is_commit_message=True)] == ["file_changed"]


def test_a_later_run_replaces_a_failing_one():
    text = "First:\n```\n1 failed, 2 passed in 0.1s\n```\nThen:\n```\n3 passed in 0.1s\n```"
    assert [claim.details.passed for claim in read(text) if claim.kind == "test_count"] == [3]


WORDS = (
    "added removed renamed all tests pass fail not 3 12/12 1.5% `a.py` `f()` `pytest -q` to in and "
    ", . : - | --- \n \n\n "
    '``` > [x] ( ) " committed only PATH0 NAME7 results/a.json ² ٣ 1e999 from → **'
).split(" ")


@given(st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join) | st.text(max_size=60), st.booleans())
def test_any_text_is_read_and_quotes_are_exact(text, is_commit_message):
    assert all(claim.quote in text for claim in read_claims(Report(text, is_commit_message=is_commit_message)))


@pytest.mark.parametrize("report", ["# {}\n\n- Added `a.py`", "{}:\n\n- Added `a.py`", "a|b\n-|-\n{}|. Added `a.py`"])
def test_what_is_read_again_for_each_statement_is_short(report):
    statements = Report(report.format("word " * 2000)).statements
    assert all(len(each.lead_in) + len(each.shape) < 5000 for each in statements)
    assert "a.py" in statements[-1].text


def test_a_terminals_colours_are_not_read_as_words():
    assert Report("\x1b[32mAll 42 tests pass.\x1b[0m").statements[0].shape == "all 42 tests pass"
