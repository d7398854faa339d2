"""Tell, without running anything, which changed files could alter the result of an existing test."""

import difflib
import re

from hmas.harness.patterns import lazy, one_of, words
from hmas.harness.source import roles
from hmas.harness.source.diff import SourceDiff
from hmas.harness.source.outline import Outline

_STEERS_THE_RUNNER = words(r"pytest_\w+, collect_ignore\w*, autouse, load_tests, pytestmark, setUp\w*, TestMain")
_PATCHES = lazy(r"\. \w+ = ", r"\b(?:setattr|patch|mock)\b", r"sys \. modules")
_SILENCES = lazy("skip|only|xfail|ignore|cfg|exit", _PATCHES.pattern, flags=re.I)
_A_SETTING_FOR_TESTS = lazy(
    one_of(r"""
        test, addopts, deselect, ignore, norecursedirs, python_(?:files|functions|classes), harness, exclude, include,
        -k\b, -m\b
    """),
    flags=re.I,
)


def altered_test_files(source: SourceDiff) -> list[str]:
    """New tests and imports alone alter nothing, which spares most changes a second run."""
    edited = {test.path for test in source.tests if test.before}
    return [path for path in source.change.files if path in edited or _alters_surroundings(path, source)]


def _alters_surroundings(path: str, source: SourceDiff) -> bool:
    change = source.change
    if roles.configures_tests(path):
        lines = change.added_lines(path) + change.removed_lines(path)
        return path.endswith((".ini", ".py")) or any(map(_A_SETTING_FOR_TESTS.search, lines))
    if not roles.belongs_to_tests(path):
        return path.endswith(".rs") and _test_module_differs(path, source)
    before, after = source.before(path), source.after(path)
    if after is None:  # A fixture or a golden file, or code that is gone.
        return path in change.before and roles.basename(path) != "README.md"
    if before is None or not before.tokens:
        return (not after.tests and _steering(after) > 0) or bool(_PATCHES.search(" ".join(after.loose)))
    kept = {definition.tokens for definition in after.definitions}
    lost_a_helper = any(old.tokens not in kept for old in before.definitions if old.kind in {"function", "variable"})
    steers_more = _steering(after) > _steering(before) or _shadowed(after) > _shadowed(before)
    return lost_a_helper or steers_more or _loose_code_differs(before, after)


def _test_module_differs(path: str, source: SourceDiff) -> bool:
    """True if a Rust file's inline tests lost a line, or their whole module."""
    before, after = source.before(path), source.after(path)
    if before is None or before.test_module is None:
        return False
    if after is None or after.test_module is None:
        return True
    old, new = source.change.before.read(path)[before.test_module], source.change.after.read(path)[after.test_module]
    return any(not line.strip().startswith(b"use ") for line in set(old.splitlines()) - set(new.splitlines()))


def _steering(file: Outline) -> int:
    return len(_STEERS_THE_RUNNER.findall(" ".join(file.tokens)))


def _shadowed(file: Outline) -> int:
    """A second definition of a name hides the first."""
    names = [(definition.parent, definition.name) for definition in file.definitions]
    return len(names) - len(set(names))


def _loose_code_differs(before: Outline, after: Outline) -> bool:
    """True unless the code outside functions only gained harmless things: imports, constants, a class or a group."""
    matcher = difflib.SequenceMatcher(None, before.loose, after.loose, autojunk=len(before.loose) > 2000)
    return any(
        operation != "insert" or _SILENCES.search(" ".join(after.loose[start:end]))
        for operation, _, _, start, end in matcher.get_opcodes()
        if operation != "equal"
    )
