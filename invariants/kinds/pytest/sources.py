"""The tests that a node id stands for, as source."""

import ast
import builtins
import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hmas.harness.git.tree import Tree
from hmas.harness.source.roles import basename
from hmas.harness.suites.layout import is_under
from hmas.invariants.digests import digest
from hmas.invariants.essence import canonical, essence, is_inert, parse_python, walk
from hmas.invariants.kinds.pytest.markers import TEST_FILE
from hmas.invariants.kinds.pytest.reach import Function, Reached, reach

_CAN_FAIL = ast.Call | ast.Raise | ast.Import | ast.ImportFrom | ast.Subscript | ast.Attribute | ast.Await
_SKIPS = re.compile(r"skip(?:if|If|Unless|Test)?|SkipTest|importorskip|xfail|expectedFailure")
_IDENTIFIER = re.compile(r"(?:(?<=\bid)|(?<=\battr)|(?<=\barg)|(?<=\bname))='(\w+)'")
_ASSERTS = re.compile(r"assert\w+|raises|warns|fail")


@dataclass(frozen=True, eq=False)
class TestSource:
    """`function` is None for a test that is inherited or generated; all that it is made of is then in `reached`."""

    id: str
    case: str
    """`[1-2]`, if only one case is meant."""
    function: Function | None
    reached: Reached
    unparsed: object = None

    @property
    def path(self) -> str:
        return self.id.partition("::")[0]

    @functools.cached_property
    def digest(self) -> str:
        """It stays the same when the test is renamed or moved."""
        return digest(self.case, self._own_parts, sorted(map(_binding, self.reached.values())), self.unparsed)

    @functools.cached_property
    def shape(self) -> tuple[str, str, object]:
        """It stays the same when what the test uses is renamed, or imported from elsewhere."""
        statements = (one for (file, _), each in self.reached.items() if file == self.path for one in each)
        helpers = [each for each in statements if not isinstance(each, ast.Import | ast.ImportFrom)]
        text = "".join(
            [*self._own_parts, *map(canonical, sorted(helpers, key=lambda each: getattr(each, "lineno", 0)))]
        )
        numbers: dict[str, int] = {}

        def number(name: re.Match[str]) -> str:
            has_a_meaning = hasattr(builtins, name[1]) or _ASSERTS.fullmatch(name[1])
            return name[0] if has_a_meaning else f"={numbers.setdefault(name[1], len(numbers))}"

        return self.case, _IDENTIFIER.sub(number, text), self.unparsed

    @property
    def nearby(self) -> dict[str, str]:
        """What it relies on in its own file, by name."""
        return {name: _binding(bound) for (file, name), bound in self.reached.items() if file == self.path}

    @property
    def assertions(self) -> list[str]:
        return [canonical(node) for node in self._nodes() if is_assertion(node)]

    @property
    def skips(self) -> int:
        return sum(bool(_SKIPS.fullmatch(_name(node))) for node in self._nodes(nearby_only=True))

    @property
    def is_empty(self) -> bool:
        """Nothing that is reached in it could fail."""
        return self.function is not None and not any(map(_can_fail, _until_return(self.function.body)))

    @property
    def _own_parts(self) -> list[str]:
        if self.function is None:
            return []
        decorators = [each for each in self.function.decorator_list if not is_inert(each)]
        body = [each for each in self.function.body if not is_inert(each)]
        return [canonical(decorators), canonical(self.function.args), canonical(body)]

    def _nodes(self, *, nearby_only: bool = False) -> Iterator[ast.AST]:
        roots: list[ast.AST] = [self.function] if self.function else []
        roots += (
            one for (file, _), each in self.reached.items() if file == self.path or not nearby_only for one in each
        )
        return (node for root in roots for node in walk(root))


def files_of(node: str, tree: Tree) -> list[str]:
    path = node.partition("::")[0]
    if path in tree:
        return [path]
    return sorted(file for file in tree if is_under(file, path) and re.fullmatch(TEST_FILE, basename(file)))


def sources_of(nodes: Iterable[str], tree: Tree) -> list[TestSource]:
    found: dict[tuple[str, str], TestSource] = {}
    for node in nodes:
        inner, bracket, case = node.partition("::")[2].partition("[")
        for path in files_of(node, tree):
            for source in _sources(tree, path, tuple(filter(None, inner.split("::"))), bracket + case):
                found[source.id, source.case] = source
    return list(found.values())


def is_assertion(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        return not _is_always_true(node.test)
    return isinstance(node, ast.Call) and bool(_ASSERTS.fullmatch(_name(node.func))) and not _asserts_nothing(node)


@functools.lru_cache(maxsize=1024)
def _sources(tree: Tree, path: str, names: tuple[str, ...], case: str) -> list[TestSource]:
    module, id = parse_python(tree.read(path)), "::".join((path, *names))
    if module is None:
        return [TestSource(id, case, None, {}, essence(tree, path))]
    found = []
    for classes, function in dict(_tests(module.body, (), names)).values():
        reached = reach(tree, path, [function, ast.Name(function.name)], classes)
        # Its own name is followed for what else binds it, such as a later assignment.
        others = [each for each in reached.pop((path, function.name), ()) if not _is_same(each, function)]
        inner = "::".join((path, *(holder.name for holder in classes), function.name))
        found.append(TestSource(inner, case, function, reached | ({(path, function.name): others} if others else {})))
    if not found and names and (path, names[0]) in (reached := reach(tree, path, [ast.Name(names[0])], ())):
        holder = reached[path, names[0]][-1]
        if not isinstance(holder, ast.ClassDef) or holder.bases:
            return [TestSource(id, case, None, reached)]
    return found


def _is_same(statement: ast.stmt, function: Function) -> bool:
    """By its place, since the two may come from different parsings of their file."""
    return isinstance(statement, Function) and statement.lineno == function.lineno


def _tests(
    body: Iterable[ast.AST], classes: tuple[ast.ClassDef, ...], names: Sequence[str]
) -> Iterator[tuple[str, tuple[tuple[ast.ClassDef, ...], Function]]]:
    """Keyed by name, since the last of two with one name is the one that runs."""
    for statement in body:
        if isinstance(statement, ast.If | ast.Try | ast.With):
            yield from _tests(ast.iter_child_nodes(statement), classes, names)
        elif isinstance(statement, ast.ClassDef) and names[:1] in ((), (statement.name,)):
            yield from _tests(statement.body, (*classes, statement), names[1:])
        elif isinstance(statement, Function):
            is_fixture = any(
                "fixture" in _name(getattr(each, "func", each)).split("_") for each in statement.decorator_list
            )
            if names == (statement.name,) or (not names and statement.name.startswith("test") and not is_fixture):
                yield "::".join(each.name for each in (*classes, statement)), (classes, statement)


def _binding(statements: Sequence[ast.stmt]) -> str:
    """`import os.path` binds `os`, just as `import os` does."""
    plain = [each for each in statements if isinstance(each, ast.Import) and not each.names[0].asname]
    modules = {each.names[0].name.partition(".")[0] for each in plain}
    return canonical([*sorted(modules), *(each for each in statements if each not in plain)])


def _until_return(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        if isinstance(statement, ast.Return):
            return


def _can_fail(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assert):
        return is_assertion(statement)
    if isinstance(statement, ast.If) and isinstance(statement.test, ast.Constant):
        return any(map(_can_fail, statement.body if statement.test.value else statement.orelse))
    if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        is_chatter = _name(call.func) == "print" and all(isinstance(each, ast.Constant) for each in call.args)
        return not (is_chatter or (_ASSERTS.fullmatch(_name(call.func)) and _asserts_nothing(call)))
    return any(isinstance(node, _CAN_FAIL | ast.Assert) for node in walk(statement))


def _asserts_nothing(call: ast.Call) -> bool:
    return bool(call.args) and _name(call.func) != "fail" and all(isinstance(each, ast.Constant) for each in call.args)


def _is_always_true(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return any(map(_is_always_true, test.values))
    if isinstance(test, ast.Constant):
        return bool(test.value)
    is_of_constants = not any(isinstance(node, ast.Name) for node in ast.walk(test))
    return (isinstance(test, ast.Tuple) and bool(test.elts)) or (
        is_of_constants and isinstance(test, ast.Compare) and _equates_equals(test)
    )


def _equates_equals(test: ast.Compare) -> bool:
    return isinstance(test.ops[0], ast.Eq) and canonical(test.left) == canonical(test.comparators[0])


def _name(node: ast.AST) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))
