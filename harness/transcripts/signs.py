"""Lines by which compilers, linters and task runners show how they ended."""

import re

from hmas.harness.transcripts.invocations import Purpose


def _any_line(*patterns: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{'|'.join(patterns)}).*", re.MULTILINE)


_COMPILER_ERRORS = (
    r"error\[E\d+\]",
    r"error: could not compile",
    r".{0,300}\berror TS\d+:",
    r"\S+\.(?:c|cc|cpp|h|hpp|java|swift):\d+(?::\d+)?: (?:fatal )?error\b",
    r"# \S+(?: \[\S+\])?\n\S+\.go:\d+:\d+: ",
)
_GO_FINDING = r"(?:vet: )?\S+\.go:\d+:\d+: "
_FOUND_ERRORS = r"Found [1-9]\d* errors?"

FAILURE = {
    Purpose.TESTS: _any_line(
        *_COMPILER_ERRORS,
        r"(?:FAILED|ERROR) \S+\.py\b",
        r"FAILED \((?:failures|errors)=",
        r"\S+::\S+ FAILED\b",
        r"test \S+ \.\.\. FAILED",
        r"error: (?:(?:doc)?test failed|\d+ targets? failed)",
        r"FAIL\b",
        r"not ok \d+(?!\d|.*# TODO)",
        r"✖ failing tests",
        r"[1-9]\d* failing$",
        r"ImportError while loading conftest",
        r"Jest: .*coverage threshold",
    ),
    Purpose.LINT: _any_line(
        *_COMPILER_ERRORS,
        _GO_FINDING,
        rf"{_FOUND_ERRORS}(?:\.$| \(\d+ fixed, [1-9])",
        r"✖ \d+ problems? \([1-9]",
        r"\S+\.py:\d+:\d+: [A-Z]+\d+",
        r"[1-9]\d* issues?[.:]",
        r".{1,80}\.{3}Failed$",
    ),
    Purpose.FORMAT: _any_line(
        r"[Ww]ould reformat", r"\d+ files? would be reformatted", r"Diff in \S+", r"Code style issues found"
    ),
    Purpose.TYPES: _any_line(
        *_COMPILER_ERRORS,
        _GO_FINDING,
        rf"{_FOUND_ERRORS} in ",
        r"\S+\.pyi?:\d+(?::\d+)?:? (?:- )?error:",
        r"[1-9]\d* errors?, \d+ warnings?",
        r"error\[[a-z-]+\]",
    ),
    Purpose.BUILD: _any_line(
        *_COMPILER_ERRORS, _GO_FINDING, r"(?i:build failed|failed to compile|error during build)", r"ERROR in "
    ),
}

TASK_FAILURE = _any_line(
    r"g?make(?:\[\d+\])?: \*\*\* ",
    r"npm (?:ERR!|error) ",
    r"ELIFECYCLE",
    r"error Command failed with exit code",
    r"error: Recipe .* failed",
    r"ERROR task failed",
    r"BUILD FAIL(?:ED|URE)",
)
"""It does not say which command of a line failed."""

_CARGO_FINISHED = r"Finished .*target\(s\) in "
SUCCESS = {
    Purpose.LINT: _any_line(r"All checks passed!", r"0 issues\.", _CARGO_FINISHED),
    Purpose.FORMAT: _any_line(
        r"\d+ files? (?:already formatted|(?:would be )?left unchanged)", r"All matched files use Prettier"
    ),
    Purpose.TYPES: _any_line(
        r"Success: no issues found", r"0 errors, \d+ warn", r"All checks passed!", _CARGO_FINISHED
    ),
    Purpose.BUILD: _any_line(_CARGO_FINISHED, r"✓ built in ", r"Successfully built ", r"BUILD SUCCESS"),
}

NEVER_STARTED = _any_line(
    r"\S*sh: (?:line )?(?:\d+: )?\S+: (?:command )?not found$",
    r"zsh:(?:\d+:)? command not found",
    r"\S*sh:(?: line)?(?: \d+:)? ?cd:",
    r"\S*python[\d.]*: No module named",
    r"npm (?:ERR!|error) (?:Missing script|code ENOENT)",
    r"g?make: \*\*\* No (?:rule to make target|targets)",
    r"error: (?:no such command|Failed to spawn|could not find `Cargo.toml`)",
    r"ERROR: (?:file or directory not found|usage:|not found:)",
)
