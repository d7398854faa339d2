"""A file without its formatting and comments. Proofs hold digests of this, so it is the same in every Python."""

import ast
import contextlib
import functools
import re
import tomllib
from collections.abc import Iterator

from hmas.harness.git.tree import Tree
from hmas.harness.quiet import without_warnings
from hmas.harness.source.outline import outline
from hmas.harness.source.roles import suffix
from hmas.harness.text import decode

_WITHOUT_EFFECT = {"ctx", "kind", "type_comment", "type_ignores", "returns", "annotation", "msg"}
_DEEPEST = 200
_WITH_HASH_COMMENTS = {"", ".sh", ".bash", ".mk", ".ini", ".cfg", ".yml", ".yaml", ".rb", ".pl", ".py"}
_SHELL_WORD = re.compile(r"""\#.*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\S)+""")


def essence(tree: Tree, path: str) -> object:
    """None if there is no such file."""
    if path not in tree:
        return None
    source = tree.read(path)
    if suffix(path) == ".py" and (module := parse_python(source)):
        return canonical(module)
    if parsed := outline(path, source):
        return parsed.tokens
    text = decode(source)
    if text is None:
        return tree[path].id
    if suffix(path) == ".toml":
        with contextlib.suppress(ValueError, RecursionError):
            return tomllib.loads(text)
    if suffix(path) not in _WITH_HASH_COMMENTS:
        return text.splitlines()
    lines = ([word for word in _SHELL_WORD.findall(line) if word[0] != "#"] for line in text.splitlines())
    return list(filter(None, lines))


@functools.lru_cache(maxsize=1024)
def parse_python(source: bytes) -> ast.Module | None:
    """None if it is malformed, too deeply nested to compare, or written for a later Python than ours."""
    try:
        with without_warnings():
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    level: list[ast.AST] = [module]
    for _ in range(_DEEPEST):
        if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
            return module
    return None


def canonical(node: object) -> str:
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        return f"{type(node).__name__}({','.join(f'{name}={canonical(value)}' for name, value in _fields(node))})"
    return f"[{','.join(map(canonical, node))}]" if isinstance(node, list) else ascii(node)


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, over what `canonical` keeps."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        for _, value in _fields(current):
            pending += (
                child for child in (value if isinstance(value, list) else [value]) if isinstance(child, ast.AST)
            )


def is_inert(node: object) -> bool:
    """A docstring, `...`, `pass`, or the marker that declares an invariant."""
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass) or is_marker(node)


def is_marker(node: object) -> bool:
    match node:
        case ast.Call(ast.Attribute(ast.Name(owner) | ast.Attribute(attr=owner), "invariant")):
            return owner.endswith("mark")
    return False


def _fields(node: ast.AST) -> Iterator[tuple[str, object]]:
    for name, value in sorted(ast.iter_fields(node)):
        kept = [item for item in value if not is_inert(item)] if isinstance(value, list) else value
        if name not in _WITHOUT_EFFECT and kept is not None and kept != []:
            yield name, kept
