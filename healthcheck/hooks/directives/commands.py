"""Every command that a shell line would run, with its words filled in as far as that is known. Nothing is run."""

import itertools
import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

from hmas.harness.patterns import lazy
from hmas.harness.transcripts.shell import LOOP, Simple, simple_commands
from hmas.harness.transcripts.shell_words import Word
from hmas.harness.transcripts.wrappers import unwrap

SHELLS = ("bash", "sh", "zsh", "dash")

_MOST_DEPTH = 8
_MOST_VARIANTS = 64
_MOST_MATCHES = 2000
_LONGEST_VALUE = 4096
_VARIABLE = lazy(r"\$(\w+)", r"\$\{(\w+)\}")
_ASSIGNMENT = lazy(r"(?s)([A-Za-z_]\w*)=(.*)")
_BRACES = lazy(r"(?<!\$)\{([^{},]*(?:,[^{},]*)+)\}")
_TOP_LEVEL = "$(git rev-parse --show-toplevel)"
_DECLARATIONS = ("export", "local", "declare", "readonly")


def commands_in(line: str, folder: Path, root: Path | None) -> list[Simple]:
    """A command's `folder` is absolute, or None after a `cd` to somewhere that only running the line would tell."""
    return list(_Reader(root).read(line, str(folder), 0))


def is_unknown(word: str) -> bool:
    return "$" in word or "`" in word


def expanded(words: Sequence[str], folder: str | None) -> list[str]:
    """With unquoted braces and wildcards expanded."""
    found: list[str] = []
    for word in words:
        if isinstance(word, Word) and word.has_wildcards:
            for choice in itertools.islice(_choices(word), _MOST_VARIANTS):
                found += matches(choice, folder)
        else:
            found.append(word)
    return found


def matches(pattern: str, folder: str | None) -> list[str]:
    """As in a shell, a pattern that matches nothing stands for itself."""
    import glob

    if folder is None and not posixpath.isabs(pattern):
        return [pattern]
    return sorted(itertools.islice(glob.iglob(pattern, root_dir=folder), _MOST_MATCHES)) or [pattern]  # noqa: PTH207


def _choices(word: str, depth: int = 0) -> Iterator[str]:
    if depth < _MOST_DEPTH and (braces := _BRACES.search(word)):
        for choice in braces[1].split(","):
            yield from _choices(word[: braces.start()] + choice + word[braces.end() :], depth + 1)
    else:
        yield word


class _Reader:
    def __init__(self, root: Path | None) -> None:
        self._root = str(root or _TOP_LEVEL)
        self._variables: dict[str, list[str]] = {}
        """A loop's variable has several values."""
        self._left: str | None = None
        """Where the last `cd $variable` started."""

    def read(self, line: str, folder: str | None, depth: int) -> Iterator[Simple]:
        for simple in simple_commands(line, folder=folder or "$OLDPWD"):
            for command in self._variants(simple, folder):
                yield command
                yield from _started_by(command)
                for inner in _lines_run_by(command) if depth < _MOST_DEPTH else ():
                    yield from self.read(inner, command.folder, depth + 1)
                self._remember(command)
                if simple.program in ("cd", "pushd") and simple.words[-1].startswith("$"):
                    self._left = command.folder

    def _variants(self, simple: Simple, start: str | None) -> Iterator[Simple]:
        text = " ".join([*simple.written, *simple.writes, simple.folder or ""])
        used = {"".join(names) for names in _VARIABLE.findall(text)} if "$" in text else set()
        known = {name: values for name in sorted(used) if (values := self._values(name))}
        for choice in itertools.islice(itertools.product(*known.values()), _MOST_VARIANTS):
            yield self._filled(simple, dict(zip(known, choice, strict=True)), start)
            # The loop's other turns run the same substitutions, and reading them again would multiply the work.
            simple = simple._replace(substitutions=())

    def _values(self, name: str) -> list[str]:
        if name in self._variables:
            return self._variables[name]
        return [os.environ[name]] if name in os.environ and name not in ("PWD", "OLDPWD") else []

    def _filled(self, simple: Simple, values: dict[str, str], start: str | None) -> Simple:
        folder = self._fill(simple.folder or "", values, None)
        if (simple.folder or "").startswith("$") and self._left:
            folder = posixpath.join(self._left, folder)
        known_folder = folder if posixpath.isabs(folder) and not is_unknown(folder.removeprefix(start or "")) else None
        words, writes, written = (
            tuple(self._fill(word, values, known_folder) for word in group)
            for group in (simple.words, simple.writes, simple.written)
        )
        if simple.program.startswith("$"):
            words = unwrap([*words[0].split(), *words[1:]]).words
        return simple._replace(words=words, writes=writes, written=written, folder=known_folder)

    def _fill(self, word: str, values: dict[str, str], folder: str | None) -> str:
        if "$" not in word and not word.startswith("~"):
            return word
        text = posixpath.expanduser(word).replace(_TOP_LEVEL, self._root)
        values = {**values, "PWD": folder} if folder else values
        text = text.replace("$(pwd)", "${PWD}")
        filled = Word(_VARIABLE.sub(lambda use: values.get(use[1] or use[2], use[0]), text))
        filled.has_wildcards = isinstance(word, Word) and word.has_wildcards
        return filled

    def _remember(self, command: Simple) -> None:
        if command.program == LOOP and command.words[1:]:
            self._variables[command.words[1]] = expanded(command.words[3:], command.folder)
        elif command.program == "read":
            self._variables |= {name: [] for name in command.words[1:]}
        elif not command.words or command.program in _DECLARATIONS:
            for assignment in filter(None, map(_ASSIGNMENT.fullmatch, command.written)):
                is_usable = 0 < len(assignment[2]) <= _LONGEST_VALUE
                self._variables[assignment[1]] = [posixpath.expanduser(assignment[2])] if is_usable else []


def _lines_run_by(command: Simple) -> Iterator[str]:
    yield from dict.fromkeys(command.substitutions)
    if command.filters and command.filters[0] in [(shell,) for shell in SHELLS]:
        if command.program == "cat":
            yield command.stdin
        elif command.program == "echo":
            yield " ".join(command.words[1:])


def _started_by(command: Simple) -> Iterator[Simple]:
    if command.program == "find":
        for words in executed_by_find(command.words):
            yield Simple(words, folder=command.folder)


def executed_by_find(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for at, word in enumerate(words):
        if word in ("-exec", "-execdir", "-ok"):
            yield unwrap(list(itertools.takewhile(lambda each: each not in (";", "+"), words[at + 1 :]))).words
