"""Find the tests that declare themselves with `@pytest.mark.invariant("ID")`, without running anything."""

import ast
import contextlib
import re
from collections.abc import Iterable, Iterator

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import own_files
from hmas.invariants.essence import is_marker, parse_python

TEST_FILE = r"test.*\.py|.*_test\.py"

_IN_TEXT = re.compile(rb"""(?m)^\s*(?:@|pytestmark\b).*?mark\.invariant\(\s*["']([^"'\n]+)["']""")
_NOT_PLAIN = re.compile(rb"""mark\.invariant(?!\(("[\w.-]+"|'[\w.-]+')\))""")


def declared_tests(tree: Tree) -> dict[str, tuple[str, ...]]:
    """pytest's node ids, by invariant."""
    found: dict[str, tuple[str, ...]] = {}
    for path, source in _marked_files(tree):
        module = parse_python(source)
        # A file that does not parse must fail its invariants, not lose them.
        unparsed = ((id.decode(errors="replace"), path) for id in dict.fromkeys(_IN_TEXT.findall(source)))
        for id, node in _declared(module.body, path, {}) if module else unparsed:
            found[id] = tuple(dict.fromkeys((*found.get(id, ()), node)))
    return found


def unreadable_markers(tree: Tree) -> Iterator[str]:
    """The place of each marker whose id only running the file could tell."""
    for path, source in _marked_files(tree):
        if not _NOT_PLAIN.search(source):  # Walking every file would be felt in `hmas health`.
            continue
        nodes = list(ast.walk(parse_python(source) or ast.Module([], [])))
        readable = {node.func for node in nodes if isinstance(node, ast.Call) and _literal_ids(node)}
        for node in nodes:
            if (
                isinstance(node, ast.Attribute)
                and ast.unparse(node).endswith("mark.invariant")
                and node not in readable
            ):
                yield f"{path}:{node.lineno}"


def _marked_files(tree: Tree) -> Iterator[tuple[str, bytes]]:
    paths = own_files(tree, TEST_FILE)
    tree.preload(paths)
    for path in paths:
        with contextlib.suppress(OSError):
            if b"mark.invariant" in (source := tree.read(path)):
                yield path, source


def _declared(body: Iterable[ast.AST], node: str, aliases: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    for statement in body:
        if isinstance(statement, ast.Assign) and isinstance(name := statement.targets[0], ast.Name):
            aliases[name.id] = _ids([statement.value], aliases)
            yield from ((id, node) for id in aliases[name.id] if name.id == "pytestmark")
        elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            inner = f"{node}::{statement.name}"
            yield from ((id, inner) for id in _ids(statement.decorator_list, aliases))
            if isinstance(statement, ast.ClassDef):
                yield from _declared(statement.body, inner, aliases)
        elif isinstance(statement, ast.If | ast.Try | ast.With):
            yield from _declared(ast.iter_child_nodes(statement), node, aliases)


def _ids(expressions: Iterable[ast.expr], aliases: dict[str, list[str]]) -> list[str]:
    found: list[str] = []
    for node in (node for expression in expressions for node in ast.walk(expression)):
        if isinstance(node, ast.Name):
            found += aliases.get(node.id, ())
        elif isinstance(node, ast.Call):
            found += _literal_ids(node)
    return found


def _literal_ids(call: ast.Call) -> list[str]:
    values = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "id")]
    literals = [each.value for each in values if isinstance(each, ast.Constant) and isinstance(each.value, str)]
    return literals if literals and is_marker(call) else []
