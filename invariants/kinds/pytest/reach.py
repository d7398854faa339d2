"""The test code that a test relies on: the helpers, constants and fixtures that it names, and those that they name."""

import ast
import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hmas.harness.git.tree import Tree
from hmas.harness.source.roles import belongs_to_tests
from hmas.harness.suites.layout import join, outwards
from hmas.invariants.essence import is_inert, parse_python, walk

Function = ast.FunctionDef | ast.AsyncFunctionDef
Reached = dict[tuple[str, str], list[ast.stmt]]
"""Statements, by file and by the name that they bind."""

ALWAYS = ""
"""The name of statements that take effect without being named: marks, set-up, autouse fixtures and side effects."""

_IMPLICIT = re.compile(r"pytestmark|pytest_\w+|(?:async)?(?:set_?up|tear_?down)\w*|__(?:init|test)__|run", re.I)


def conftests(tree: Tree, path: str) -> list[str]:
    candidates = (join(folder, "conftest.py") for folder in outwards(posixpath.dirname(path)))
    return [candidate for candidate in candidates if candidate in tree]


def reach(tree: Tree, path: str, roots: Iterable[ast.AST], classes: Iterable[ast.ClassDef]) -> Reached:
    """From the nodes `roots` in the file `path`, inside `classes`."""
    own = defaultdict(list, {name: list(bound) for name, bound in _module_bindings(tree.read(path)).items()})
    for holder in classes:
        own[ALWAYS] += (ast.Expr(part) for part in (*holder.decorator_list, *holder.bases) if not is_inert(part))
        for name, statements in _bindings(holder.body).items():
            own[name] += statements
    reached: Reached = {}
    followed: set[tuple[str, str]] = set()
    pending = [(path, ALWAYS)] + [(path, word) for root in roots for word in _words(root)]
    pending += ((file, name) for root in roots for file in conftests(tree, path) for name in _fixtures(root))
    while pending:
        file, name = pending.pop()
        statements = (own if file == path else _module_bindings(tree.read(file))).get(name, [])
        if statements and (file, name) not in reached:
            reached[file, name] = statements
            for statement in statements:
                pending += ((file, word) for word in _words(statement))
                pending += ((each, fixture) for each in conftests(tree, path) for fixture in _fixtures(statement))
        if not pending:
            # Last, with all that use them, or the answer would depend on the order of a set.
            users = [*roots, *(one for each in reached.values() for one in each)]
            found = {
                name
                for (home, _), bound in reached.items()
                for statement in bound
                for name in _imported(tree, home, statement, users)
            }
            pending += found - followed
            followed |= found
    return reached


@functools.lru_cache(maxsize=256)
def _module_bindings(source: bytes) -> dict[str, list[ast.stmt]]:
    module = parse_python(source)
    return _bindings(module.body if module else ())


def _bindings(body: Iterable[ast.stmt]) -> dict[str, list[ast.stmt]]:
    found: dict[str, list[ast.stmt]] = {}
    for statement in (part for whole in body if not is_inert(whole) for part in _one_by_one(whole)):
        for name in _names_bound(statement):
            found.setdefault(ALWAYS if _IMPLICIT.fullmatch(name) else name, []).append(statement)
    return found


def _one_by_one(statement: ast.stmt) -> list[ast.stmt]:
    """Importing one more name must not change what the others are."""
    if isinstance(statement, ast.Import):
        return [ast.Import([alias]) for alias in statement.names]
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names]
    return [statement]


def _names_bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {(alias.asname or alias.name).partition(".")[0].strip("*") for alias in statement.names}
    if isinstance(statement, Function | ast.ClassDef):
        calls = [each for each in statement.decorator_list if isinstance(each, ast.Call)]
        options = {keyword.arg: ast.unparse(keyword.value) for call in calls for keyword in call.keywords}
        if options.get("autouse", "False") != "False":
            return {ALWAYS}
        return {statement.name, options.get("name", statement.name).strip("'")}
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        nodes = [node for target in targets for node in ast.walk(target)]
        if not any(isinstance(node, ast.Attribute | ast.Subscript) for node in nodes):
            return {node.id for node in nodes if isinstance(node, ast.Name)}
    if isinstance(statement, ast.If) and "__main__" in ast.unparse(statement.test):
        return set()
    if isinstance(statement, ast.If | ast.Try):
        handled = (inner for handler in getattr(statement, "handlers", ()) for inner in handler.body)
        return set(_bindings([*statement.body, *statement.orelse, *handled]))
    return {ALWAYS}


def _words(root: ast.AST) -> set[str]:
    """The names that it may look up in its module or its class."""
    found = _fixtures(root)
    for node in walk(root):
        if isinstance(node, ast.Name):
            found.add(node.id)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) in {"self", "cls"}:
            found.add(node.attr)
    return found


def _fixtures(root: ast.AST) -> set[str]:
    found = set()
    for node in walk(root):
        if isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("usefixtures", "getfixturevalue")):
            found |= {str(each.value) for each in node.args if isinstance(each, ast.Constant)}
    return found


def _imported(tree: Tree, file: str, statement: ast.stmt, users: Iterable[ast.AST]) -> Iterator[tuple[str, str]]:
    """What an import brings in from other test code. `users` may take attributes from a module."""
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return
    name, level = statement.names[0].name, getattr(statement, "level", 0) or 0
    package = getattr(statement, "module", None) or ""
    if isinstance(statement, ast.ImportFrom) and name != "*":
        yield from ((home, name) for home in _test_modules(tree, file, package, level))
    for home in _test_modules(tree, file, package if name == "*" else f"{package}.{name}", level):
        for node in (node for user in users for node in walk(user)):
            yield from ((home, word) for word in (getattr(node, "attr", None), getattr(node, "id", None)) if word)


def _test_modules(tree: Tree, file: str, dotted: str, level: int) -> list[str]:
    folders = list(outwards(posixpath.dirname(file)))
    stems = (
        join(folder, dotted.strip(".").replace(".", "/"))
        for folder in (folders[level - 1 : level] if level else folders)
    )
    candidates = (path for stem in stems for path in (f"{stem}.py", join(stem, "__init__.py")))
    return [path for path in candidates if path in tree and belongs_to_tests(path)][:1]
