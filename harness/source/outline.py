"""A source file as tokens and definitions, so that comments and layout cannot be mistaken for code."""

import bisect
import functools
import importlib
import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from hmas.harness.patterns import lazy
from hmas.harness.source.roles import suffix

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

DefinitionKind = Literal["function", "type", "variable", "test"]

LARGEST_SOURCE = 2 * 1024 * 1024

_GRAMMARS = {
    **dict.fromkeys((".py", ".pyi"), ("tree_sitter_python", "language")),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), ("tree_sitter_javascript", "language")),
    **dict.fromkeys((".ts", ".mts", ".cts"), ("tree_sitter_typescript", "language_typescript")),
    ".tsx": ("tree_sitter_typescript", "language_tsx"),
    ".rs": ("tree_sitter_rust", "language"),
    ".go": ("tree_sitter_go", "language"),
}
_NODE_KINDS: dict[str, DefinitionKind] = {
    **dict.fromkeys(("function_definition", "function_declaration", "function_item"), "function"),
    **dict.fromkeys(("generator_function_declaration", "method_definition", "method_declaration"), "function"),
    **dict.fromkeys(("class_definition", "class_declaration", "abstract_class_declaration", "type_spec"), "type"),
    **dict.fromkeys(("interface_declaration", "type_alias_declaration", "enum_declaration"), "type"),
    **dict.fromkeys(("struct_item", "enum_item", "trait_item", "type_item", "macro_definition"), "type"),
    **dict.fromkeys(
        ("variable_declarator", "assignment", "assignment_expression", "pair", "const_item", "static_item"), "variable"
    ),
    **dict.fromkeys(("const_spec", "var_spec"), "variable"),
}
_STRINGS = {"string", "template_string", "regex", "string_literal", "raw_string_literal", "interpreted_string_literal"}
_ATOMS = _STRINGS | {"char_literal", "rune_literal"}
_FUNCTION_VALUES = {"arrow_function", "function_expression"}
_JAVASCRIPT_TEST = re.compile(
    rb"(?:t\.)?[xf]?(?:test|it)(?:\.(?:only|skip|todo|each|concurrent|fail\w*|\w+If)\b.*)?", re.S
)
_RUST_TEST = lazy(r"#\[(?:\w+::)*(?:test|rstest)\b")
# These comments instruct a tool, so changing one changes what happens.
_DIRECTIVE = lazy(r"noqa|type: ?ignore|pragma|eslint-|@ts-|go:\w|nolint|pylint:|fmt: ?o|^#!")
_WORD = lazy(r"[^\W\d]\w*")


@dataclass(frozen=True)
class Definition:
    """`tokens` are all of it, decorators and attributes included; `body` is the part after the signature."""

    name: str
    kind: DefinitionKind
    parent: str
    line: int
    tokens: tuple[str, ...]
    body: tuple[str, ...]
    source: str


@dataclass(frozen=True)
class Outline:
    tokens: tuple[str, ...]
    loose: tuple[str, ...]
    """The tokens outside functions and tests."""
    definitions: tuple[Definition, ...]
    test_module: slice | None
    """The bytes in which a Rust file keeps its inline tests."""
    product_tokens: tuple[str, ...]
    """The tokens outside that module."""

    @property
    def tests(self) -> list[Definition]:
        return [definition for definition in self.definitions if definition.kind == "test"]

    def named(self, name: str) -> list[Definition]:
        return [definition for definition in self.definitions if definition.name == name]

    @functools.cached_property
    def words(self) -> Counter[str]:
        """Identifiers, and the words in strings."""
        return Counter(_WORD.findall(" ".join(self.tokens)))


def can_outline(path: str) -> bool:
    return suffix(path) in _GRAMMARS


@functools.lru_cache(maxsize=512)
def outline(path: str, source: bytes) -> Outline | None:
    """None for a language without a grammar here, and for a file too large to be written by hand."""
    if not can_outline(path) or len(source) > LARGEST_SOURCE:
        return None
    return _Outliner(suffix(path), source).outline()


@functools.cache
def _parser(file_suffix: str) -> "Parser":
    from tree_sitter import Language, Parser

    module, function = _GRAMMARS[file_suffix]
    return Parser(Language(getattr(importlib.import_module(module), function)()))


class _Outliner:
    def __init__(self, file_suffix: str, source: bytes) -> None:
        self.suffix = file_suffix
        self.source = source
        self.starts: list[int] = []
        self.tokens: list[str] = []
        self.found: list[tuple[Node, str, DefinitionKind, str]] = []
        self.decorated: dict[int, int] = {}
        self.test_module: slice | None = None

    def outline(self) -> Outline:
        # A stack, since generated code nests deeper than Python recurses. An int closes an indented block.
        pending: list[tuple[Node | int, str, bool]] = [(_parser(self.suffix).parse(self.source).root_node, "", False)]
        while pending:
            node, parent, is_local = pending.pop()
            if isinstance(node, int):
                self._emit(node, "}")
            elif "comment" in node.type:
                if _DIRECTIVE.search(self._text(node)):
                    self._emit(node.start_byte, self._text(node))
            elif node.type in _ATOMS or not node.child_count:
                self._emit(node.start_byte, self._text(node))
            elif not self._is_docstring(node):
                if node.type == "block" and self.suffix.startswith(".py"):
                    self._emit(node.start_byte, "{")
                    pending.append((node.end_byte - 1, parent, is_local))
                parent, is_local = self._note(node, parent, is_local)
                pending += ((child, parent, is_local) for child in reversed(node.children))
        definitions = tuple(self._definition(*found) for found in self.found)
        tests = self.test_module or slice(0, 0)
        product = self._between(0, tests.start) + self._between(tests.stop, len(self.source))
        return Outline(tuple(self.tokens), self._loose(), definitions, self.test_module, product)

    def _emit(self, position: int, token: str) -> None:
        if token.strip():
            self.starts.append(position)
            self.tokens.append(token)

    def _is_docstring(self, node: "Node") -> bool:
        is_bare = node.type == "expression_statement" and node.child_count == 1
        return is_bare and self.suffix.startswith(".py") and node.children[0].type == "string"

    def _note(self, node: "Node", parent: str, is_local: bool) -> tuple[str, bool]:
        """Record `node` if it defines something, and return the scope of its children."""
        if node.type == "decorated_definition":
            self.decorated[node.children[-1].start_byte] = node.start_byte
        if node.type == "mod_item" and "cfg(test)" in self._preamble(node):
            self.test_module = slice(self._start(node), node.end_byte)
        if node.type == "call_expression" and (title := self._test_title(node)):
            self.found.append((node, title, "test", parent))
            return title, True
        kind = _NODE_KINDS.get(node.type)
        name_node = next(filter(None, map(node.child_by_field_name, ("name", "left", "key"))), None) if kind else None
        if kind is None or name_node is None or (kind == "variable" and is_local):
            return parent, is_local or node.type in _FUNCTION_VALUES
        name = self._text(name_node)
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if value is not None and value.type in _FUNCTION_VALUES:
            name, kind = name.rpartition(".")[2], "function"  # `exports.f = () => {}` defines f.
        elif node.type in {"pair", "assignment_expression"}:
            return parent, is_local
        if kind == "function" and not is_local and self._is_test(node, name):
            kind = "test"
        self.found.append((node, name, kind, parent))
        return (parent if kind == "variable" else name), is_local or kind in {"function", "test"}

    def _is_test(self, node: "Node", name: str) -> bool:
        if self.suffix == ".rs":
            return bool(_RUST_TEST.search(self._preamble(node)))
        if self.suffix == ".go":
            return name != "TestMain" and bool(re.match(r"(Test|Fuzz|Example)(?![a-z])", name))
        return self.suffix == ".py" and name.startswith("test") and "fixture" not in self._preamble(node)

    def _test_title(self, call: "Node") -> str | None:
        callee, arguments = call.child_by_field_name("function"), call.child_by_field_name("arguments")
        if callee is None or arguments is None or not arguments.named_child_count or self.suffix in {".rs", ".go"}:
            return None
        title = arguments.named_children[0]
        is_test = title.type in _STRINGS and _JAVASCRIPT_TEST.fullmatch(self.source, callee.start_byte, callee.end_byte)
        return re.sub(r"\\(['\"`])", r"\1", self._text(title)[1:-1]) if is_test else None

    def _definition(self, node: "Node", name: str, kind: DefinitionKind, parent: str) -> Definition:
        holder = node.child_by_field_name("value") or node.child_by_field_name("right") or node
        if node.type == "call_expression":
            holder = node.children[-1].named_children[-1]
        body = holder.child_by_field_name("body") or holder
        start = self._start(node)
        return Definition(
            name,
            kind,
            parent,
            node.start_point[0] + 1,
            self._between(start, node.end_byte),
            self._between(body.start_byte, body.end_byte),
            self.source[start : node.end_byte].decode(errors="replace"),
        )

    def _loose(self) -> tuple[str, ...]:
        kept: list[str] = []
        position = 0
        for node, _, kind, _ in self.found:
            if kind in {"function", "test"} and node.start_byte >= position:
                kept += self._between(position, self._start(node))
                position = node.end_byte
        return (*kept, *self._between(position, len(self.source)))

    def _start(self, node: "Node") -> int:
        """Where a definition starts, with its decorators or attributes."""
        if self.suffix != ".rs":
            return self.decorated.get(node.start_byte, node.start_byte)
        start, earlier = node.start_byte, node.prev_sibling
        while earlier is not None and (earlier.type == "attribute_item" or "comment" in earlier.type):
            start = earlier.start_byte if earlier.type == "attribute_item" else start
            earlier = earlier.prev_sibling
        return start

    def _preamble(self, node: "Node") -> str:
        return self.source[self._start(node) : node.start_byte].decode(errors="replace")

    def _between(self, start: int, end: int) -> tuple[str, ...]:
        return tuple(self.tokens[bisect.bisect_left(self.starts, start) : bisect.bisect_left(self.starts, end)])

    def _text(self, node: "Node") -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")
