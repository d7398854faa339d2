"""The files that an inline Python script names outright as written or removed. Agents often edit that way."""

import ast
import posixpath
from collections.abc import Iterator

from hmas.harness.quiet import without_warnings

_PATH_WRITES = frozenset({"write_text", "write_bytes", "touch"})
_REMOVALS = frozenset({"os.remove", "os.unlink", "shutil.rmtree"})
_MOVES = frozenset({"os.rename", "os.replace"})
_COPIES = frozenset({"shutil.copy", "shutil.copy2", "shutil.copyfile"})


def changed_by_python(script: str) -> list[tuple[str, bool]]:
    """Each path, with whether it is removed."""
    reader = _Reader()
    try:
        with without_warnings():
            reader.visit(ast.parse(script))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return reader.changes


class _Reader(ast.NodeVisitor):
    def __init__(self) -> None:
        self.changes: list[tuple[str, bool]] = []
        self._names: dict[str, str | None] = {}
        self._has_moved = False

    def visit_Assign(self, node: ast.Assign) -> None:
        path = self._path(node.value)
        self.generic_visit(node)
        self._names |= {target.id: path for target in node.targets if isinstance(target, ast.Name)}

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._names[node.id] = None

    def visit_arg(self, node: ast.arg) -> None:
        self._names[node.arg] = None

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        self._has_moved |= _name(node).endswith("chdir")
        for target, removed in _targets(node):
            if (path := self._path(target)) and (posixpath.isabs(path) or not self._has_moved):
                self.changes.append((path, removed))

    def _path(self, node: ast.expr) -> str | None:
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name):
                return self._names.get(name)
            case ast.Call(args=[only]) if _name(node) in ("Path", "pathlib.Path"):
                return self._path(only)
            case ast.BinOp(left, ast.Div(), right) if (folder := self._path(left)) and (rest := self._path(right)):
                return posixpath.join(folder, rest)
        return None


def _targets(call: ast.Call) -> Iterator[tuple[ast.expr, bool]]:
    name = _name(call)
    if name == "open" and _writes(call, call.args[1:2]):
        yield from ((path, False) for path in call.args[:1])
    elif name in _REMOVALS | _MOVES | _COPIES:
        yield from ((path, True) for path in call.args[:1] if name not in _COPIES)
        yield from ((path, False) for path in call.args[1:2])
    elif isinstance(method := call.func, ast.Attribute):
        if method.attr in _PATH_WRITES or (method.attr == "open" and _writes(call, call.args[:1])):
            yield method.value, False
        elif method.attr == "unlink":
            yield method.value, True


def _writes(call: ast.Call, positional: list[ast.expr]) -> bool:
    modes = [*positional, *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    return any(isinstance(mode, ast.Constant) and set(str(mode.value)) & set("wax+") for mode in modes)


def _name(call: ast.Call) -> str:
    match call.func:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(module), name):
            return f"{module}.{name}"
    return ""
