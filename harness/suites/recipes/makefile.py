"""Read the plain part of a Makefile. Asking make would run the project's code, through `$(shell)` and includes."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hmas.harness.git.tree import Tree
from hmas.harness.suites.layout import join, manifest_text
from hmas.harness.suites.recipes.shell import ROOT

NAMES = ("GNUmakefile", "makefile", "Makefile")

_ASSIGNMENT = re.compile(r"((?:(?:export|override)\s+)*)([\w.-]+)\s*(:{0,3}=|\?=|\+=|!=)\s*(.*)")
_RULE = re.compile(r"([^:=]+)::?(?!=)\s*([^;]*)(?:;(.*))?")
_CONDITIONAL = re.compile(r"(else\s+)?(ifn?eq|ifn?def)\b\s*(.*)")
_BUILT_IN = {"MAKE": "make", "CC": "cc", "CXX": "c++", "RM": "rm -f", "AR": "ar"}
_INHERITED = frozenset({"HOME", "PATH", "PYTHONPATH", "NODE_PATH", "GOPATH", "USER", "TMPDIR"})
_DEEPEST = 20
_LONGEST_VALUE = 100_000
_MOST_REFERENCES = 10_000
_MOST_FILES = 100


class UnreadableError(Exception):
    """Only make can tell what this text means."""


@dataclass
class Rule:
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


class Makefile:
    def __init__(self, tree: Tree, path: str) -> None:
        self.path = path
        self.folder = posixpath.dirname(path)
        self.rules: dict[str, Rule] = {}
        self._tree = tree
        self._read: set[str] = set()
        self._exported: list[str] = []
        self._references = 0
        self._variables = _BUILT_IN | dict.fromkeys(("CURDIR", "PWD"), posixpath.join(ROOT, self.folder).rstrip("/"))
        self._parse(path)

    def is_phony(self, target: str) -> bool:
        """Whether a target names an action, not a file. Many Makefiles never declare it."""
        if target not in self.rules:
            return False
        if target in " ".join(self.rules.get(".PHONY", Rule()).prerequisites).split():
            return True
        makes_file = re.search(rf"\$@|(?:-o|>) *{re.escape(target)}(?!\S)", " ".join(self.rules[target].recipe))
        return not makes_file and not re.search(r"[./%]", target)

    def prerequisites(self, target: str) -> list[str]:
        return [word for word in self.expand(" ".join(self.rules[target].prerequisites)).split() if word != "|"]

    def recipe(self, target: str, overrides: dict[str, str]) -> list[str]:
        """The lines that a shell would get."""
        needed = self.prerequisites(target)
        local = {"@": target, "<": " ".join(needed[:1]), "^": " ".join(needed)} | self.rules[target].variables
        lines = [self.expand(line, local | overrides).strip() for line in self.rules[target].recipe]
        lines = [_unprefixed(line) for line in lines]
        return ["\n".join(lines)] if ".ONESHELL" in self.rules else lines

    def environment(self, target: str, overrides: dict[str, str]) -> tuple[str, ...]:
        local = self.rules[target].variables | overrides
        names = [name for name in (*self._exported, *overrides) if name in local or name in self._variables]
        values = {name: self.expand(f"$({name})", local) for name in names}
        return tuple(f"{name}={_quoted(value)}" for name, value in values.items())

    def expand(self, text: str, local: dict[str, str] | None = None, depth: int = 0) -> str:
        # A few lines of variables that each use the next many times can stand for gigabytes.
        self._references = self._references + 1 if depth else 0
        if depth > _DEEPEST or len(text) > _LONGEST_VALUE or self._references > _MOST_REFERENCES:
            raise UnreadableError
        expanded = ""
        while "$" in text:
            before, _, text = text.partition("$")
            end = _closing(text) if text[:1] in {"(", "{"} else 0
            reference, text = text[1:end] if end else text[:1], text[end + 1 :]
            expanded += before + ("$" if reference == "$" else self._value(reference, local or {}, depth + 1))
            if len(expanded) > _LONGEST_VALUE:
                raise UnreadableError
        return expanded + text

    def _value(self, reference: str, local: dict[str, str], depth: int) -> str:
        function, _, argument = reference.partition(" ")
        if function == "shell":
            return f"$({self.expand(argument, local, depth)})"
        if not re.fullmatch(r"[\w.-]+|[@<^]", reference):
            raise UnreadableError
        if reference not in local and reference not in self._variables:
            return f"${{{reference}}}" if reference in _INHERITED else ""
        value = local[reference] if reference in local else self._variables[reference]
        # However a Makefile hunts for its Python, the answer is the project's interpreter.
        if re.fullmatch(r"PY(?:THON)?3?(?:_?BIN)?", reference) and re.search(r"\$[({](?:shell|if|or|\w+word) ", value):
            return "python3"
        return self.expand(value, local, depth)

    def _parse(self, path: str) -> None:
        self._read.add(path)
        current: list[Rule] = []
        for line in self._active_lines(path):
            if line.startswith("\t") and current:
                for rule in current:
                    rule.recipe.append(line[1:])
            elif statement := re.sub(r"(?<!\\)#.*", "", line).strip():
                current = self._statement(statement)

    def _statement(self, text: str) -> list[Rule]:
        keyword, _, rest = text.partition(" ")
        if assignment := _ASSIGNMENT.fullmatch(text):
            self._assign(assignment, self._variables)
        elif keyword == "export":
            self._exported += rest.split()
        elif keyword in {"include", "-include", "sinclude"}:
            for path in (join(self.folder, name) for name in self._words(rest)):
                if path in self._tree and path not in self._read and len(self._read) < _MOST_FILES:
                    self._parse(path)
        elif header := _RULE.fullmatch(text):
            rules = [self.rules.setdefault(target, Rule()) for target in self._words(header[1])]
            for rule in rules:
                if assignment := _ASSIGNMENT.fullmatch(header[2]):
                    self._assign(assignment, rule.variables)
                else:
                    rule.prerequisites.append(header[2])
                    rule.recipe += filter(None, [header[3]])
            return rules
        return []

    def _assign(self, assignment: re.Match[str], variables: dict[str, str]) -> None:
        modifiers, name, operator, value = assignment.groups()
        earlier = variables.get(name, self._variables.get(name))
        around_itself = re.split(rf"\$[({{]{re.escape(name)}[)}}]", value)
        is_too_long = (len(around_itself) - 1) * len(earlier or "") > _LONGEST_VALUE
        value = "$(too long)" if is_too_long else (earlier or f"$${{{name}}}").join(around_itself)
        if operator == "+=":
            value = f"{earlier or ''} {value}".strip()
        if operator != "?=" or earlier is None:
            variables[name] = f"$(shell {value})" if operator == "!=" else value
        if "export" in modifiers or name in _INHERITED:
            self._exported.append(name)

    def _active_lines(self, path: str) -> Iterator[str]:
        text = re.sub(r"(?:(?<![ \t])[ \t]+)?\\\r?\n[ \t]*", " ", manifest_text(self._tree, path))
        text = re.sub(r"(?ms)^define\s+([\w.-]+).*?(?:^[ \t]*endef|\Z)", r"\1 = $(multi line)", text)
        # For each open conditional: whether this branch is taken, and whether any has been.
        branches: list[tuple[bool, bool]] = []
        for line in text.splitlines():
            directive = "" if line.startswith("\t") else line.partition("#")[0].strip()
            conditional = _CONDITIONAL.fullmatch(directive)
            if conditional or (directive == "else" and branches):
                settled = branches.pop()[1] if directive.startswith("else") and branches else False
                taken = not settled and (not conditional or self._holds(conditional[2], conditional[3]))
                branches.append((taken, settled or taken))
            elif directive == "endif":
                branches = branches[:-1]
            elif all(taken for taken, _ in branches):
                yield line

    def _holds(self, test: str, operands: str) -> bool:
        if test.endswith("def"):
            return bool(self._variables.get(operands)) == (test == "ifdef")
        left, _, right = operands[1:-1].replace('" "', ",").rpartition(",")
        return (self._words(left) == self._words(right)) == (test == "ifeq")

    def _words(self, text: str) -> list[str]:
        try:
            return self.expand(text).split()
        except UnreadableError:
            return []


def _closing(text: str) -> int:
    depth = 0
    for index, character in enumerate(text):
        depth += (character in "({") - (character in ")}")
        if not depth:
            return index
    raise UnreadableError


def _unprefixed(line: str) -> str:
    command = line.lstrip("@+- \t")
    return f"{command} || true" if command and "-" in line[: -len(command)] else command


def _quoted(value: str) -> str:
    return f'"{value}"' if re.search(r"[\s;&|<>*]", value) and '"' not in value else value
