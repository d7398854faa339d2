import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmas.harness.transcripts.model import Command, Edit, Transcript
from hmas.harness.transcripts.proof import Purpose, sightings
from hmas.harness.transcripts.shell_edits import shell_edits

GREEN = "5 passed in 0.10s"
RED = "2 failed, 3 passed in 0.10s"
CARGO = "test result: ok. {} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n"


def seen(*events, purpose=Purpose.TESTS):
    """Each event is (line, status, output), or the path of an edited file."""
    commands, edits = [], []
    for step, event in enumerate(events):
        if isinstance(event, str):
            edits.append(Edit(step, event))
        else:
            commands.append(Command(step, *event, folder="/home/u/app"))
            edits += [edit for _, edit in shell_edits(commands[-1])]
    return sightings(Transcript("test", "Done", tuple(commands), tuple(edits), folder="/home/u/app"), purpose)


@pytest.mark.parametrize(
    ("line", "tool", "narrowed"),
    [
        ("cd api && A=1 timeout -k 5 60 uv run --with x python3 -m pytest -q -n 4 --tb short", "pytest", False),
        ("bash -lc 'poetry run pytest tests/'", "pytest", False),
        ("mise exec node@22 -- npx --yes vitest run", "vitest", False),
        ("(cd api; .venv/bin/pytest 2>&1)", "pytest", False),
        ("pytest \\\n  tests/test_a.py::test_b", "pytest", True),
        ("pytest -k 'a or b'", "pytest", True),
        ("python -m unittest discover -s tests -v", "unittest", False),
        ("python -m unittest tests.test_a", "unittest", True),
        ("npm run test --silent", "npm test", False),
        ("npm test -- cart", "npm test", True),
        ("pnpm vitest run", "vitest", False),
        ("node --test", "node --test", False),
        ("cargo +stable test --workspace -- --nocapture", "cargo test", False),
        ("cargo test -p core", "cargo test", True),
        ("env GOCACHE=/tmp/x go test -count 1 -race ./...", "go test", False),
        ("go test ./internal/a", "go test", True),
        ("make -j 4 test", "make test", False),
        ("mise run test:integration", "mise run test:integration", True),
    ],
)
def test_a_run_is_found_behind_its_wrappers(line, tool, narrowed):
    [run] = seen((line, 0, ""))
    assert (run.tool, run.narrowed, run.passed) == (tool, narrowed, True)


@pytest.mark.parametrize(
    "line",
    [
        'echo "5 passed"',
        "cat pytest.log",
        "grep pytest Makefile",
        "pytest --collect-only",
        "pytest --version",
        "pip install pytest",
        "command -v pytest",
        "cargo test --no-run",
        "make -n test",
        "npm install jest",
        "# pytest",
        "echo 'a; pytest'",
        "cat > run.sh <<'EOF'\npytest\nEOF",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever\npytest\nEOF\n)\"",
    ],
)
def test_naming_a_runner_is_not_running_it(line):
    assert seen((line, 0, GREEN)) == []


@pytest.mark.parametrize(
    ("line", "status", "output", "passed"),
    [
        ("pytest", 1, RED, False),
        ("pytest", 1, "", False),
        ("pytest", None, "...", None),
        ("pytest", None, GREEN, True),
        ("pytest", 1, f"FAIL Required test coverage of 90% not reached\n{GREEN}", False),
        ("pytest", 127, "bash: pytest: command not found", None),
        ("python -m pytest", 1, "/usr/bin/python: No module named pytest", None),
        ("cd nowhere && pytest", 1, "bash: line 1: cd: nowhere: No such file or directory", None),
        ("timeout 5 pytest", 124, "...", None),
        ("pytest && echo fine", 0, "", True),
        ("pytest || exit 1", 0, "", True),
        ("pip install . && pytest", 1, "", None),
        ("pytest && git push", 1, f"{GREEN}\nrejected", True),
        ("pytest | tail -1", 0, "", None),
        ("pytest | tail -1", 0, GREEN, True),
        ("pytest | tail -1", 0, RED, False),
        ("pytest | tail -2", 0, f"!!!!!! KeyboardInterrupt !!!!!!\n{GREEN}", None),
        ("pytest | head -1", 0, "FAILED tests/test_a.py::test_b - assert 1 == 2", False),
        ("set -o pipefail; pytest | tail -1", 0, "", True),
        ("set -euo pipefail\npytest | tee log\necho done", 0, "", True),
        ("bash -o pipefail -c 'pytest | tail -1'", 1, "", False),
        ("pytest | tail -1; set -o pipefail", 0, "", None),
        ("pytest | tail -1; exit ${PIPESTATUS[0]}", 0, "", True),
        ("set -e; false && pytest; echo done", 0, "", None),
        ("pytest || true", 0, "", None),
        ("pytest && echo yes || echo no", 0, "", None),
        ("true || pytest", 0, "", None),
        ("pytest; ls", 0, "", None),
        ("pytest; ls nowhere", 2, "", None),
        ("pytest &", 0, "", None),
        ("! pytest", 0, "", None),
        ("if pytest; then echo a; fi", 0, "", None),
        ("{ pytest; } | tail", 0, "", None),
        ('pytest >/dev/null; echo "exit=$?"', 0, "exit=0", True),
        ('pytest >/dev/null; echo "exit=$?"', 0, "exit=1", False),
        ('pytest | tail -0; echo "exit=$?"', 0, "exit=0", None),
        (f"pytest >/dev/null; echo '{GREEN}'", 0, GREEN, None),
        ("pytest >/dev/null; cat old.log", 0, GREEN, None),
        ("pytest > new.log; tail -3 new.log", 0, GREEN, True),
        ("npm test", 0, "# tests 2\n# pass 1\n# fail 1", False),
        ("npm test | grep pass", 0, "# pass 1", None),
        ("npm test | tail -3", 0, "Test Suites: 1 failed, 1 passed, 2 total\nTests: 4 passed, 4 total", False),
        ("npx mocha | grep passing", 0, "  7 passing (12ms)", None),
        ("make test | tail -2", 0, f"{GREEN}\nmake: *** [Makefile:2: test] Error 1", False),
        ("go test ./... | grep ok", 0, "ok  \tapp/a\t0.1s", None),
        ("go test ./... | tail -2", 0, "ok  \tapp/a\t0.1s\nFAIL", False),
        ("cargo test | head -1", 0, CARGO.format(4), None),
        ("cargo test 2>&1 | tail -3", 0, "error[E0425]: cannot find value `x`", False),
    ],
)
def test_what_a_status_and_an_output_prove(line, status, output, passed):
    [run] = seen((line, status, output))
    assert run.passed is passed, run.why


def test_a_check_older_than_the_fix_proves_nothing():
    old, new = seen(("pytest", 0, GREEN), "/home/u/app/src/a.py", ("pytest", 1, RED))
    assert (old.passed, old.stale, old.why) == (None, True, "src/a.py was edited afterwards")
    assert (new.passed, new.stale, new.why, new.counts["failed"]) == (False, False, "exit 1, 2 failed", 2)


def test_a_tail_that_shows_no_tests_proves_nothing():
    [run] = seen(("cargo test 2>&1 | tail -4", 0, f"\nrunning 0 tests\n\n{CARGO.format(0)}"))
    assert (run.passed, run.counts) == (None, {})
    assert "a pipe to tail hid its status" in run.why


def test_a_part_of_cargos_output_gives_no_total():
    [run] = seen(("cargo test | tail -1", 0, CARGO.format(2)))
    assert (run.passed, run.counts) == (True, {})


@pytest.mark.parametrize(
    ("line", "status", "output"),
    [
        ("cargo test mispelt", 0, CARGO.format(0) * 2),
        ("go test -run Mispelt ./...", 0, "ok  \tapp\t0.1s [no tests to run]\n?   \tapp/b\t[no test files]"),
        ("pytest -k mispelt", 5, "12 deselected in 0.01s"),
        ("pytest", 0, "3 skipped in 0.01s"),
        ("python -m unittest", 0, "Ran 0 tests in 0.000s\n\nOK"),
        ("npm test", 0, "No tests found, exiting with code 0"),
        ("make test", 2, "no tests ran in 0.01s\nmake: *** [Makefile:2: test] Error 5"),
    ],
)
def test_running_no_tests_is_never_a_pass(line, status, output):
    [run] = seen((line, status, output))
    assert (run.passed, run.why) == (None, "no tests ran")


@pytest.mark.parametrize(
    ("purpose", "line", "status", "output", "passed"),
    [
        (Purpose.BUILD, "cargo build 2>&1 | tail -20", 0, "error: could not compile `app`", False),
        (Purpose.BUILD, "npm run build | tail -20", 0, "src/a.ts(1,7): error TS2322: Type 'string'", False),
        (Purpose.BUILD, "make | tail -20", 0, "make: *** [all] Error 1", False),
        (Purpose.BUILD, "go build ./... | tail", 0, "", None),
        (Purpose.BUILD, "cargo build | tail -1", 0, "    Finished `dev` profile target(s) in 1s", True),
        (Purpose.TYPES, "mypy . | tail -1", 0, "Success: no issues found in 3 source files", True),
        (Purpose.TYPES, "ruff check; mypy . | tail -1", 0, "All checks passed!", None),
        (Purpose.LINT, "ruff check . | tail -1", 0, "Found 2 errors.", False),
        (Purpose.LINT, "ruff check --exit-zero", 0, "", None),
        (Purpose.LINT, "ruff check --fix .", 0, "Found 1 error (1 fixed, 0 remaining).", True),
        (Purpose.LINT, "ruff check && pytest", 1, RED, True),
        (Purpose.LINT, "ruff check && pytest", 1, "Found 2 errors.", False),
        (Purpose.TESTS, "ruff check && pytest", 1, "Found 2 errors.", None),
        (Purpose.LINT, "make lint test", 2, f"{RED}\nmake: *** [test] Error 1", None),
        (Purpose.FORMAT, "gofmt -l .", 0, "a.go\n", False),
        (Purpose.FORMAT, "cargo fmt --check", 0, "", True),
    ],
)
def test_other_checks(purpose, line, status, output, passed):
    [run] = seen((line, status, output), purpose=purpose)
    assert run.passed is passed, run.why


def test_each_run_in_a_line_gets_its_own_summary():
    runs = seen(("pytest a; pytest b; ls", 0, f"{RED}\n{GREEN}"))
    assert [(run.invocation, run.passed) for run in runs] == [("pytest a", False), ("pytest b", True)]


@pytest.mark.parametrize(
    "line",
    [
        "sed -i 's/a/b/' src/a.py",
        "sed -i '' -e 's/a/b/' src/a.py",
        "perl -pi -e 's/a/b/' src/a.py",
        "grep -rl a . | xargs sed -i s/a/b/",
        "find . -name '*.py' -exec sed -i s/a/b/ {} +",
        "echo x >> requirements.txt",
        "cat <<EOF >src/a.py\nx\nEOF",
        "{ echo a; echo b; } > src/a.py",
        "echo x | tee -a src/a.py",
        "mv src/a.py /tmp/",
        "cp /tmp/a.py src/a.py",
        "rm -f tests/test_a.py",
        "git checkout -- src",
        "git -C . apply fix.diff",
        "git stash",
        "git reset --hard",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: src/a.py\n*** End Patch\nEOF",
        "python - <<'EOF'\np.write_text(s)\nEOF",
        "ruff check --fix",
        "echo x > tests/fixtures/page.md",
        "echo x > ../shared/a.py",
    ],
)
def test_edits_from_the_shell_outdate_a_run(line):
    assert seen(("pytest", 0, GREEN), (line, 0, ""))[0].stale


@pytest.mark.parametrize(
    "event",
    [
        "README.md",
        "/tmp/try.py",
        "/home/u/.claude/plans/state.json",
        ("cd /tmp && echo x > try.py", 0, ""),
        ("sed -n 1,5p src/a.py 2>/dev/null >&2", 0, ""),
        ("echo 'a > b'", 0, ""),
        ("ruff check > lint.log", 0, ""),
        ("ruff format", 0, "1 file reformatted"),
        ("ruff check --fix", 0, "All checks passed!"),
        ("rm -rf .pytest_cache build repro.py", 0, ""),
        ("find . -name __pycache__ -exec rm -r {} +", 0, ""),
        ("git checkout -b fix && git add -A && git commit -m 'rm a'", 0, ""),
        ("git restore --staged a.py; git stash list; git apply --check a.diff", 0, ""),
        ("git stash; ls; git stash pop", 0, ""),
        ("sed -i s/a/b/ nowhere.py", 2, "sed: can't read nowhere.py: No such file or directory"),
        ("echo x > src/a.py", 1, "bash: src/a.py: Permission denied"),
        ("python -c \"open('/tmp/a.json', 'w')\"", 0, ""),
    ],
)
def test_harmless_and_failed_edits_do_not(event):
    assert seen(("pytest", 0, GREEN), event)[0].passed


def test_order_within_a_line_counts():
    assert not seen(("sed -i s/a/b/ a.py && pytest | tee run.txt", 0, GREEN))[0].stale
    assert seen(("pytest && sed -i s/a/b/ a.py", 0, GREEN))[0].stale
    assert seen(("git stash && pytest; git stash pop", 0, GREEN))[0].stale


def test_a_formatter_outdates_a_format_check():
    check, _ = seen(("black --check .", 1, ""), ("black .", 0, "reformatted a.py"), purpose=Purpose.FORMAT)
    assert check.stale


PIECES = (
    "pytest make npm run test git stash sed -i bash -c cd set -e if fi case { } ( ) $( ` ' \" \\ | && || ; & > << ! x"
)


@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", "\n"]), max_size=30), st.sampled_from(["", " "]))
def test_no_line_is_too_odd(pieces, space):
    for purpose in Purpose:
        seen((space.join(pieces), 1, GREEN), purpose=purpose)


@pytest.mark.parametrize("opening", ["(", "$(", "bash -c ", "env ", "{ "])
def test_deep_nesting_is_survived(opening):
    seen((opening * 2000 + "pytest", 0, ""))
