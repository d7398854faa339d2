"""Read the invariants of a tree: its files, and the tests that declare themselves."""

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from hmas.harness.documents import DocumentError, read_document, validated
from hmas.harness.git.tree import Tree
from hmas.harness.plugins import registered
from hmas.invariants.checks import Check
from hmas.invariants.kinds.pytest.markers import declared_tests, unreadable_markers
from hmas.invariants.layout import ID_RULE, INVARIANTS, is_id
from hmas.invariants.model import Invariant, Terms

_SHARED_KEYS = {field.name for field in dataclasses.fields(Terms)}
_MEANT_AS_A_RULE = re.compile(r"(?i)\.(?:toml|tml|ya?ml|json|toml\.txt)$")


def read_invariants(tree: Tree) -> dict[str, Invariant]:
    """By id, retired ones included. Raises a DocumentError that has every problem."""
    invariants, problems = read_leniently(tree)
    if problems:
        raise DocumentError(*problems)
    return invariants


def read_leniently(tree: Tree) -> tuple[dict[str, Invariant], list[str]]:
    """The invariants that are well formed, and the problems of the others."""
    paths = [path for path in tree if path.startswith(f"{INVARIANTS}/") and _MEANT_AS_A_RULE.search(path)]
    tree.preload(paths)
    declared = declared_tests(tree)
    files = {id: tests[0].partition("::")[0] for id, tests in declared.items()}
    files |= {path.removeprefix(f"{INVARIANTS}/").removesuffix(".toml"): path for path in paths}
    invariants = {}
    problems = [
        f'{place}: write the id in the marker itself: mark.invariant("ID")' for place in unreadable_markers(tree)
    ]
    own_files = set(paths)
    for id, file in sorted(files.items()):
        try:
            if file in own_files and not file.endswith(".toml"):
                raise DocumentError(f"{file}: an invariant's file must be named ID.toml")
            if not is_id(id):
                raise DocumentError(f"{file}: {id!r} cannot be an id: {ID_RULE}")
            values = read_document(tree, file) if file in own_files else {"kind": "pytest"}
            invariants[id] = parse_invariant(id, values, file=file, declared=declared.get(id, ()))
        except DocumentError as error:
            problems += error.problems
    return invariants, problems


def parse_invariant(id: str, values: Mapping[str, Any], *, file: str, declared: tuple[str, ...] = ()) -> Invariant:
    kind = _kind_of(values, file)
    own = {key: value for key, value in values.items() if key not in _SHARED_KEYS}
    for field in dataclasses.fields(kind):
        if field.metadata.get("repeatable") and isinstance(own.get(field.name), str):
            own[field.name] = [own[field.name]]
    if declared and values["kind"] != "pytest":
        raise DocumentError(f"{file}: kind: the test {declared[0]} declares this id too, so it must be 'pytest'")
    if declared and isinstance(listed := own.get("tests", ()), list | tuple):
        own["tests"] = [*listed, *(test for test in declared if test not in listed)]
    parts: list[Any] = []
    problems: list[str] = []
    for shape, keys in ((Terms, {key: values[key] for key in _SHARED_KEYS & values.keys()}), (kind, own)):
        try:
            parts.append(validated(shape, keys, origin=file))
        except DocumentError as error:
            problems += error.problems
    if "baseline" in values and not kind.lists_violations:
        problems.append(f"{file}: baseline: a {values['kind']} invariant lists no violations; for a linter, use lint")
    if problems:
        raise DocumentError(*problems)
    return Invariant(id=id, file=file, check=parts[1], **vars(parts[0]))


def _kind_of(values: Mapping[str, Any], file: str) -> type[Check]:
    kinds, name = registered("invariant_kinds"), values.get("kind")
    if not isinstance(name, str) or name not in kinds:
        cause = "missing" if name is None else f"no installed plugin provides {name!r}"
        raise DocumentError(f"{file}: kind: {cause} (known: {', '.join(kinds)})")
    kind: type[Check] = kinds[name].load()
    return kind
