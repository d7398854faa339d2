"""The built-in claim kinds."""

from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("hmas")

_KINDS = {
    "testing.passing:tests_pass": "The tests in scope ran, and none failed.",
    "testing.failing:tests_fail": "A test in scope fails.",
    "testing.counts:test_count": "So many tests passed, failed, were skipped, or ran in all.",
    "testing.added:tests_added": "Tests that can fail were added.",
    "testing.failing:failed_before": "Tests that fail now failed at the base too.",
    "testing.failing:fails_without_fix": "The new tests fail on the code of the base.",
    "checks:check_pass": "The linter, the formatter, the type checker or the build passes.",
    "files.written:file_created": "A file was written, and is not empty.",
    "files.written:file_changed": "A file differs from the base.",
    "files.written:file_deleted": "A file is gone.",
    "files.written:file_renamed": "A file has another path.",
    "files.untouched:untouched": "Files, symbols or a part of the project are as at the base, or nothing else changed.",
    "symbols.checking:symbol_added": "A name is in the changed code, outside comments.",
    "symbols.checking:symbol_removed": "A name was taken out of the code.",
    "symbols.checking:symbol_renamed": "A name has taken another's place.",
    "commits:committed": "The work is in commits made since the base.",
    "commits:pushed": "A remote branch has the commit.",
    "commits:clean_tree": "Nothing is staged, unstaged or untracked.",
    "files.contents:file_contains": "A file holds some text.",
    "files.contents:checksum": "A file has a digest.",
    "commands:command_run": "The transcript shows a command.",
    "commands:query_run": "The transcript shows a query to a database or a service.",
    "numbers.checking:number": "A figure in a result file or a log has a value.",
    "other:other": "Anything else; it is shown, and left unchecked.",
}


@hookimpl
def register_claim_kinds(register: Any) -> None:
    for place, help in _KINDS.items():
        register(place.partition(":")[2], f"hmas.harness.claims.{place}", help=help)
